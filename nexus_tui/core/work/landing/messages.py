"""A landing's commit message: what it says, and getting it past the user's `commit-msg` hook."""

import os
import tempfile
from pathlib import Path

from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.github.quoting import closing_nothing
from nexus_tui.core.base.text import clean, one_line
from nexus_tui.core.work.agents.read_only import ReadOnlyAgent
from nexus_tui.core.work.agents.schemas import TEXT, strict_object
from nexus_tui.core.work.agents.site import Site
from nexus_tui.core.work.checkouts.commands import Commands
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, explained
from nexus_tui.core.work.judge.review import run_command
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results

_CRITERIA, _LINE_CHARS, _FILES = 5, 200, 30
_REWRITES = 2
_HOOK_SECONDS, _AGENT_SECONDS = 120, 300
_SCHEMA = strict_object(message=TEXT)


def message_of(config: Config, task: Task, result: Result) -> str:
    """Without the trailers, which are added when it lands."""
    if result.message:
        return result.message
    template = config.for_workspace(Path(task.workspace)).commit_subject or "{title}"
    subject = template.format(title=one_line(task.title), ref=task.known_as, branch=result.branch)
    criteria = [
        f"- {one_line(each)[:_LINE_CHARS]}"
        for each in task.contract.acceptance_criteria
        if each != task.title
    ]
    if len(criteria) > _CRITERIA:
        criteria[_CRITERIA:] = [f"- and {len(criteria) - _CRITERIA} more"]
    return closing_nothing("\n\n".join(filter(None, (subject, "\n".join(criteria)))))


def final_message(pool: Pool, result: Result, tree: str) -> str:
    """As the hook leaves it. If the hook refuses it, the agent writes it again, unless it is the user's own."""
    task, run = pool.read(
        lambda tx: (tx.get(Task, result.task_id), tx.latest(Run, 1, task_id=result.task_id)[0])
    )
    commands = Commands.of(pool.ledger, run, lambda: not pool.current(result).accepted)
    message, trailers = message_of(commands.config, task, result), _trailers(task, result)
    hook = pool.repository.hook("commit-msg") if commands.settings.commit_hooks else None
    if hook is None:
        return f"{message}\n\n{trailers}\n"
    for rewrites_left in reversed(range(_REWRITES + 1)):
        # Some hooks refuse a trailer that they don't know, or a long line.
        for text in (f"{message}\n\n{trailers}\n", f"{message}\n"):
            after, refusal = _run_hook(pool, commands, hook, result.branch or "", tree, text)
            if not refusal:
                if rewrites_left < _REWRITES:
                    pool.update(result, message=message)  # The landing may have to be repeated.
                return after
        if result.message or not rewrites_left:
            break
        pool.write(
            lambda tx: results.record(
                tx, result, "landing.message", "The commit-msg hook refused the message"
            )
        )
        if not (message := _rewritten(pool, commands, run, result, message, refusal)):
            break
    raise Error(
        f"The commit-msg hook refuses its message. Edit that in the review. {one_line(refusal)[-300:]}"
    )


def _trailers(task: Task, result: Result) -> str:
    lines = [f"Task: {task.known_as}"]
    if check := result.check:
        outcome = "failed, and the work was accepted anyway" if result.forced else "passed"
        lines.append(f"Check: {one_line(check.command)[:_LINE_CHARS]} {outcome}")
    return "\n".join(lines)


def _run_hook(
    pool: Pool, commands: Commands, hook: Path, branch: str, tree: str, text: str
) -> tuple[str, str]:
    """The message afterwards, and the hook's words if it refuses.

    It runs in the user's folder, where its tools are. A git folder of its own shows it this branch and this change.
    """
    repository = pool.repository
    with explained(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory(prefix="nexus-tui-") as name:
        folder, file = Path(name), Path(name, "COMMIT_EDITMSG")
        (folder / "HEAD").write_bytes(os.fsencode(f"ref: refs/heads/{branch}\n"))
        (folder / "commondir").write_bytes(os.fsencode(repository.common) + b"\n")
        file.write_text(text, encoding="utf-8", errors="replace")
        variables = {"GIT_DIR": name, "GIT_WORK_TREE": str(repository.top), "GIT_INDEX_FILE": f"{name}/index"}
        repository.git.using(variables).run("read-tree", tree, seconds=LONG_SECONDS)
        words = ("env", *map("=".join, variables.items()), "sh", "-c", '"$0" "$1"', str(hook), str(file))
        site = Site(repository.top, commands.variables)
        done = run_command(commands.config, words, _HOOK_SECONDS, site, commands.log, commands.stop)
        after = file.read_text(encoding="utf-8", errors="replace")
    if done.problem or not after.strip():
        return after, done.output.strip() or done.problem or "It left the message empty"
    return after, ""


def _rewritten(pool: Pool, commands: Commands, run: Run, result: Result, message: str, refusal: str) -> str:
    """Empty if the agent gives none."""
    files = ", ".join(file.path for file in result.files[:_FILES])
    prompt = (
        f"Your work is finished, and changes {files}. The project's commit-msg hook refuses its commit message.\n\n"
        f"## The message\n{message}\n\n## What the hook said\n{refusal}\n\n"
        "Write the message again so that the hook takes it. Invent no ticket number or other fact. Change no file. "
        'End with one JSON object: {"message": "the subject, an empty line, and the body"}\n'
    )
    name = run.executor.agent_id if run.executor.agent_id in commands.config.agents else None
    with ReadOnlyAgent(
        commands.config, name, schema=_SCHEMA, seconds=_AGENT_SECONDS, stop=commands.stop
    ) as agent:
        answer = agent.ask(prompt)

    def count_its_cost(tx: Transaction) -> None:
        current = tx.get(Run, run.id)
        tx.put(current.but(turn_usage=(*(current.turn_usage or ()), answer.usage)))

    pool.write(count_its_cost)
    given = answer.value.get("message") if answer.value else answer.text
    return "" if answer.problem or not isinstance(given, str) else closing_nothing(clean(given).strip())

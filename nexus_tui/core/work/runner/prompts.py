"""What an agent is told at the start of a turn."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from nexus_tui.core.base.config.typed import as_typed
from nexus_tui.core.base.text import some_of
from nexus_tui.core.work.projects import Project
from nexus_tui.core.work.store.models import Edge, Grant, Receipt, Run, Task, Turn, Wait
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries, results
from nexus_tui.core.work.tasks.waits import exchange

_RECALLED = 4000
_REPORT_RECALLED = 1000
_FILES_RECALLED = 20
_RUNS_RECALLED = 50
_WORKTREE = (
    "You work in {worktree}, a checkout of your own. Change no file in {repository}: use the same path in your "
    "checkout. Everything that you leave there and git does not ignore is checked in a fresh checkout, reviewed, and "
    "lands as one commit, so you need not commit, and must not push or switch branch."
)
_CLOSING = (
    "Someone else will check your work against the criteria, and will count only evidence. End with a short "
    "report: what you changed, and for each criterion the command or output that shows it is met. If you need "
    "a decision, permission, credential or fact from the user, stop and ask for exactly that. "
    "If the tests cannot pass as they are, stop and say so too: do not delete, skip or weaken them. "
    "Do not mark the task as done yourself."
)


def first_prompt(tx: Transaction, run: Run) -> str:
    """All that an agent with no memory of the run needs."""
    task, contract, turn = tx.get(Task, run.task_id), queries.contract_of(tx, run), tx.find(Turn, run.id)
    earlier, result = _last_attempt(tx, task), results.unfinished(tx, task.id)
    project = tx.find(Project, task.project_id) if task.project_id else None
    asked = (
        wait
        for wait in tx.all(Wait, task_id=task.id)
        if wait.status == "resolved"
        and wait.kind != "dependency"
        and (wait.resolution or wait.kind != "paused")
    )
    links = (
        f"{edge.role}: {edge.target_id}" + (f" ({edge.title})" if edge.title else "")
        for edge in tx.all(Edge, task_id=task.id)
    )
    parts = [
        f"# {task.title}",
        contract.objective if contract.objective != task.title else "",
        _section("Acceptance criteria", contract.acceptance_criteria),
        _section("Expected outputs", contract.expected_outputs),
        _section("Constraints", contract.constraints),
        _section(
            "The project's standing instructions",
            [project.instructions] if project and project.instructions else [],
        ),
        _section("Assumptions", contract.assumptions),
        _section("Risks", contract.risks),
        _section(
            "The user has approved",
            (each.capability for each in tx.all(Grant, task_id=task.id) if not each.run_id),
        ),
        _section("Context", links),
        _section("Background", _background(task)),
        _section("What the tasks before this one did", _dependencies(tx, task)),
        *(_recall(earlier, contract.acceptance_criteria, run) if earlier else ()),
        _section(
            "Git ignores these files of yours, so they neither land nor reach the check. "
            "If the work needs them, change the ignore rules or use `git add -f`",
            result.ignored[:_FILES_RECALLED] if result else (),
        ),
        _section(
            "You were given these files, and your edits of them neither land nor reach the check",
            result.left_out[:_FILES_RECALLED] if result else (),
        ),
        _section("The user has confirmed", run.confirmed or ()),
        _section(
            "It could not land"
            if run.resolves or (result and result.returns)
            else "The user sent it back, saying",
            [run.note] if run.note else [],
        ),
        _section("Your last report in this attempt", [turn.response[-_RECALLED:]] if turn else []),
        _section("Questions that have been answered", map(exchange, asked)),
        _commands(tx, run),
        _CLOSING,
    ]
    return _for_worktree("\n\n".join(filter(None, parts)) + "\n", result)


def _commands(tx: Transaction, run: Run) -> str:
    """An agent that has to guess tries commands that it is not allowed."""
    agent = tx.config.agents.get(run.executor.agent_id or "")
    if not (agent and agent.may_run):
        return ""
    check = as_typed(tx.config.for_workspace(Path(run.workspace)).check)
    allowed = ", ".join(f"`{each}`" for each in agent.may_run)
    return (
        f"Your work must pass `{check}`. " if check else ""
    ) + f"Commands that begin with {allowed} need no permission."


def _last_attempt(tx: Transaction, task: Task) -> Receipt | None:
    """A run that only met a rate limit has nothing to tell."""
    ended = (run for run in tx.latest(Run, _RUNS_RECALLED, task_id=task.id) if not run.active)
    last = next((run for run in ended if run.terminal_code != "rate_limited"), None)
    return tx.find(Receipt, last.id) if last else None


def _recall(earlier: Receipt, criteria: Sequence[str], run: Run) -> Iterator[str]:
    """What the last attempt said, and exactly why it fell short."""
    if earlier.status != "succeeded":
        how = "failed" if earlier.status == "failed" else "was cut short"
        yield _section(f"The last attempt {how}", [earlier.summary])
    else:
        yield _section("The last attempt reported", [earlier.summary] if earlier.summary else [])
    if earlier.verification.status == "failed":
        outputs = (each.summary for each in earlier.evidence if each.kind == "test")
        yield _section("The check failed after it. Make it pass", outputs)
    elif earlier.judgment and earlier.completion_verdict == "partial" and not earlier.unjudged:
        yield _section(
            "The judge was not satisfied", (*earlier.judgment.reasons, earlier.judgment.recommendation)
        )
    unproven = (
        each for each in earlier.remaining_work if each in criteria and each not in (run.confirmed or ())
    )
    yield _section("It left unproven", unproven)


def _background(task: Task) -> Sequence[str]:
    return (task.origin.background if task.origin else None) or ()


def _dependencies(tx: Transaction, task: Task) -> Iterator[str]:
    for needed in queries.dependencies(tx, task):
        state = queries.state_of(tx, needed)
        files = [file.path for file in state.result.files] if state.result else []
        changed = f"\nIt changed {some_of(files, _FILES_RECALLED)}" if files else ""
        said = state.receipt.summary if state.receipt and state.receipt.status == "succeeded" else ""
        # The background may already hold the end of the same report, from the Nexus task's result.
        known = any(each.startswith(f"{needed.title} is done: ") for each in _background(task))
        yield needed.title + (f": {said[-_REPORT_RECALLED:]}" if said and not known else "") + changed


def _for_worktree(prompt: str, result: Result | None) -> str:
    """A path into the user's checkout would lead the agent out of its worktree."""
    if not result or not result.worktree:
        return prompt
    prompt = re.sub(
        rf"{re.escape(result.repository)}(?=/\S*openspec/changes/)", lambda _: result.worktree or "", prompt
    )
    return prompt + "\n" + _WORKTREE.format(worktree=result.worktree, repository=result.repository) + "\n"


def resume_prompt(answers: Iterable[Wait]) -> str:
    return "\n\n".join([*map(exchange, answers), "Go on with the task.", _CLOSING]) + "\n"


def _section(title: str, items: Iterable[str]) -> str:
    listed = "\n".join("- " + item.replace("\n", "\n  ") for item in items)
    return f"## {title}\n{listed}" if listed else ""

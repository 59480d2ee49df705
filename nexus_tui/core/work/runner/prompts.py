"""What an agent is told at the start of a turn."""

import re
from collections.abc import Iterable

from nexus_tui.core.work.projects import Project
from nexus_tui.core.work.store.models import Edge, Grant, Receipt, Run, Task, Turn, Wait
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries, results
from nexus_tui.core.work.tasks.waits import exchange

_RECALLED = 4000
_WORKTREE = (
    "You work in {worktree}, a git worktree of your own. Change no file in {repository}: use the same path in your "
    "worktree. Everything that you leave there is reviewed and lands as one commit, so you need not commit, and "
    "must not push or switch branch."
)
_CLOSING = (
    "Someone else will check your work against the criteria, and will count only evidence. End with a short "
    "report: what you changed, and for each criterion the command or output that shows it is met. If you need "
    "a decision, permission, credential or fact from the user, stop and ask for exactly that. "
    "Do not mark the task as done yourself."
)


def first_prompt(tx: Transaction, run: Run) -> str:
    """All that an agent with no memory of the run needs."""
    task, contract, turn = tx.get(Task, run.task_id), queries.contract_of(tx, run), tx.find(Turn, run.id)
    earlier = tx.last(Receipt, task_id=task.id)
    unproven = earlier.remaining_work if earlier else ()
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
        _section("The user has approved", (grant.capability for grant in tx.all(Grant, task_id=task.id))),
        _section("Context", links),
        _section(f"The last attempt ({earlier.status}) reported", [earlier.summary]) if earlier else "",
        _section(
            "It left unproven",
            (
                each
                for each in unproven
                if each in contract.acceptance_criteria and each not in (run.confirmed or ())
            ),
        ),
        _section("The user has confirmed", run.confirmed or ()),
        _section("The user sent it back, saying", [run.note] if run.note else []),
        _section("Your last report in this attempt", [turn.response[-_RECALLED:]] if turn else []),
        _section("Questions that have been answered", map(exchange, asked)),
        _CLOSING,
    ]
    return _for_worktree("\n\n".join(filter(None, parts)) + "\n", results.unfinished(tx, task.id))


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

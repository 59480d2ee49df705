"""The changes of a result's state that a command on its task brings about. Git's part is in `landing`."""

from typing import Any

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.work.store.errors import InvalidTransition
from nexus_tui.core.work.store.models import Actor, Executor, Run
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import runs

UNFINISHED = Where("state IN ('open', 'queued', 'checking', 'waiting', 'landing', 'undoing')")


def unfinished(tx: Transaction, task_id: str) -> Result | None:
    result = tx.last(Result, task_id=task_id)
    return result if result and not result.finished else None


def record(tx: Transaction, result: Result, kind: str, summary: str, payload: Raw | None = None) -> None:
    """Adds an event to the task's latest run."""
    if run := tx.last(Run, task_id=result.task_id):
        runs.record(tx, run, kind, summary, payload)


def enqueue(tx: Transaction, result: Result, by: Actor) -> None:
    refuse_while_landing(result)
    tx.put(
        result.but(
            state="queued",
            accepted_by=by,
            accepted_at=result.accepted_at or tx.now,
            forced=result.check_failed,
            reason=None,
            blocking=(),
            returns=0 if by == "user" else result.returns,
        )
    )
    if not result.accepted:
        record(tx, result, "landing.queued", f"Accepted, to land on {result.branch}")


def withdraw(tx: Transaction, result: Result, **changes: Any) -> Result:
    """Takes it out of the merge queue, if it is there."""
    opened = result.but(
        state="open", accepted_by=None, accepted_at=None, forced=False, reason=None, blocking=(), commit=None
    )
    return tx.put(opened.but(**changes))


def for_start(tx: Transaction, task_id: str, executor: Executor) -> Executor:
    """Settles where the next run works. Work that has not landed goes on in its worktree."""
    result = unfinished(tx, task_id)
    elsewhere = executor.kind == "external"
    if elsewhere and executor.isolation == "worktree":
        raise InvalidTransition("An agent that works elsewhere cannot be given a worktree")
    if not result or not result.isolated:
        return executor
    refuse_while_landing(result)
    if elsewhere or executor.isolation == "none":
        if result.files or result.unsaved:
            raise InvalidTransition(f"Task {task_id} has work in a worktree. Accept or discard that first")
        finish(tx, result, landed=False)
        return executor
    withdraw(tx, result)
    return executor.but(isolation="worktree")


def finish(tx: Transaction, result: Result, *, landed: bool) -> None:
    state = result.but(state="landed") if landed else result.but(state="discarded")
    tx.put(state.but(reason=None, blocking=(), overlaps=()))
    for overlap in result.overlaps:
        if other := unfinished(tx, overlap.task_id):
            tx.put(
                other.but(overlaps=tuple(each for each in other.overlaps if each.task_id != result.task_id))
            )


def refuse_while_landing(result: Result) -> None:
    if result.state in ("landing", "undoing"):
        raise InvalidTransition(f"The branch is being moved for task {result.task_id}. Try again in a moment")

"""The states of a result, and the changes that a command on its task brings about. Git's part is in `landing`."""

from typing import Any

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.work.store.errors import InvalidTransition
from nexus_tui.core.work.store.leases import Leases
from nexus_tui.core.work.store.models import Actor, EventType, Executor, Run, Task
from nexus_tui.core.work.store.results import ACCEPTED, Hold, Result, State
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import runs

UNFINISHED = Where("state IN ('open', 'queued', 'checking', 'waiting', 'landing', 'undoing')")
NEXT: dict[State, tuple[State, ...]] = {
    "open": ("open", "queued", "landed", "discarded"),
    "queued": (*ACCEPTED, "open", "landed", "discarded"),
    "checking": (*ACCEPTED, "open", "landed", "discarded"),
    "waiting": (*ACCEPTED, "open", "landed", "discarded"),
    "landing": ("queued", "waiting", "open", "landed"),
    "landed": ("undoing", "open"),
    "undoing": ("landed", "open"),
    "discarded": ("open",),
}


def move(tx: Transaction, result: Result, state: State, **changes: Any) -> Result:
    """The one place that changes a result's state. The reason for the state that it leaves is cleared."""
    if state not in NEXT[result.state]:
        raise InvalidTransition(
            f"The work of task {result.task_id} is {result.state}, so it cannot become {state}"
        )
    return tx.put(result.but(state=state, reason=None, blocking=()).but(**changes))


def unfinished(tx: Transaction, task_id: str) -> Result | None:
    result = tx.last(Result, task_id=task_id)
    return result if result and not result.finished else None


def has_supervisor(tx: Transaction, leases: Leases, result: Result) -> bool:
    """Also for a moment after a run has ended, while its agent is being stopped and its work saved."""
    return any(leases.is_held(run.workspace, run.id) for run in tx.latest(Run, 2, task_id=result.task_id))


def record(
    tx: Transaction, result: Result, kind: EventType, summary: str, payload: Raw | None = None
) -> None:
    """Adds an event to the task's latest run."""
    if run := tx.last(Run, task_id=result.task_id):
        runs.record(tx, run, kind, summary, payload)


def hold(tx: Transaction, result_id: str, kind: str, reason: str | None) -> Result:
    """Keeps the result for the user, or with no reason lifts the hold of that kind. Only they can accept it."""
    result = tx.get(Result, result_id)
    others = tuple(each for each in result.holds if each.kind != kind)
    holds = (*others, Hold(kind=kind, reason=reason)) if reason else others
    if set(holds) == set(result.holds):
        return result
    result = tx.put(result.but(holds=holds))
    # Whoever accepted it did not know of this.
    return back_to_review(tx, result, result.held) if reason and result.accepted else result


def enqueue(tx: Transaction, result: Result, by: Actor) -> None:
    refuse_while_landing(result)
    move(
        tx,
        result,
        "queued",
        accepted_by=by,
        accepted_at=result.accepted_at or tx.now,
        forced=result.check_failed,
        place=result.place if by == "system" or result.accepted else None,
        returns=0 if by == "user" else result.returns,
    )
    if not result.accepted:
        record(tx, result, "landing.queued", f"Accepted, to land on {result.branch}")


def withdraw(tx: Transaction, result: Result, reason: str | None = None) -> Result:
    """Takes it out of the merge queue, if it is there."""
    result = result.but(accepted_by=None, accepted_at=None, commit=None, revert=None, uncommitted_ticks=())
    return move(tx, result, "open", reason=reason, merged=False, forced=False, place=None, superseded=())


def leave_queue(tx: Transaction, result_id: str) -> Result:
    result = tx.get(Result, result_id)
    if not result.accepted:
        return result
    refuse_while_landing(result)
    record(tx, result, "landing.withdrawn", "Acceptance was taken back")
    return back_to_review(tx, result)


def back_to_review(tx: Transaction, result: Result, reason: str | None = None) -> Result:
    """A task that was closed opens again, and its original hears of that."""
    task = tx.get(Task, result.task_id)
    origin = task.origin.but(due=True, remark=None) if task.origin and task.resolution else task.origin
    tx.revise(task, phase="review", resolution=None, closed_at=None, closed_by=None, origin=origin)
    return withdraw(tx, result, reason=reason)


def for_start(tx: Transaction, task_id: str, executor: Executor) -> Executor:
    """Settles where the next run works. Work that has not landed goes on in its worktree."""
    result = unfinished(tx, task_id)
    elsewhere = executor.kind == "external"
    if not elsewhere and (origin := tx.get(Task, task_id).origin) and origin.works_in_place:
        executor = executor.but(isolation="none", branch=None)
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
    branch = executor.branch or result.branch
    withdraw(tx, result.but(branch=branch))
    return executor.but(isolation="worktree", branch=branch)


def finish(tx: Transaction, result: Result, *, landed: bool) -> None:
    move(tx, result, "landed" if landed else "discarded", overlaps=(), place=None, resolving_since=None)
    for overlap in result.overlaps:
        if other := unfinished(tx, overlap.task_id):
            tx.put(
                other.but(overlaps=tuple(each for each in other.overlaps if each.task_id != result.task_id))
            )


def refuse_while_landing(result: Result) -> None:
    if result.state in ("landing", "undoing"):
        raise InvalidTransition(f"The branch is being moved for task {result.task_id}. Try again in a moment")

"""What becomes of a result that cannot land: it waits, goes back to its agent, or goes back to the user."""

from collections.abc import Sequence

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import as_bullets, some_of
from nexus_tui.core.work.checkouts import conflicts
from nexus_tui.core.work.checkouts.trees import Merged
from nexus_tui.core.work.store.graphs import graph_of, may_try_again
from nexus_tui.core.work.store.models import EventType, Run, Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import lifecycle, results
from nexus_tui.core.work.tasks.failing import what_failed

MOST_RETURNS = 3
MOST_CONFLICTS = 10
"""They cost no attempt, so a branch that always moves first needs a limit of its own."""
_RESOLVE = (
    "Edit these files so that both the branch's changes and yours work, and remove every conflict marker. "
    "You need not commit."
)


def wait(tx: Transaction, result_id: str, reason: str, files: Sequence[str]) -> None:
    result = tx.get(Result, result_id)
    if result.accepted and (result.state, result.reason) != ("waiting", reason):
        results.move(tx, result, "waiting", reason=reason, blocking=tuple(files), place=None)
        results.record(tx, result, "landing.waiting", reason, {"files": list(files)})


def stop(tx: Transaction, result_id: str, reason: str, *, in_doubt: bool = False) -> None:
    """`in_doubt` means that a move of the branch has yet to be finished or undone, so the queue keeps the result."""
    result = tx.get(Result, result_id)
    if in_doubt and result.accepted:
        wait(tx, result_id, reason, ())
    elif result.accepted:
        results.record(tx, results.back_to_review(tx, result, reason), "landing.stopped", reason)
    else:
        result = results.move(tx, result, "landed") if result.state == "undoing" else result
        tx.put(result.but(unsaved=False, reason=reason))


def why_it_gives_way(tx: Transaction, result: Result) -> str | None:
    first = conflicts.resolver_before(tx, result) if result.accepted and not result.commit else None
    if first is None:
        return None
    return f"It lands after task {tx.get(Task, first.task_id).name}, which is resolving a conflict"


def give_way(tx: Transaction, result_id: str) -> bool:
    """If another must go first, the result stays in the queue and lets those behind it pass."""
    result = tx.get(Result, result_id)
    if reason := why_it_gives_way(tx, result):
        results.move(tx, result, "queued", reason=reason, place=None)
    return reason is not None


def conflict(tx: Transaction, result_id: str, merged: Merged, unmarked: Sequence[str]) -> None:
    result, paths = tx.get(Result, result_id), merged.conflicts
    parts = [
        f"{result.branch} has moved on, and your work conflicts with it. The two are now merged in your folder, "
        f"with conflicts in these files:\n{_listed(paths)}\nGit said:\n{_listed(merged.messages)}"
    ]
    if len(unmarked) < len(paths):
        parts.append(f"Between the markers, the branch's lines come first and yours second. {_RESOLVE}")
    if unmarked:
        parts.append(
            f"These have no markers, and hold only one side:\n{_listed(unmarked)}\nChange or delete each. If one "
            f"is right as it is, put a line in your report that has `{conflicts.KEEP}` and then its path."
        )
    result = result.but(
        conflicts=paths,
        resolved=tuple(dict.fromkeys((*result.resolved, *paths))),
        unresolved=tuple(unmarked),
        resolving_since=result.resolving_since or tx.now,
    )
    reason = f"It conflicts with {result.branch} in {some_of(paths)}"
    _to_agent(tx, result, "landing.conflict", reason, "\n".join(parts), free=True)
    conflicts.resolve(tx, result_id, ())


def markers(tx: Transaction, result_id: str, paths: Sequence[str]) -> None:
    result = tx.get(Result, result_id)
    note = f"Conflict markers are left in these files:\n{_listed(paths)}\n{_RESOLVE}"
    reason = f"Conflict markers are left in {some_of(paths)}"
    _to_agent(tx, result.but(conflicts=tuple(paths)), "landing.conflict", reason, note)


def failed_check(tx: Transaction, result_id: str) -> None:
    result = tx.get(Result, result_id)
    assert result.check
    failed = what_failed(result.check.output) or result.check.problem
    if result.check.like_base or not result.merged:
        said = f"The check fails on {result.branch} too" if result.check.like_base else "The check failed"
        stop(tx, result_id, f"{said}: {failed}")
        return
    note = (
        f"{result.branch} has moved on, and is now merged with your work in your folder. On the merged files "
        f"`{result.check.command}` fails: {result.check.problem}\n{result.check.output}\nMake it pass."
    )
    reason = f"The check fails once it is merged with {result.branch}: {failed}"
    _to_agent(tx, result, "landing.check_failed", reason, note)


def _to_agent(
    tx: Transaction, result: Result, event: EventType, reason: str, note: str, *, free: bool = False
) -> None:
    if not result.accepted:
        return
    results.record(tx, result, event, reason, {"files": list(result.conflicts)} if result.conflicts else None)
    results.back_to_review(tx, result, reason)
    if _may_try_again(tx, result, free=free):
        try:
            with tx.savepoint():
                run = lifecycle.start_again(tx, result.task_id, None, note).run
                if run and free:
                    tx.put(run.but(resolves=True))
                returned = result.returns if free else result.returns + 1
                tx.put(tx.get(Result, result.id).but(returns=returned, reason=reason))
        except Error as error:
            tx.put(tx.get(Result, result.id).but(reason=f"{reason}. It cannot be sent back: {error}"))


def _may_try_again(tx: Transaction, result: Result, *, free: bool) -> bool:
    """A graph run has its own limit of attempts."""
    task, runs = tx.get(Task, result.task_id), tx.all(Run, task_id=result.task_id)
    if free:
        graph = graph_of(tx, task)
        stopping = graph is not None and graph.driven and graph.stop_reason is not None
        return bool(runs) and not stopping and sum(bool(run.resolves) for run in runs) < MOST_CONFLICTS
    allowed = may_try_again(tx, task)
    return bool(runs) and (result.returns < MOST_RETURNS if allowed is None else allowed)


def _listed(items: Sequence[str]) -> str:
    return as_bullets(items[:100])

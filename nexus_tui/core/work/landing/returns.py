"""What becomes of a result that cannot land: it waits, goes back to its agent, or goes back to the user."""

from collections.abc import Sequence

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import some_of
from nexus_tui.core.work.store.graphs import may_try_again
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import lifecycle, results

MOST_RETURNS = 3
_RESOLVE = (
    "Edit these files so that both the branch's changes and yours work, and remove every conflict marker. "
    "You need not commit."
)


def wait(tx: Transaction, result_id: str, reason: str, files: Sequence[str]) -> None:
    result = tx.get(Result, result_id)
    if result.accepted and (result.state, result.reason) != ("waiting", reason):
        tx.put(result.but(state="waiting", reason=reason, blocking=tuple(files)))
        results.record(tx, result, "landing.waiting", reason, {"files": list(files)})


def stop(tx: Transaction, result_id: str, reason: str, *, in_doubt: bool = False) -> None:
    """`in_doubt` means that a move of the branch has yet to be finished or undone, so the queue keeps the result."""
    result = tx.get(Result, result_id)
    if in_doubt and result.accepted:
        wait(tx, result_id, reason, ())
    elif result.accepted:
        results.record(tx, results.back_to_review(tx, result, reason), "landing.stopped", reason)
    else:
        state = "landed" if result.state == "undoing" else result.state
        tx.put(result.but(state=state, unsaved=False, reason=reason))


def conflict(tx: Transaction, result_id: str, paths: Sequence[str], messages: Sequence[str]) -> None:
    result = tx.get(Result, result_id)
    note = (
        f"{result.branch} has moved on, and your work conflicts with it. The two are now merged in your folder, "
        f"with conflicts in these files:\n{_listed(paths)}\nGit said:\n{_listed(messages)}\n"
        f"Between the markers, the branch's lines come first and yours second. {_RESOLVE}"
    )
    reason = f"It conflicts with {result.branch} in {some_of(paths)}"
    _to_agent(tx, result.but(conflicts=tuple(paths)), "landing.conflict", reason, note)


def markers(tx: Transaction, result_id: str, paths: Sequence[str]) -> None:
    result = tx.get(Result, result_id)
    note = f"Conflict markers are left in these files:\n{_listed(paths)}\n{_RESOLVE}"
    reason = f"Conflict markers are left in {some_of(paths)}"
    _to_agent(tx, result.but(conflicts=tuple(paths)), "landing.conflict", reason, note)


def failed_check(tx: Transaction, result_id: str) -> None:
    result = tx.get(Result, result_id)
    assert result.check
    if not result.merged:
        stop(tx, result_id, f"The check failed: {result.check.problem}")
        return
    note = (
        f"{result.branch} has moved on, and is now merged with your work in your folder. On the merged files "
        f"`{result.check.command}` fails: {result.check.problem}\n{result.check.output}\nMake it pass."
    )
    _to_agent(
        tx, result, "landing.check_failed", f"The check fails once it is merged with {result.branch}", note
    )


def _to_agent(tx: Transaction, result: Result, event: str, reason: str, note: str) -> None:
    if not result.accepted:
        return
    results.record(tx, result, event, reason, {"files": list(result.conflicts)} if result.conflicts else None)
    results.back_to_review(tx, result, reason)
    if _may_try_again(tx, result):
        try:
            with tx.savepoint():
                lifecycle.start_again(tx, result.task_id, None, note)
                tx.put(tx.get(Result, result.id).but(returns=result.returns + 1, reason=reason))
        except Error as error:
            tx.put(tx.get(Result, result.id).but(reason=f"{reason}. It cannot be sent back: {error}"))


def _may_try_again(tx: Transaction, result: Result) -> bool:
    """A graph run has its own limit of attempts."""
    allowed = may_try_again(tx, tx.get(Task, result.task_id))
    return (result.returns < MOST_RETURNS if allowed is None else allowed) and tx.last(
        Run, task_id=result.task_id
    ) is not None


def _listed(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items[:100])

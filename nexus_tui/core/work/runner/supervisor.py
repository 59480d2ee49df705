"""Sees one turn of a run through: prepares its folder, has its agent work, and has the result reviewed."""

from nexus_tui.core.base import log
from nexus_tui.core.base.crashes import reason_of
from nexus_tui.core.work.checkouts.task_lists import TaskLists
from nexus_tui.core.work.checkouts.workplace import NoWorktree, Workplace, enter
from nexus_tui.core.work.judge.review import review
from nexus_tui.core.work.ledger import TRANSIENT_ERRORS, Ledger
from nexus_tui.core.work.runner.turn import end_turn, take_turn
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import runs


def supervise(ledger: Ledger, run_id: str, lists: TaskLists | None = None) -> None:
    """The caller holds the run's lease. Reviewing the report of an agent that works elsewhere needs no `lists`."""
    try:
        run = ledger.patiently(lambda tx: _take_over(tx, run_id))
        if run.status in ("running", "verifying"):
            _see_through(ledger, run, lists)
    except NoWorktree as error:
        ledger.fail(run_id, str(error), "worktree_unavailable")
    except Exception as error:
        message = reason_of(error)
        ledger.fail(run_id, message)


def _see_through(ledger: Ledger, run: Run, lists: TaskLists | None) -> None:
    def has_ended() -> bool:
        with log.surviving(*TRANSIENT_ERRORS):
            return not ledger.current(run).active
        return False

    place = enter(ledger, lists, run, has_ended) if lists else Workplace(ledger, run)
    try:
        ended = take_turn(ledger, run, place.site) if run.status == "running" else None
    finally:
        place.after_turn()
    if ended:
        run = ledger.patiently(lambda tx: end_turn(tx, ended))
    if run.status == "verifying":
        review(ledger, run, place.check, place.guard, place.code)


def _take_over(tx: Transaction, run_id: str) -> Run:
    run = tx.get(Run, run_id)
    if run.status == "running" and run.review_of:
        return runs.move(tx, run, "verifying", f"Judging {run.review_of} again")
    return run

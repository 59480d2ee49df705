"""Sees one turn of a run through: has its agent work, and then has the result reviewed."""

from pathlib import Path

from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.judge.review import review
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.runner.turn import end_turn, take_turn
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import runs


def supervise(ledger: Ledger, run_id: str) -> None:
    """The caller holds the run's lease."""
    try:
        run = ledger.patiently(lambda tx: _take_over(tx, run_id))
        folder, environment = Path(run.workspace), run.environment
        if run.status == "running" and (ended := take_turn(ledger, run, folder, environment)):
            run = ledger.patiently(lambda tx: end_turn(tx, run_id, ended))
        if run.status == "verifying":
            review(ledger, run, folder, environment)
    except Exception as error:
        message = str(error) if isinstance(error, Error) else log_crash(error)
        ledger.fail(run_id, message)


def _take_over(tx: Transaction, run_id: str) -> Run:
    run = tx.get(Run, run_id)
    if run.status == "running" and run.review_of:
        return runs.move(tx, run, "verifying", f"Judging {run.review_of} again")
    return run

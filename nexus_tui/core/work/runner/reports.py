"""Takes the reports of agents that work elsewhere."""

from typing import NamedTuple

from nexus_tui.core.work.agents.transcript import without_secret
from nexus_tui.core.work.judge.review import keep_turn, review
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.errors import InvalidTransition
from nexus_tui.core.work.store.leases import Lease
from nexus_tui.core.work.store.models import Run, Turn
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import runs


class Report(NamedTuple):
    """One turn of an agent that works elsewhere."""

    response: str
    transcript: str = ""
    aborted: bool = False
    error: str = ""
    skip_review: bool = False


def take_report(ledger: Ledger, run_id: str, report: Report) -> None:
    """Returns after the review, if the turn gets one."""
    lease: Lease | None = None
    try:
        with ledger.writing("agent") as tx:
            run = _record_report(tx, run_id, report)
            lease = ledger.leases.take(run.workspace, run.id) if run.status == "verifying" else None
            if run.status == "verifying" and lease is None:
                raise InvalidTransition(
                    f"An earlier report on run {run.id} is still being reviewed. Try again"
                )
            text = "\n".join(filter(None, (report.transcript, report.response, report.error)))
            secret = tx.config.secret
    except BaseException:
        if lease:
            lease.release()
        raise
    logs.append(logs.log_path(ledger.logs, run), without_secret(text, secret) + "\n")
    if lease:
        with lease:
            review(ledger, run)


def _record_report(tx: Transaction, run_id: str, report: Report) -> Run:
    run = tx.get(Run, run_id)
    if run.supervised:
        raise InvalidTransition(
            f"Run {run.id} is reviewed by itself when its agent ends. Just finish your turn"
        )
    if run.status != "running":
        raise InvalidTransition(f"Run {run.id} is {run.status}; only a running one takes a report")
    earlier = tx.find(Turn, run.id)
    before = f"{earlier.transcript}\n{earlier.response}\n" if earlier else ""
    keep_turn(tx, run, report.response, before + report.transcript)
    if report.error:
        said = without_secret(report.error, tx.config.secret)
        return runs.abandon(tx, run, "failed", "agent_error", said[:2000])
    if report.aborted or report.skip_review:
        runs.record(
            tx, run, "turn.reported", "A turn was aborted" if report.aborted else "A turn without review"
        )
        return tx.put(run.but(turns=run.turns + 1, updated_at=tx.now))
    return runs.move(tx, run, "verifying", "The agent reported", turns=run.turns + 1)

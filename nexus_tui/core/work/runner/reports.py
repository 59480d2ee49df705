"""Takes the reports of agents that work elsewhere."""

import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.config.secrets import secrets_of
from nexus_tui.core.work.judge.review import keep_turn, response_chars
from nexus_tui.core.work.ledger import TRANSIENT_ERRORS, Ledger
from nexus_tui.core.work.runner.runner import start_supervisor
from nexus_tui.core.work.runner.supervisor import supervise
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.errors import InvalidTransition
from nexus_tui.core.work.store.models import Run, Turn
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries, runs


class Report(NamedTuple):
    """One turn of an agent that works elsewhere."""

    response: str
    transcript: str = ""
    aborted: bool = False
    error: str = ""
    skip_review: bool = False


def take_report(ledger: Ledger, run_id: str, report: Report) -> None:
    """Returns after the review, if the turn gets one. The same report again only waits for that review."""
    with ExitStack() as on_failure:
        with ledger.writing("agent") as tx:
            hide = secrets_of(tx.config).hide
            report = report._replace(
                response=hide(report.response), transcript=hide(report.transcript), error=hide(report.error)
            )
            run, lease = tx.get(Run, run_id), None
            repeated = _is_repeated(tx, run, report)
            run = run if repeated else _record(tx, run, report)
            if run.status == "verifying" and not repeated:
                if (lease := ledger.leases.take(run.workspace, run.id)) is None:
                    raise InvalidTransition(
                        f"An earlier report on run {run.id} is still being reviewed. Try again"
                    )
                on_failure.callback(lease.release)
            slow = tx.config.judge or tx.config.for_workspace(Path(run.workspace)).check
        on_failure.pop_all()
    if not repeated:
        text = "\n".join(filter(None, (report.transcript, report.response, report.error)))
        logs.append(logs.log_path(ledger.logs, run), text + "\n")
    if lease and slow:
        # A client that tires of waiting may end this process, so the review gets a process of its own.
        start_supervisor(ledger, run, lease)
    elif lease:
        with lease:
            supervise(ledger, run.id)
    while run.status == "verifying" and _in_review(ledger, run):
        time.sleep(0.05)


def _in_review(ledger: Ledger, run: Run) -> bool:
    # The lease is given up after the outcome is stored, and with it the agent is free to report again.
    with log.surviving(*TRANSIENT_ERRORS):
        if not ledger.current(run).active:
            return False
    return ledger.leases.is_held(run.workspace, run.id)


def _is_repeated(tx: Transaction, run: Run, report: Report) -> bool:
    turn = tx.find(Turn, run.id)
    same = turn is not None and turn.response == report.response[-response_chars(tx.config) :]
    if run.supervised or not same or report.error or report.aborted or report.skip_review:
        return False
    if run.status == "waiting" and (waits := queries.open_waits(tx, run.task_id)):
        raise InvalidTransition(
            f"Run {run.id} has this report already, and waits for the user ({waits[0].id}): {waits[0].question}"
        )
    return run.status in ("verifying", "succeeded")


def _record(tx: Transaction, run: Run, report: Report) -> Run:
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
        return runs.abandon(tx, run, "failed", "agent_error", report.error[:2000])
    if report.aborted or report.skip_review:
        runs.record(
            tx, run, "turn.reported", "A turn was aborted" if report.aborted else "A turn without review"
        )
        return tx.put(run.but(turns=run.turns + 1, updated_at=tx.now))
    return runs.move(tx, run, "verifying", "The agent reported", turns=run.turns + 1)

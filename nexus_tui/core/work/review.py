"""Reviews a finished turn: the workspace's check, then the judge, then the outcome."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base.config import Config, JudgeConfig
from nexus_tui.core.work import logs, lookup, outcomes, runs
from nexus_tui.core.work.errors import InvalidTransition
from nexus_tui.core.work.judge import Case, judge
from nexus_tui.core.work.leases import Lease
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.models import Run, Turn
from nexus_tui.core.work.outcomes import CheckResult, Review
from nexus_tui.core.work.processes import run_program
from nexus_tui.core.work.prompts import exchange
from nexus_tui.core.work.transaction import Transaction
from nexus_tui.core.work.transcript import Transcript, without_secret
from nexus_tui.core.work.verdicts import NoVerdict

_CHECK_CHARS = 3000


class Report(NamedTuple):
    """One turn of an agent that works elsewhere."""

    response: str
    transcript: str = ""
    aborted: bool = False
    error: str = ""
    skip_review: bool = False


def review(ledger: Ledger, run: Run) -> None:
    """`run` is verifying, and the caller holds its lease. No transaction is open while anything slow happens."""
    with ledger.reading() as tx:
        config, turn = tx.config, tx.get(Turn, run.id)
        case = Case(lookup.contract_of(tx, run), turn, tuple(map(exchange, lookup.answers(tx, run))))

    def overtaken() -> bool:
        return ledger.current(run).version != run.version

    check = _run_check(config, Path(run.workspace), logs.log_path(ledger.logs, run), overtaken)
    if overtaken():
        return
    try:
        found = Review(
            turn, check, judge(config, case._replace(check=check.text if check else ""), overtaken)
        )
    except NoVerdict as why:
        found = Review(turn, check, None, str(why).rstrip("."))
    with ledger.writing("system") as tx:
        outcomes.conclude(tx, run, found)


def keep_turn(
    tx: Transaction, run: Run, response: str, transcript: str, changes: tuple[str, ...] = ()
) -> None:
    settings, earlier = tx.config.judge or JudgeConfig(), tx.find(Turn, run.id)
    tx.add(
        Turn,
        id=run.id,
        response=without_secret(response, settings.key)[-response_chars(tx.config) :],
        transcript=without_secret(transcript, settings.key)[-settings.transcript_chars :],
        changes=tuple(dict.fromkeys((*(earlier.changes if earlier else ()), *changes))),
    )


def response_chars(config: Config) -> int:
    """How much of a response is kept: enough for the judge, the receipt and the next prompt."""
    return max((config.judge or JudgeConfig()).response_chars, JudgeConfig().response_chars)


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
            secret = tx.config.judge.key if tx.config.judge else ""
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
    keep_turn(tx, run, report.response, report.transcript or before)
    if report.error:
        said = without_secret(report.error, tx.config.judge.key if tx.config.judge else "")
        return runs.abandon(tx, run, "failed", "agent_error", said[:2000])
    if report.aborted or report.skip_review:
        runs.record(
            tx, run, "turn.reported", "A turn was aborted" if report.aborted else "A turn without review"
        )
        return tx.put(run.but(turns=run.turns + 1, updated_at=tx.now))
    return runs.move(tx, run, "verifying", "The agent reported", turns=run.turns + 1)


def _run_check(config: Config, root: Path, log: Path, stop: Callable[[], bool]) -> CheckResult | None:
    settings = config.for_workspace(root)
    if settings.mistaken:
        return CheckResult("check", "its settings in config.toml have a mistake", "")
    if not settings.check:
        return None
    command = shlex.join(settings.check)
    logs.append(log, f"\n$ {command}\n")
    output = Transcript(
        lambda text: logs.append(log, text), _CHECK_CHARS, config.judge.key if config.judge else ""
    )
    sink, seconds = output.sinks[0], settings.check_timeout_minutes * 60
    ending = run_program(settings.check, root, "", (sink, sink), seconds=seconds, stop=stop)
    output.end()
    return CheckResult(command, ending.problem, output.response)

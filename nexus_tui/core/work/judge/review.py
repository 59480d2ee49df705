"""Reviews a finished turn: the workspace's check, then the judge, then the outcome."""

import shlex
from collections.abc import Callable
from pathlib import Path

from nexus_tui.core.base.config.settings import Config, JudgeConfig
from nexus_tui.core.work.agents.processes import run_program
from nexus_tui.core.work.agents.transcript import Transcript, without_secret
from nexus_tui.core.work.judge import outcomes
from nexus_tui.core.work.judge.judge import Case, judge
from nexus_tui.core.work.judge.outcomes import CheckResult, Review
from nexus_tui.core.work.judge.verdicts import NoVerdict
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.models import Run, Turn
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries
from nexus_tui.core.work.tasks.waits import exchange

_CHECK_CHARS = 3000


def review(ledger: Ledger, run: Run) -> None:
    """`run` is verifying, and the caller holds its lease. No transaction is open while anything slow happens."""
    with ledger.reading() as tx:
        config, turn = tx.config, tx.get(Turn, run.id)
        case = Case(queries.contract_of(tx, run), turn, tuple(map(exchange, queries.answers(tx, run))))

    def overtaken() -> bool:
        return ledger.current(run).version != run.version

    check = _run_check(config, run, logs.log_path(ledger.logs, run), overtaken)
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
        response=without_secret(response, tx.config.secret)[-response_chars(tx.config) :],
        transcript=without_secret(transcript, tx.config.secret)[-settings.transcript_chars :],
        changes=tuple(dict.fromkeys((*(earlier.changes if earlier else ()), *changes))),
    )


def response_chars(config: Config) -> int:
    """How much of a response is kept: enough for the judge, the receipt and the next prompt."""
    return max((config.judge or JudgeConfig()).response_chars, JudgeConfig().response_chars)


def _run_check(config: Config, run: Run, log: Path, stop: Callable[[], bool]) -> CheckResult | None:
    settings = config.for_workspace(root := Path(run.workspace))
    if settings.mistaken:
        return CheckResult("check", "its settings in config.toml have a mistake", "")
    if not settings.check:
        return None
    command = shlex.join(settings.check)
    logs.append(log, f"\n$ {command}\n")
    output = Transcript(lambda text: logs.append(log, text), _CHECK_CHARS, config.secret)
    sink, seconds = output.sinks[0], settings.check_timeout_minutes * 60
    ending = run_program(
        settings.check, root, "", (sink, sink), seconds=seconds, stop=stop, environment=run.environment
    )
    output.end()
    return CheckResult(command, ending.problem, output.response)

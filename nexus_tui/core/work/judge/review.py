"""Reviews a finished turn: the workspace's check, then the judge, then the outcome."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from nexus_tui.core.base.config.secrets import secrets_of
from nexus_tui.core.base.config.settings import Config, JudgeConfig
from nexus_tui.core.base.log import surviving
from nexus_tui.core.work.agents.processes import run_program
from nexus_tui.core.work.agents.site import Site
from nexus_tui.core.work.agents.transcript import Transcript
from nexus_tui.core.work.judge import outcomes
from nexus_tui.core.work.judge.code import Code
from nexus_tui.core.work.judge.judge import Case, judge
from nexus_tui.core.work.judge.outcomes import CheckResult, Review
from nexus_tui.core.work.judge.verdicts import NoVerdict
from nexus_tui.core.work.ledger import TRANSIENT_ERRORS, Ledger
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.graphs import accepts
from nexus_tui.core.work.store.models import Run, Task, Turn
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.store.usage import Usage, total
from nexus_tui.core.work.tasks import queries
from nexus_tui.core.work.tasks.failing import FailureLines
from nexus_tui.core.work.tasks.waits import exchange

_CHECK_CHARS = 3000
MISTAKEN = CheckResult("check", "its settings in config.toml have a mistake", "")


def review(
    ledger: Ledger,
    run: Run,
    run_check: Callable[[Callable[[], bool]], CheckResult | None],
    guard: Callable[[Callable[[], bool]], None],
    code: Callable[[], Code | None],
) -> None:
    """`run` is verifying, and the caller holds its lease. No transaction is open while anything slow happens."""

    def gather(tx: Transaction) -> tuple[Config, Case]:
        answers = tuple(map(exchange, queries.answers(tx, run)))
        return tx.config, Case(queries.contract_of(tx, run), tx.get(Turn, run.id), answers)

    def overtaken() -> bool:
        with surviving(*TRANSIENT_ERRORS):
            return ledger.current(run).version != run.version
        return False

    config, case = ledger.patiently(gather, "read")
    check = run_check(overtaken)
    if not overtaken():
        guard(overtaken)
    if overtaken():
        return
    spent: list[Usage] = []
    try:
        if (
            not run.review_of
            and ledger.patiently(lambda tx: accepts(tx, tx.get(Task, run.task_id)), "read") == "check"
        ):
            raise NoVerdict("Its graph run goes by the check, so no judge was asked")
        case = case._replace(check=check.text if check else "", code=code())
        verdict = judge(config, case, overtaken, spent.append)
        found = Review(case.turn, check, verdict)
    except NoVerdict as why:
        found = Review(case.turn, check, None, str(why).rstrip("."))

    def conclude(tx: Transaction) -> None:
        if spent and (current := tx.get(Run, run.id)).active:
            tx.put(current.but(judge_usage=total((current.judge_usage, *spent))))
        outcomes.conclude(tx, run, found)

    ledger.patiently(conclude)


def keep_turn(
    tx: Transaction, run: Run, response: str, transcript: str, changes: tuple[str, ...] = ()
) -> None:
    """The texts must have had their secrets hidden."""
    earlier = tx.find(Turn, run.id)
    tx.add(
        Turn,
        id=run.id,
        response=response[-response_chars(tx.config) :],
        transcript=transcript[-transcript_chars(tx.config) :],
        changes=tuple(dict.fromkeys((*(earlier.changes if earlier else ()), *changes))),
    )


def response_chars(config: Config) -> int:
    """How much of a response is kept: enough for the judge, the receipt and the next prompt."""
    return max((config.judge or JudgeConfig()).response_chars, JudgeConfig().response_chars)


def transcript_chars(config: Config) -> int:
    return (config.judge or JudgeConfig()).transcript_chars


def run_command(
    config: Config,
    words: Sequence[str],
    seconds: float,
    site: Site,
    log: Path,
    stop: Callable[[], bool],
) -> CheckResult:
    """Runs a command from the user's settings. Its output goes to the log, with secrets hidden."""
    secrets = secrets_of(config)
    command = secrets.hide(shlex.join(words))
    logs.append(log, f"\n$ {command}\n")
    failures = FailureLines()

    def write(text: str) -> None:
        logs.append(log, text)
        failures.feed(text)

    output = Transcript(write, _CHECK_CHARS, secrets)
    sink, found = output.sinks[0], (site.program(words[0]), *words[1:])
    ending = run_program(
        found,
        site.folder,
        "",
        (sink, sink),
        seconds=seconds,
        stop=stop,
        environment=site.environment,
        wrapper=site.wrapper,
    )
    output.end()
    return CheckResult(command, ending.problem, failures.added_to(output.response))

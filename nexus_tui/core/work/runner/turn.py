"""One turn of a run's agent: what it is told, what is recorded while it works, and what its ending means."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base.config.settings import AgentConfig, Config
from nexus_tui.core.work.agents.conversation import Conversation, converse
from nexus_tui.core.work.agents.meter import Meter
from nexus_tui.core.work.agents.presets import choose_agent
from nexus_tui.core.work.agents.processes import Ending
from nexus_tui.core.work.agents.secrets import secrets_of
from nexus_tui.core.work.agents.transcript import Transcript
from nexus_tui.core.work.judge.review import keep_turn, response_chars, transcript_chars
from nexus_tui.core.work.ledger import PASSING, Ledger
from nexus_tui.core.work.runner import prompts
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.store.usage import Usage
from nexus_tui.core.work.tasks import queries, runs
from nexus_tui.core.work.tasks.waits import exchange

_CODES = {"timed_out": "timeout", "unstartable": "agent_unavailable"}


class EndedTurn(NamedTuple):
    ending: Ending
    transcript: Transcript
    log_end: str


class _Brief(NamedTuple):
    config: Config
    agent: AgentConfig
    prompt: str
    answers: str
    """Those that the agent has not yet heard, as the log shows them."""
    session: str | None
    session_usage: Usage | None


def take_turn(ledger: Ledger, run: Run, folder: Path, environment: Mapping[str, str]) -> EndedTurn | None:
    """None if the run was ended or paused before its agent could start. Give the result to `end_turn`."""
    brief = ledger.patiently(lambda tx: _begin(tx, tx.get(Run, run.id)))
    if brief is None:
        return None
    config, agent, secrets = brief.config, brief.agent, secrets_of(brief.config)
    log = logs.Log(logs.log_path(ledger.logs, run), transcript_chars(config))
    log.write(secrets.hide(brief.answers))
    transcript = Transcript(
        log.write,
        response_chars(config),
        secrets,
        preset=bool(agent.preset),
        meter=Meter(brief.session_usage),
    )
    watch = _Watch(ledger, run, transcript)
    ending = converse(
        Conversation(
            agent,
            folder,
            brief.prompt,
            transcript,
            seconds=(agent.timeout_minutes or config.runs.timeout_minutes) * 60,
            stop=watch.must_stop,
            waiting=lambda: watch.waits_for_a_person,
            session=brief.session,
            environment=environment,
        )
    )
    return EndedTurn(ending, transcript, log.end)


def end_turn(tx: Transaction, run_id: str, ended: EndedTurn) -> Run:
    ending, transcript = ended.ending, ended.transcript
    run = _record_progress(tx, tx.get(Run, run_id), transcript)
    if ending.how == "unstartable":
        run = tx.put(run.but(turn_usage=(run.turn_usage or ())[:-1] or None))
    if not run.active:
        return run
    keep_turn(tx, run, transcript.response, ended.log_end, (*transcript.changes,))
    if ending.how != "stopped" and ending.problem:
        code = _CODES.get(ending.how, "agent_failed")
        if limit := transcript.rate_limit.reached:
            resets_at = int(limit.resets_at * 1000) if limit.resets_at else None
            run, code = run.but(limit_resets_at=resets_at), "rate_limited"
        return runs.abandon(tx, run, "failed", code, ending.problem)
    if run.status != "running":
        return run
    if ending.how == "stopped" or len(queries.answers(tx, run)) > run.answers_given:
        return runs.move(tx, run, "queued", "Goes on with the answer")
    return runs.move(tx, run, "verifying", "The agent finished its turn")


def _begin(tx: Transaction, run: Run) -> _Brief | None:
    if run.status != "running":
        return None
    agent = tx.config.agents[choose_agent(tx.config, run.executor.agent_id)]
    session, answers = run.session_id if agent.preset else None, queries.answers(tx, run)
    new = answers[run.answers_given :]
    prompt = prompts.resume_prompt(new) if session and run.turns else prompts.first_prompt(tx, run)
    # The conversation may have begun in an earlier attempt.
    totals = (
        each.session_usage for each in tx.latest(Run, 100, task_id=run.task_id) if each.session_id == session
    )
    session_usage = next(filter(None, totals), None) if session else None
    tx.put(
        run.but(
            turns=run.turns + 1, answers_given=len(answers), turn_usage=(*(run.turn_usage or ()), Usage())
        )
    )
    shown = "".join(f"\n{exchange(wait)}\n\n" for wait in new)
    return _Brief(tx.config, agent, prompt, shown, session, session_usage)


def _with_progress(run: Run, transcript: Transcript) -> Run:
    return run.but(
        session_id=transcript.session or run.session_id,
        turn_usage=(*(run.turn_usage or ())[:-1], transcript.meter.usage),
        session_usage=transcript.meter.session or run.session_usage,
    )


def _record_progress(tx: Transaction, run: Run, transcript: Transcript) -> Run:
    """It leaves the run's version alone, so that a cancel does not fail because the agent has spent more."""
    return tx.put(_with_progress(run, transcript))


class _Watch:
    """Keeps a working agent and its run's record in step."""

    def __init__(self, ledger: Ledger, run: Run, transcript: Transcript) -> None:
        self._ledger, self._run_id, self._transcript = ledger, run.id, transcript
        self.waits_for_a_person = False

    def must_stop(self) -> bool:
        """Only a pause or the run's end interrupts a turn. An agent that has asked something may work on."""
        stop = False
        # A database that is locked or full is no reason to end an agent.
        with suppress(*PASSING):
            with self._ledger.reading() as tx:
                run = tx.get(Run, self._run_id)
                kinds = {wait.kind for wait in queries.open_waits(tx, run.task_id)}
            stop = not run.active or "paused" in kinds
            self.waits_for_a_person = bool(kinds & {"approval", "input"})
            if not stop and (run.status == "queued" or run != _with_progress(run, self._transcript)):
                self._update()
        return stop

    def _update(self) -> None:
        with self._ledger.writing("system") as tx:
            run = _record_progress(tx, tx.get(Run, self._run_id), self._transcript)
            if run.status == "queued":
                runs.move(tx, run, "running", "Still at work; it gets the answer after this turn")

"""Sees one turn of a run through: starts the agent, follows it, and has its result reviewed."""

from pathlib import Path

from nexus_tui.core.base.config.settings import JudgeConfig
from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.agents.presets import choose_agent, command_line
from nexus_tui.core.work.agents.processes import Ending, run_program
from nexus_tui.core.work.agents.transcript import Transcript
from nexus_tui.core.work.judge.review import keep_turn, response_chars, review
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.runner import prompts
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries, runs
from nexus_tui.core.work.tasks.waits import exchange

_CODES = {"exited": "agent_failed", "timed_out": "timeout", "unstartable": "agent_unavailable"}


def supervise(ledger: Ledger, run_id: str) -> None:
    """The caller holds the run's lease."""
    try:
        with ledger.writing("system") as tx:
            run = tx.get(Run, run_id)
            if run.status == "running" and run.review_of:
                run = runs.move(tx, run, "verifying", f"Judging {run.review_of} again")
        if run.status == "running":
            run = _take_turn(ledger, run)
        if run.status == "verifying":
            review(ledger, run)
    except Exception as error:
        message = str(error) if isinstance(error, Error) else log_crash(error)
        ledger.fail(run_id, message)


def _take_turn(ledger: Ledger, run: Run) -> Run:
    with ledger.writing("system") as tx:
        config, run = tx.config, tx.get(Run, run.id)
        if run.status != "running":
            return run
        agent = config.agents[choose_agent(config, run.executor.agent_id)]
        session, answers = run.session_id if agent.preset else None, queries.answers(tx, run)
        new = answers[run.answers_given :]
        prompt = prompts.resume_prompt(new) if session else prompts.first_prompt(tx, run)
        tx.put(run.but(turns=run.turns + 1, answers_given=len(answers)))
    log, settings = logs.log_path(ledger.logs, run), config.judge or JudgeConfig()
    logs.append(log, "".join(f"\n{exchange(wait)}\n\n" for wait in new))
    transcript = Transcript(
        lambda text: logs.append(log, text), response_chars(config), config.secret, preset=bool(agent.preset)
    )
    ending = run_program(
        command_line(agent, session),
        Path(run.workspace),
        prompt,
        transcript.sinks,
        seconds=(agent.timeout_minutes or config.runs.timeout_minutes) * 60,
        stop=lambda: _must_stop(ledger, run),
        environment=run.environment,
    )
    transcript.end()
    with ledger.writing("system") as tx:
        run = tx.get(Run, run.id)
        if run.active:
            # A character takes up to four bytes.
            keep_turn(
                tx,
                run,
                transcript.response,
                logs.tail(log, 4 * settings.transcript_chars),
                (*transcript.changes,),
            )
            run = _end_turn(
                tx, tx.put(run.but(session_id=transcript.session or run.session_id)), ending, transcript
            )
    return run


def _must_stop(ledger: Ledger, run: Run) -> bool:
    """Only a pause interrupts a turn. An agent that has asked something may finish what it is doing."""
    with ledger.reading() as tx:
        run, waits = tx.get(Run, run.id), queries.open_waits(tx, run.task_id)
    if run.status == "queued":
        with ledger.writing("system") as tx:
            if (run := tx.get(Run, run.id)).status == "queued":
                runs.move(tx, run, "running", "Still at work; it gets the answer after this turn")
    return not run.active or any(wait.kind == "paused" for wait in waits)


def _end_turn(tx: Transaction, run: Run, ending: Ending, transcript: Transcript) -> Run:
    if ending.how != "stopped" and (ending.problem or transcript.failure):
        detail = transcript.failure or (transcript.complaint if ending.how == "exited" else "")
        return runs.abandon(
            tx, run, "failed", _CODES[ending.how], ": ".join(filter(None, (ending.problem, detail)))
        )
    if run.status != "running":
        return run
    if ending.how == "stopped" or len(queries.answers(tx, run)) > run.answers_given:
        return runs.move(tx, run, "queued", "Goes on with the answer")
    return runs.move(tx, run, "verifying", "The agent finished its turn")

"""One turn of a run's agent: what it is told, and what its ending means."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base.config.secrets import secrets_of
from nexus_tui.core.base.config.settings import AgentConfig, Config
from nexus_tui.core.work.agents.claude_project import local_server_options
from nexus_tui.core.work.agents.conversation import Conversation
from nexus_tui.core.work.agents.gemini import inherited_trust
from nexus_tui.core.work.agents.meter import Meter
from nexus_tui.core.work.agents.presets import choose_agent
from nexus_tui.core.work.agents.processes import Ending
from nexus_tui.core.work.agents.protocols import converse
from nexus_tui.core.work.agents.site import Site
from nexus_tui.core.work.agents.transcript import Transcript
from nexus_tui.core.work.judge.no_work import hold_if_undone
from nexus_tui.core.work.judge.review import keep_turn, response_chars, transcript_chars
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.runner import prompts
from nexus_tui.core.work.runner.outside_writes import hold_if_outside
from nexus_tui.core.work.runner.watch import Watch
from nexus_tui.core.work.sandbox.turns import confined
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.graphs import graph_of
from nexus_tui.core.work.store.models import Run, Task, TerminalCode
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.store.usage import Usage
from nexus_tui.core.work.tasks import queries, runs
from nexus_tui.core.work.tasks.waits import exchange

_CHANGES_KEPT = 200
_CODES: dict[str, TerminalCode] = {"timed_out": "timeout", "unstartable": "agent_unavailable"}


class EndedTurn(NamedTuple):
    ending: Ending
    transcript: Transcript
    watch: Watch
    log_end: str
    folder: Path


class _Brief(NamedTuple):
    config: Config
    agent: AgentConfig
    prompt: str
    answers: str
    """Those that the agent has not yet heard, as the log shows them."""
    session: str | None
    session_usage: Usage | None
    budget_usd: float | None


def take_turn(ledger: Ledger, run: Run, site: Site) -> EndedTurn | None:
    """None if the run was ended or paused before its agent could start. Give the result to `end_turn`."""
    brief = ledger.patiently(lambda tx: _begin(tx, tx.get(Run, run.id)))
    if brief is None:
        return None
    secrets = secrets_of(brief.config)
    log = logs.Log(logs.log_path(ledger.logs, run), transcript_chars(brief.config))
    log.write(secrets.hide(brief.answers))

    def work(brief: _Brief) -> EndedTurn:
        config, agent, meter = brief.config, brief.agent, Meter(brief.session_usage)
        transcript = Transcript(
            log.write, response_chars(config), secrets, preset=bool(agent.preset), meter=meter
        )
        watch = Watch(ledger, run, agent, transcript)
        conversation = Conversation(
            replace(
                agent, args=(*agent.args, *local_server_options(agent, Path(run.workspace), site.folder))
            ),
            site.folder,
            brief.prompt,
            transcript,
            seconds=(agent.timeout_minutes or config.runs.timeout_minutes) * 60,
            stop=watch.must_stop,
            waiting=watch.waits_for_the_user,
            session=brief.session,
            environment={**site.for_agent(agent), **inherited_trust(agent, Path(run.workspace), site.folder)},
            budget_usd=brief.budget_usd,
        )
        with confined(conversation, config, ledger.home, run.workspace, run.id) as conversation:
            return EndedTurn(converse(conversation, watch.channel), transcript, watch, log.end, site.folder)

    ended = work(brief)
    if brief.session and _failed_at_once(ended):
        log.write("! The earlier conversation could not be resumed, so a new one begins.\n")
        prompt = ledger.patiently(lambda tx: _forget_session(tx, tx.get(Run, run.id)))
        ended = work(brief._replace(prompt=prompt, session=None, session_usage=None))
    return ended


def end_turn(tx: Transaction, ended: EndedTurn) -> Run:
    ending, transcript, run = ended.ending, ended.transcript, ended.watch.record(tx)
    if ending.how == "unstartable":
        run = tx.put(run.but(turn_usage=(run.turn_usage or ())[:-1] or None))
    hold_if_outside(tx, run, ended.folder, transcript.changes)
    if not run.active:
        return run
    keep_turn(tx, run, transcript.response, ended.log_end, (*transcript.changes,)[:_CHANGES_KEPT])
    if ending.how != "stopped" and ending.problem:
        code = "budget_reached" if transcript.meter.exhausted else _CODES.get(ending.how, "agent_failed")
        if limit := transcript.rate_limit.reached:
            resets_at = int(limit.resets_at * 1000) if limit.resets_at else None
            run, code = run.but(limit_resets_at=resets_at), "rate_limited"
        return runs.abandon(tx, run, "failed", code, ending.problem)
    if run.status != "running":
        return run
    if ending.how == "stopped" or len(queries.answers(tx, run)) > run.answers_given:
        return runs.move(tx, run, "queued", "Goes on with the answer")
    run = runs.move(tx, run, "verifying", "The agent finished its turn")
    return hold_if_undone(tx, run, ended.folder, transcript.refused, live=ended.watch.channel is not None)


def _begin(tx: Transaction, run: Run) -> _Brief | None:
    if run.status != "running":
        return None
    agent = tx.config.agents[choose_agent(tx.config, run.executor.agent_id)]
    session, answers = run.session_id if agent.preset else None, queries.answers(tx, run)
    new = answers[run.answers_given :]
    prompt = prompts.resume_prompt(new) if session and run.turns else prompts.first_prompt(tx, run)
    # The conversation may have begun in an earlier attempt.
    attempts = (each for each in queries.related_runs(tx, run.task_id) if each.session_id == session)
    session_usage = next((each.session_usage for each in attempts if session and each.session_usage), None)
    turn_usage = (*(run.turn_usage or ()), Usage())
    tx.put(run.but(turns=run.turns + 1, answers_given=len(answers), turn_usage=turn_usage))
    shown = "".join(f"\n{exchange(wait)}\n\n" for wait in new)
    return _Brief(tx.config, agent, prompt, shown, session, session_usage, _budget_left(tx, run))


def _budget_left(tx: Transaction, run: Run) -> float | None:
    graph = graph_of(tx, tx.get(Task, run.task_id))
    if graph is None or not graph.open or graph.budget_usd is None:
        return None
    return graph.budget_usd - ((graph.usage or Usage()).cost_usd or 0)


def _failed_at_once(ended: EndedTurn) -> bool:
    """Agents forget old conversations, and find none that was held in another folder."""
    failed = ended.ending.how == "exited" and bool(ended.ending.problem)
    return failed and not (ended.transcript.acted or ended.transcript.rate_limit.reached)


def _forget_session(tx: Transaction, run: Run) -> str:
    return prompts.first_prompt(tx, tx.put(run.but(session_id=None, session_usage=None)))

"""Keeps a working agent and its run's record in step."""

from typing import TYPE_CHECKING

from nexus_tui.core.base import log
from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.work.agents.presets import protocol_of
from nexus_tui.core.work.agents.transcript import Transcript
from nexus_tui.core.work.ledger import TRANSIENT_ERRORS, Ledger
from nexus_tui.core.work.store.models import Grant, Run
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries, runs
from nexus_tui.core.work.tasks.waits import exchange

if TYPE_CHECKING:
    from nexus_tui.core.work.agents.two_way.channel import Channel


class Watch:
    def __init__(self, ledger: Ledger, run: Run, agent: AgentConfig, transcript: Transcript) -> None:
        self._ledger, self._run, self._transcript = ledger, run, transcript
        self._has_wait = self._has_news = self._adds_tasks = False
        transcript.on_tool = self._note_tool
        self._grants: list[str] = []
        """Those that are not yet stored."""
        self.channel = None if protocol_of(agent) == "one-way" else self._open_channel(agent)

    def waits_for_the_user(self) -> bool:
        return self._has_wait or self._asking

    def must_stop(self) -> bool:
        """Only a pause or the run's end interrupts a turn. An agent that has asked something may work on."""
        stop = False
        # A database that is locked or full is no reason to end an agent.
        with log.surviving(*TRANSIENT_ERRORS):
            with self._ledger.reading() as tx:
                run = tx.get(Run, self._run.id)
                kinds = {wait.kind for wait in queries.open_waits(tx, run.task_id)}
                self._has_news = bool(self.channel) and len(queries.answers(tx, run)) > run.answers_given
            stop = not run.active or "paused" in kinds
            self._has_wait = bool(kinds & {"approval", "input"})
            if not stop and (run.status == "queued" or self._grants or run != self._with_progress(run)):
                self._store_progress()
        return stop

    def record(self, tx: Transaction) -> Run:
        """It leaves the run's version alone, so that a cancel does not fail because the agent has spent more."""
        run = tx.put(self._with_progress(tx.get(Run, self._run.id)))
        for words in self._grants:
            tx.add(Grant, task_id=run.task_id, run_id=run.id, capability=words, granted_by="user")
            runs.record(tx, run, "permission.granted", words)
        return run

    @property
    def _asking(self) -> bool:
        return bool(self.channel and self.channel.waiting)

    def _note_tool(self, call: str) -> None:
        """It may be the tool of the Nexus server itself, or a command that edits the file."""
        self._adds_tasks = self._adds_tasks or "task_add" in call or "state/tasks.json" in call

    def _with_progress(self, run: Run) -> Run:
        meter = self._transcript.meter
        return run.but(
            session_id=self._transcript.session or run.session_id,
            turn_usage=(*(run.turn_usage or ())[:-1], meter.usage),
            session_usage=meter.session or run.session_usage,
            adds_tasks=self._adds_tasks or run.adds_tasks,
            asking=self._asking or None,
            question=self.channel.question if self.channel else None,
        )

    def _store_progress(self) -> None:
        with self._ledger.writing("system") as tx:
            if (run := self.record(tx)).status == "queued":
                runs.move(tx, run, "running", "The agent is still at work, and gets the answer when it can")
        self._grants.clear()

    def _open_channel(self, agent: AgentConfig) -> "Channel":
        from nexus_tui.core.sessions.models import Session
        from nexus_tui.core.sessions.store import SessionStore
        from nexus_tui.core.work.agents.two_way.channel import Channel, User

        run, store = self._run, SessionStore(self._ledger.home.data)
        session = Session(
            agent=agent.preset or "", id=run.id, folder=run.workspace, run=run.id, task=run.task_id
        )
        return Channel(User(store, session, self._grants.append, self._take_news), self._transcript)

    def _take_news(self) -> str:
        """The answers and messages that have come since the agent was last told any."""
        if not self._has_news:
            return ""
        with log.surviving(*TRANSIENT_ERRORS):
            with self._ledger.writing("system") as tx:
                run = tx.get(Run, self._run.id)
                answers = queries.answers(tx, run)
                tx.put(run.but(answers_given=len(answers)))
            self._has_news = False
            return "\n\n".join(map(exchange, answers[run.answers_given :]))
        return ""

"""The user joins a run's conversation: by sending its agent a message, or by taking over in a terminal."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.base.errors import Error, InvalidInput
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Written
from nexus_tui.core.work.agents.claude_project import local_server_options
from nexus_tui.core.work.agents.gemini import inherited_trust
from nexus_tui.core.work.agents.presets import environment_of, interactive_command
from nexus_tui.core.work.agents.processes import CHECKOUT_MARK, locate
from nexus_tui.core.work.checkouts.commands import Commands
from nexus_tui.core.work.checkouts.folder.worktree import Worktree
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.landing.service import Landing, Serving
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store.errors import InvalidTransition, Unsupported
from nexus_tui.core.work.store.models import Run, Task, Wait
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import lifecycle, queries, runs
from nexus_tui.core.work.tasks.waits import MESSAGE, end_wait, open_wait

_TAKEN_OVER = {"takenOver": True}
_STOPPING_SECONDS = 120


class Handover(NamedTuple):
    """How to open the agent's own screen on a run's conversation."""

    words: list[str]
    folder: Path
    environment: dict[str, str]
    paused: bool
    """The run is not over, and goes on after `hand_back`."""


@immutable
class Steering:
    _work: Serving
    _ledger: Ledger
    _landing: Landing

    def send_message(self, task_id: str, text: str) -> Written[Run]:
        """A live agent that takes messages gets it at once. Any other gets it in a turn of its own, after this one."""
        if not text.strip():
            raise InvalidInput("The message is empty")

        def send(tx: Transaction) -> Run:
            run = queries.active_run(tx, tx.get(Task, task_id).id)
            if run is None or run.status == "verifying" or run.review_of:
                raise InvalidTransition(
                    "The agent has finished its turn. Send the work back with a note instead"
                )
            if not run.supervised:
                raise Unsupported("This agent works outside nexus-tui, so tell it there")
            wait = open_wait(tx, run.task_id, "input", "A message from the user", MESSAGE, run.id)
            end_wait(tx, wait, "resolved", {"answer": text.strip()})
            runs.record(tx, run, "message.sent", text.strip())
            return run

        return self._work.write(send)

    def take_over(self, task_id: str) -> Handover:
        """Pauses the run if it is not over, and returns once its agent has stopped."""
        run, agent, words = self._work.read(lambda tx: _conversation(tx, task_id))
        paused = self._work.write(lambda tx: _pause(tx, task_id)).value
        deadline = time.monotonic() + _STOPPING_SECONDS
        while self._ledger.leases.is_held(run.workspace, (paused or run).id):
            if time.monotonic() > deadline:
                raise Error("The agent has not stopped yet. Try again in a moment")
            time.sleep(0.05)
        folder = self._folder(run)
        variables = {**os.environ, **environment_of(agent), **run.environment, "PWD": str(folder)}
        variables.update(inherited_trust(agent, Path(run.workspace), folder))
        if folder != Path(run.workspace):
            worktree = Worktree(Repository.around(run.workspace), self._landing.worktree(task_id))
            site = Commands.of(self._ledger, run).site(worktree)
            # What the user starts from there is theirs to end.
            variables.update({**site.for_agent(agent), CHECKOUT_MARK: None})
            words += local_server_options(agent, Path(run.workspace), folder)
        environment = {name: value for name, value in variables.items() if value is not None}
        return Handover(words, folder, environment, paused is not None)

    def hand_back(self, task_id: str) -> Written[None]:
        """Ends the pause that `take_over` made. The agent finishes the task, and its work is reviewed as usual."""

        def resume(tx: Transaction) -> None:
            for wait in _pauses(tx, task_id):
                lifecycle.settle(tx, wait, {"answer": "The user has handed the work back to you."})

        return self._work.write(resume)

    def _folder(self, run: Run) -> Path:
        result = self._landing.state(run.task_id).result
        if not (result and result.isolated):
            return Path(run.workspace)
        worktree = self._landing.worktree(run.task_id)
        if result.session_folder != str(worktree):
            raise Error("Its conversation was held in a worktree that another task has taken since")
        return worktree / Path(run.workspace).relative_to(result.repository)


def _conversation(tx: Transaction, task_id: str) -> tuple[Run, AgentConfig, list[str]]:
    """The last run in which an agent worked, that agent, and the command that opens its conversation."""
    state = queries.state_of(tx, tx.get(Task, task_id))
    if state.result and state.result.isolated and state.result.state != "open":
        raise InvalidTransition("Its work is accepted or discarded already")
    run = next((each for each in tx.latest(Run, 50, task_id=state.task.id) if not each.review_of), None)
    agent = tx.config.agents.get(run.executor.agent_id or "") if run and run.supervised else None
    if run is None or agent is None or interactive_command(agent, "") is None:
        raise Unsupported("Only a run of Claude Code, Codex, OpenCode or Gemini CLI can be taken over")
    if run.session_id is None:
        raise InvalidTransition("The agent has not begun a conversation yet")
    name, *options = interactive_command(agent, run.session_id) or []
    if (program := locate(name)) is None:
        raise Error(f"{name} is not on PATH")
    return run, agent, [program, *options]


def _pauses(tx: Transaction, task_id: str) -> list[Wait]:
    waits = queries.open_waits(tx, tx.get(Task, task_id).id)
    return [wait for wait in waits if wait.kind == "paused" and wait.condition == _TAKEN_OVER]


def _pause(tx: Transaction, task_id: str) -> Run | None:
    task = tx.get(Task, task_id)
    if (run := queries.active_run(tx, task.id)) and not _pauses(tx, task.id):
        tx.revise(task)
        runs.hold(tx, run, open_wait(tx, task.id, "paused", "Taken over in a terminal", _TAKEN_OVER, run.id))
    return run

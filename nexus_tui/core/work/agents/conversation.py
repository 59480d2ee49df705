"""Starts an agent with a prompt, and follows it to the end of its turn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.work.agents.presets import command_line, environment_of
from nexus_tui.core.work.agents.processes import Ending, run_program
from nexus_tui.core.work.agents.transcript import Transcript


@dataclass(frozen=True, slots=True)
class Conversation:
    """One turn of it."""

    agent: AgentConfig
    folder: Path
    prompt: str
    transcript: Transcript
    seconds: float
    stop: Callable[[], bool]
    waiting: Callable[[], bool] = lambda: False
    """While it is true, the time limit stands still."""
    session: str | None = None
    """The conversation to resume."""
    environment: Mapping[str, str] = field(default_factory=dict)


def converse(turn: Conversation) -> Ending:
    """The ending's problem includes the agent's own account of it."""
    transcript = turn.transcript
    ending = run_program(
        command_line(turn.agent, turn.session),
        turn.folder,
        turn.prompt,
        transcript.sinks,
        seconds=turn.seconds,
        stop=turn.stop,
        environment={**environment_of(turn.agent), **turn.environment},
        waiting=turn.waiting,
        finished=lambda: transcript.finished,
    )
    transcript.end()
    if ending.how == "stopped":
        return ending
    problem = "" if transcript.recovered else ending.problem
    detail = transcript.failure or (transcript.complaint if problem and ending.how == "exited" else "")
    return ending._replace(problem=": ".join(filter(None, (problem, detail))))

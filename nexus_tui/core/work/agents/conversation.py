"""One turn of a conversation with an agent: what it is given, and how its program is run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import field
from pathlib import Path

from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.agents.presets import command_line, environment_of
from nexus_tui.core.work.agents.processes import Ending, Sink, run_program
from nexus_tui.core.work.agents.transcript import Transcript


@immutable
class Conversation:
    agent: AgentConfig
    folder: Path
    prompt: str
    transcript: Transcript
    seconds: float
    stop: Callable[[], bool]
    waiting: Callable[[], bool] = lambda: False
    """While it is true, the time limit stands still."""
    session: str | None = None
    """The id of the conversation to resume."""
    environment: Mapping[str, str] = field(default_factory=dict)
    budget_usd: float | None = None
    wrapper: tuple[str, ...] = ()
    """The sandbox. In there, whatever the agent asks leave for is allowed."""

    def run(
        self,
        given: str | Iterable[str],
        stop: Callable[[], bool],
        sinks: tuple[Sink, Sink] | None = None,
        linger: float | None = None,
    ) -> Ending:
        return run_program(
            command_line(self.agent, self.session, self.budget_usd),
            self.folder,
            given,
            sinks or self.transcript.sinks,
            seconds=self.seconds,
            stop=stop,
            environment={**environment_of(self.agent), **self.environment},
            waiting=self.waiting,
            finished=lambda: self.transcript.finished,
            linger=linger,
            wrapper=self.wrapper,
        )

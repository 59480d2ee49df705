"""Asks an agent that may only read: a given folder, or nothing in an empty one."""

import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

from nexus_tui.core.base import limits
from nexus_tui.core.base.config.secrets import secrets_of
from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.work.agents.conversation import Conversation
from nexus_tui.core.work.agents.meter import Meter
from nexus_tui.core.work.agents.presets import choose_agent
from nexus_tui.core.work.agents.processes import How
from nexus_tui.core.work.agents.protocols import converse
from nexus_tui.core.work.agents.restrictions import restrict
from nexus_tui.core.work.agents.transcript import Transcript
from nexus_tui.core.work.store.usage import Usage

_OBJECT = re.compile(r'\{\s*"')
_LOG_CHARS = 100_000


class AgentAnswer(NamedTuple):
    text: str
    """Its last message, with secrets hidden."""
    usage: Usage
    how: How
    problem: str
    """Why it failed. Empty if it did not."""
    log: str

    @property
    def value(self) -> Raw | None:
        """The JSON object with which it ends, perhaps in a fence or among prose. Nothing has validated it."""
        found, at = None, 0
        while start := _OBJECT.search(self.text, at):
            try:
                found, at = json.JSONDecoder().raw_decode(self.text, start.start())
            except json.JSONDecodeError as error:
                found, at = None, max(error.pos, start.end())
            except (ValueError, RecursionError):
                return None
        return found


class ReadOnlyAgent:
    """One conversation. Use it in a `with` block.

    A plain command or an `acp` agent cannot be restricted, beyond having its requests refused. So `folder` should
    be a copy that can be thrown away.
    """

    def __init__(
        self,
        config: Config,
        name: str | None,
        folder: Path | None = None,
        *,
        schema: Raw | None = None,
        seconds: float,
        stop: Callable[[], bool] = lambda: False,
        progress: Callable[[str, Usage], None] = lambda step, usage: None,
    ) -> None:
        """`progress` is told of each call of a tool, and what the turn has taken so far.

        Only two agents take a `schema`, so the prompt must describe the answer too. `schemas.py` makes one.
        """
        agent = config.agents[choose_agent(config, name)]
        self._scratch = tempfile.TemporaryDirectory(prefix="nexus-tui-reader-", ignore_cleanup_errors=True)
        self._restricted = restrict(agent, folder, Path(self._scratch.name).resolve(), schema)
        self._secrets, self._seconds, self._stop, self._progress = secrets_of(config), seconds, stop, progress
        self._session: str | None = None
        self._session_usage: Usage | None = None
        self._history = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def ask(self, prompt: str) -> AgentAnswer:
        """A further question goes on with the conversation. An agent that keeps none is told all of it again."""
        agent, folder, note = self._restricted
        whole, log = self._history + prompt if self._history else prompt + note, ""

        def write(text: str) -> None:
            nonlocal log
            log = (log + text)[-_LOG_CHARS:]

        meter = Meter(self._session_usage)
        heard = Transcript(
            write, limits.DOCUMENT_BYTES, self._secrets, preset=bool(agent.preset), meter=meter
        )
        heard.on_tool = lambda step: self._progress(step, meter.usage)
        said = prompt if self._session else whole
        ending = converse(
            Conversation(agent, folder, said, heard, self._seconds, self._stop, session=self._session)
        )
        if agent.preset:
            self._session, self._session_usage = heard.session or self._session, meter.session
        self._history = f"{whole}\n\nYou answered:\n{heard.response}\n\n"
        return AgentAnswer(heard.response, meter.usage, ending.how, ending.problem, log)

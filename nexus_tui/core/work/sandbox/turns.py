"""Puts one turn of an agent into the sandbox."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.agents.conversation import Conversation
from nexus_tui.core.work.agents.presets import command_line
from nexus_tui.core.work.agents.streams import Piece
from nexus_tui.core.work.sandbox.bubblewrap import is_wanted, wrapper
from nexus_tui.core.work.sandbox.permissions import ON_MACOS, for_sandbox
from nexus_tui.core.work.sandbox.relay import relay


@contextmanager
def confined(
    turn: Conversation, config: Config, home: Home, workspace: str, run_id: str
) -> Iterator[Conversation]:
    """The turn as it is, if the user wants no sandbox."""
    if not is_wanted(config):
        yield turn
    elif sys.platform == "darwin":
        turn.transcript.take(Piece("warning", ON_MACOS))
        yield replace(turn, agent=for_sandbox(turn.agent))
    else:
        with relay(home, workspace, run_id) as socket:
            words = wrapper(
                config, home, Path(workspace), turn.folder, command_line(turn.agent), turn.agent, socket
            )
            yield replace(turn, agent=for_sandbox(turn.agent), wrapper=words)

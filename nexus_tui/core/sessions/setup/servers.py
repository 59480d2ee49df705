"""Our MCP server in an agent's settings, alone, beside a Nexus plugin's server, or in its place."""

import os
import shlex
import shutil
from collections.abc import Sequence
from typing import Any, Literal

from nexus_tui.core.sessions.models import AgentName
from nexus_tui.core.sessions.setup.agents import AGENTS, Files
from nexus_tui.core.sessions.setup.settings import Settings

PROFILE = "nexus-0.21"
_OURS, _THEIRS = "nexus", "nx"
"""The name of our server, and the one under which the Nexus plugins register theirs."""

Plugin = Literal["none", "beside", "replaceable", "replaced"]


class Servers:
    def __init__(self, settings: Settings, name: AgentName, files: Files) -> None:
        self._settings, self._name, self._files, self._agent = settings, name, files, AGENTS[name]
        self._document, self._key = settings.document(files.servers), AGENTS[name].servers_key
        self.notes: list[str] = []

    def add(self, program: Sequence[str], *, replace: bool) -> Plugin:
        """Returns how our server stands to a Nexus plugin's."""
        plugin = self._plugin()
        if (plugin == "replaceable" and replace) or (
            plugin == "replaced" and not self._is_users_own(_THEIRS)
        ):
            # The plugin forbids tools by this server's name, so the name and its other settings stay.
            self._set_command(_THEIRS, [*program, "mcp", "--profile", PROFILE])
            if plugin == "replaceable" and self._name == "codex":
                self.notes.append(
                    "The plugin also names its server in its agent files, which stay as they are."
                )
            plugin = "replaced"
        elif plugin in ("beside", "replaceable"):
            self.notes.append("A Nexus plugin has a server of its own, so ours leaves the Nexus tools out.")
        if plugin == "beside":
            self.notes.append(
                f"The plugin starts that server itself, so the profile {PROFILE} cannot replace it."
            )
        self._add_ours(program, ["mcp"] if plugin == "none" else ["mcp", "--tools", "openspec,work"])
        return plugin

    def remove(self) -> None:
        for server in (_OURS, _THEIRS):
            where, words = (self._key, server), self._command(server)
            original = self._settings.original(self._files.servers).get(where)
            if not _runs_us(words) or words == _command_of(original):
                continue
            if isinstance(original, dict):
                for key in ("command", "args"):
                    if key in original:
                        self._document.set((*where, key), original[key])
                    else:
                        self._document.delete((*where, key))
                self._edited(f"~ the MCP server {server} is {shlex.join(_command_of(original))} again")
            # A set-up always writes a whole path, so a bare name is the user's own entry.
            elif server == _OURS and os.path.isabs(words[0]):
                self._document.delete(where)
                self._settings.prune(self._document, where[:1])
                self._edited(f"- the MCP server {server}")

    def _add_ours(self, program: Sequence[str], options: list[str]) -> None:
        words = self._command(_OURS)
        if self._document.get((self._key, _OURS)) is None:
            self._document.set((self._key, _OURS), self._agent.server([*program, *options]))
            self._edited(f"+ the MCP server {_OURS}: {shlex.join([*program, *options])}")
            if self._name == "codex":
                self._edited("  whose tools run without asking")
        elif not _runs_us(words):
            self.notes.append(
                f"{self._files.servers} has another server named {_OURS}, so ours is not added."
            )
        elif not self._is_users_own(_OURS):
            # The user may have chosen the options that it has.
            self._set_command(
                _OURS, [*program, *(words[words.index("mcp") :] if "mcp" in words[:-1] else options)]
            )

    def _plugin(self) -> Plugin:
        theirs = self._command(_THEIRS)
        if _runs_us(theirs):
            return "replaced"
        # The build tool Nx has a server of the same name.
        if any("nexus" in word for word in theirs):
            return "replaceable" if self._name in ("codex", "opencode") else "beside"
        data = self._settings.document(
            self._files.hooks if self._name == "claude" else self._files.servers
        ).data
        for listed in map(data.get, ("enabledPlugins", "plugins", "plugin")):
            if isinstance(listed, dict):
                listed = [name for name, on in listed.items() if on and on != {"enabled": False}]
            if isinstance(listed, list) and any(f"{self._name}-nexus" in str(each) for each in listed):
                return "beside"
        return "none"

    def _is_users_own(self, server: str) -> bool:
        """The user registered nexus-tui under that name before any set-up, and it can be started."""
        before = self._settings.original(self._files.servers) if self._settings.was_set_up else self._document
        words = _command_of(before.get((self._key, server)))
        return _runs_us(words) and shutil.which(words[0]) is not None

    def _set_command(self, server: str, command: list[str]) -> None:
        if self._command(server) != command:
            for key, value in self._agent.server(command).items():
                if key in ("command", "args"):
                    self._document.set((self._key, server, key), value)
            self._edited(f"~ the MCP server {server} becomes {shlex.join(command)}")

    def _command(self, server: str) -> list[str]:
        return _command_of(self._document.get((self._key, server)))

    def _edited(self, words: str) -> None:
        self._settings.edited(self._document, words)


def _command_of(entry: Any) -> list[str]:
    """The words of a server's command, in any of the agents' shapes."""
    parts = (entry.get("command"), entry.get("args")) if isinstance(entry, dict) else ()
    return [
        word
        for part in parts
        for word in (part if isinstance(part, list) else [part])
        if isinstance(word, str)
    ]


def _runs_us(words: list[str]) -> bool:
    return any(os.path.basename(word) in ("nexus-tui", "nexus_tui") for word in words)

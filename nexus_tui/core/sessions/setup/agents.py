"""Where each agent keeps its settings, and what our entries in them look like."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.files import read_bytes
from nexus_tui.core.sessions.hook import LONGEST_WAIT_SECONDS
from nexus_tui.core.sessions.models import AgentName

_QUICK_SECONDS = 10
_TURN = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "Stop",
    "SessionEnd",
)


class Files(NamedTuple):
    hooks: Path
    """For OpenCode, our plugin."""
    servers: Path


class Agent(NamedTuple):
    files: Callable[[], Files]
    timeouts: dict[str, int]
    """Each event that we take, with its time limit in the agent's own unit. OpenCode has a plugin instead."""
    servers_key: str
    server: Callable[[list[str]], dict[str, Any]]
    afterwards: str


def _folder(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or usual).expanduser().absolute()


def _claude_files() -> Files:
    settings = _folder("CLAUDE_CONFIG_DIR", "~/.claude") / "settings.json"
    return Files(settings, _folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json")


def _codex_files() -> Files:
    folder = _folder("CODEX_HOME", "~/.codex")
    return Files(folder / "hooks.json", folder / "config.toml")


def _gemini_files() -> Files:
    settings = _folder("GEMINI_CLI_HOME", "~") / ".gemini/settings.json"
    return Files(settings, settings)


def _opencode_files() -> Files:
    folder = _folder("XDG_CONFIG_HOME", "~/.config") / "opencode"
    # OpenCode merges the two. Our entry, or a Nexus plugin's, may be in either.
    found = [each for each in (folder / "opencode.jsonc", folder / "opencode.json") if each.exists()]
    found.sort(key=lambda each: b"nexus" not in (read_bytes(each, limits.STATE_FILE_BYTES) or b""))
    return Files(folder / "plugins/nexus-tui.js", found[0] if found else folder / "opencode.json")


def _plain_server(command: list[str]) -> dict[str, Any]:
    return {"command": command[0], "args": command[1:]}


def _codex_server(command: list[str]) -> dict[str, Any]:
    return {
        **_plain_server(command),
        "env_vars": ["NEXUS_TUI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"],
        # Without it, an unattended run is refused our tools.
        "default_tools_approval_mode": "approve",
    }


AGENTS: dict[AgentName, Agent] = {
    "claude": Agent(
        _claude_files,
        dict.fromkeys((*_TURN, "PostToolUseFailure", "StopFailure", "SubagentStop"), _QUICK_SECONDS)
        | {"PermissionRequest": LONGEST_WAIT_SECONDS},
        "mcpServers",
        lambda command: {"type": "stdio", **_plain_server(command)},
        "A running Claude Code takes up the hooks at once, and the server when it next starts.",
    ),
    "codex": Agent(
        _codex_files,
        # Codex allows the last two no more than 3 s.
        dict.fromkeys(_TURN, _QUICK_SECONDS) | {"Interrupt": 3, "SessionEnd": 3},
        "mcp_servers",
        _codex_server,
        "Start Codex again, and trust the hooks when it asks you to review them.",
    ),
    "gemini": Agent(
        _gemini_files,
        dict.fromkeys(
            (
                "SessionStart",
                "BeforeAgent",
                "BeforeTool",
                "Notification",
                "AfterTool",
                "AfterAgent",
                "SessionEnd",
            ),
            _QUICK_SECONDS * 1000,
        ),
        "mcpServers",
        _plain_server,
        "Start Gemini CLI again.",
    ),
    "opencode": Agent(
        _opencode_files,
        {},
        "mcp",
        lambda command: {"type": "local", "command": command},
        "Start OpenCode again.",
    ),
}

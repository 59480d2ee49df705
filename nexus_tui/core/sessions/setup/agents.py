"""Where each agent keeps its settings, and what our entries in them look like."""

import json
import os
import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nexus_tui.core.sessions.hook import LONGEST_WAIT_SECONDS

SERVER, PLUGIN_SERVER = "nexus", "nx"
"""The name of our server, and the one under which the Nexus plugins register theirs."""
PLUGIN_MARK = "// Written by `nexus-tui setup opencode`"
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
    """Each event that we take, with its time limit in the agent's own unit."""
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
    with_comments = folder / "opencode.jsonc"
    settings = with_comments if with_comments.exists() else folder / "opencode.json"
    return Files(folder / "plugins/nexus-tui.js", settings)


def _plain_server(command: list[str]) -> dict[str, Any]:
    return {"command": command[0], "args": command[1:]}


def _codex_server(command: list[str]) -> dict[str, Any]:
    return {
        **_plain_server(command),
        "env_vars": ["NEXUS_TUI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"],
        # Without it, an unattended run is refused our tools.
        "default_tools_approval_mode": "approve",
    }


AGENTS = {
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


def hook_command(program: Sequence[str], name: str) -> str:
    return shlex.join([*program, "hook", name])


def is_our_hook(handler: Any) -> bool:
    command = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(command, str) and bool(re.search(r"\bnexus[-_]tui['\"]? hook \w+$", command))


def server_command(entry: Any) -> list[str]:
    """The words of an MCP server's command, in any of the agents' shapes."""
    command, args = (entry.get("command"), entry.get("args")) if isinstance(entry, dict) else (None, None)
    words = [
        *(command if isinstance(command, list) else [command]),
        *(args if isinstance(args, list) else []),
    ]
    return [word for word in words if isinstance(word, str)]


def is_our_server(entry: Any) -> bool:
    return any(os.path.basename(word) in ("nexus-tui", "nexus_tui") for word in server_command(entry))


def opencode_plugin(program: Sequence[str]) -> str:
    source = Path(__file__).with_name("opencode-plugin.js").read_text(encoding="utf-8")
    return source.replace('["nexus-tui"]', json.dumps(list(program)), 1)

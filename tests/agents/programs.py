"""The four real agents, set up to ask the scripted model and registered with our server as the manual says."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.agents.model import Use

BIN = Path(__file__).parents[2] / ".interop/agents/node_modules/.bin"
# They call their makers unasked, so they may run only where no other host can be reached.
needs_agents = pytest.mark.skipif(
    not BIN.is_dir() or [name for _, name in socket.if_nameindex()] != ["lo"],
    reason="the real agents run only under `make agents`, with no network but loopback",
)


class Program(NamedTuple):
    args: list[str]
    """What lets it edit files, run commands and call our tools."""
    shell: tuple[str, str]
    """Its tool for a command, and that tool's parameter."""
    prefix: str
    """What it puts before the names of our tools."""

    def runs(self, command):
        return Use(self.shell[0], {self.shell[1]: command})

    def calls(self, tool, **given):
        return Use(self.prefix + tool, given)


PROGRAMS = {
    "claude": Program(["--allowedTools", "Edit,Write,Bash,mcp__nexus"], ("Bash", "command"), "mcp__nexus__"),
    "codex": Program([], ("exec_command", "cmd"), "mcp__nexus."),
    "opencode": Program([], ("bash", "command"), "nexus_"),
    "gemini": Program(["--approval-mode", "yolo"], ("run_shell_command", "command"), "mcp_nexus_"),
}


def writes(name, path):
    return {
        "claude": Use("Write", {"file_path": str(path), "content": "x"}),
        "codex": Use("apply_patch", {"input": f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"}),
        "opencode": Use("write", {"filePath": str(path), "content": "x"}),
        "gemini": Use("write_file", {"file_path": str(path), "content": "x"}),
    }[name]


def reads(name, path):
    return {
        "claude": Use("Read", {"file_path": str(path)}),
        "codex": PROGRAMS["codex"].runs(f"cat {path}"),
        "opencode": Use("read", {"filePath": str(path)}),
        "gemini": Use("read_file", {"file_path": str(path)}),
    }[name]


def set_up(name, root, address, monkeypatch):
    path = os.pathsep.join([str(BIN), str(Path(sys.executable).parent), os.environ["PATH"]])
    for key in os.environ.keys() - {"HOME", "NEXUS_TUI_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"}:
        monkeypatch.delenv(key)
    for key, value in {"PATH": path, "LANG": "C.UTF-8", **_SET_UP[name](root, address)}.items():
        monkeypatch.setenv(key, value)
    if name == "claude":
        subprocess.run(["claude", "mcp", "add", "nexus", "--", "nexus-tui", "mcp"], cwd=root, check=True)


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def _claude(_root, address):
    Path.home().mkdir(exist_ok=True)
    return {
        "ANTHROPIC_BASE_URL": address,
        "ANTHROPIC_API_KEY": "no-real-key",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def _codex(_root, address):
    _write(
        Path.home() / ".codex/config.toml",
        f"""
        model = "scripted"
        model_provider = "scripted"
        analytics.enabled = false
        features.plugins = false
        # Killed in its sandbox, it would leave an empty .git there.
        sandbox_workspace_write.exclude_slash_tmp = true
        model_providers.scripted = {{ name = "scripted", base_url = "{address}/v1" }}

        [mcp_servers.nexus]
        command = "nexus-tui"
        args = ["mcp"]
        env_vars = ["NEXUS_TUI_HOME"]
        default_tools_approval_mode = "approve"
        """,
    )
    # It has no sandbox if its own folder lies in the temporary one.
    (temporary := Path.home() / "tmp").mkdir()
    return {"TMPDIR": str(temporary)}


def _opencode(root, address):
    provider = {"options": {"baseURL": f"{address}/v1"}, "models": {"scripted": {}}}
    server = {"nexus": {"type": "local", "command": ["nexus-tui", "mcp"]}}
    own = Path(os.environ["XDG_CONFIG_HOME"], "opencode/opencode.json")
    _write(own, {"model": "anthropic/scripted", "provider": {"anthropic": provider}})
    # It would add the schema itself.
    _write(root / "opencode.json", {"$schema": "https://opencode.ai/config.json", "mcp": server})
    return {
        "ANTHROPIC_API_KEY": "no-real-key",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "npm_config_offline": "true",
    }


def _gemini(root, address):
    own = {
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    _write(Path.home() / ".gemini/settings.json", own)
    _write(Path.home() / ".gemini/trustedFolders.json", {str(root): "TRUST_FOLDER"})
    server = {"command": "nexus-tui", "args": ["mcp"], "env": {"GEMINI_API_KEY": "$GEMINI_API_KEY"}}
    _write(root / ".gemini/settings.json", {"mcpServers": {"nexus": server}})
    return {
        "GEMINI_API_KEY": "no-real-key",
        "GOOGLE_GEMINI_BASE_URL": address,
        "GEMINI_MODEL": "gemini-2.5-flash",
    }


_SET_UP = {"claude": _claude, "codex": _codex, "opencode": _opencode, "gemini": _gemini}

"""Inside the sandbox, an agent may run any command without asking."""

import json
import sys
from dataclasses import replace

from nexus_tui.core.base.config.settings import AgentConfig
from nexus_tui.core.work.agents.gemini import TRUST
from nexus_tui.core.work.sandbox.bubblewrap import NoSandbox

ABOUT = (
    "In there, an agent may run any command, but can write only its own worktree. "
    "It can still use the network, and read most of your files."
)
ON_MACOS = (
    "On macOS only the agent's own sandbox is used. It is weaker and untested, and omits setup and the check"
)

_CLAUDES_OWN = {
    "sandbox": {"enabled": True, "autoAllowBashIfSandboxed": True, "allowUnsandboxedCommands": False}
}
_MODE_OPTIONS = {
    "claude": ("--permission-mode",),
    "codex": ("--sandbox", "-s"),
    "gemini": ("--approval-mode",),
}


def for_sandbox(agent: AgentConfig) -> AgentConfig:
    args, env = _in_its_own(agent) if sys.platform == "darwin" else _in_ours(agent)
    return replace(agent, args=(*_without_mode(agent), *args), env={**(agent.env or {}), **env})


def _in_ours(agent: AgentConfig) -> tuple[tuple[str, ...], dict[str, str]]:
    match agent.preset:
        case "claude":
            # Without the variable, it refuses this mode to root.
            return ("--permission-mode", "bypassPermissions"), {"IS_SANDBOX": "1"}
        case "codex":
            return ("--sandbox", "danger-full-access"), {}
        case "gemini":
            return ("--approval-mode", "yolo"), {TRUST: "true"}
        case "opencode" if not agent.live:
            return ("--auto",), {}
        case _:
            return (), {}


def _in_its_own(agent: AgentConfig) -> tuple[tuple[str, ...], dict[str, str]]:
    match agent.preset:
        case "claude":
            return ("--permission-mode", "acceptEdits", "--settings", json.dumps(_CLAUDES_OWN)), {}
        case "codex":
            return ("--sandbox", "workspace-write"), {}
        case "gemini":
            return ("--sandbox", "--approval-mode", "yolo"), {}
        case _:
            raise NoSandbox(
                "On macOS only Claude Code, Codex and Gemini CLI have a sandbox. Choose one of them"
            )


def _without_mode(agent: AgentConfig) -> list[str]:
    """Its `args`, less those that some agents refuse to be given twice."""
    options, kept, words = _MODE_OPTIONS.get(agent.preset or "", ()), [], iter(agent.args)
    for word in words:
        if word in options:
            next(words, None)
        elif word.partition("=")[0] not in options and not (
            options and word in ("--yolo", "-y", "--approve-for-me")
        ):
            kept.append(word)
    return kept

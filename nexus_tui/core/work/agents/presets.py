"""How each kind of agent is started and resumed. No preset switches off an agent's own permission checks."""

import os
from typing import NamedTuple

from nexus_tui.core.base.config.settings import AgentConfig, Config, PresetName
from nexus_tui.core.work.agents.processes import find_program
from nexus_tui.core.work.store.errors import NoAgent


class Preset(NamedTuple):
    title: str
    options: tuple[str, ...]
    resume: str
    """The word that goes before a session's id."""
    last: tuple[str, ...] = ()
    to_edit: tuple[str, ...] = ()
    """The `args` without which, unless its own settings say otherwise, it may not edit files."""
    reports_cost: bool = False


PRESETS: dict[PresetName, Preset] = {
    "claude": Preset(
        "Claude Code",
        ("-p", "--output-format", "stream-json", "--verbose"),
        "--resume",
        to_edit=("--permission-mode", "acceptEdits"),
        reports_cost=True,
    ),
    "codex": Preset("Codex", ("exec", "--json", "--sandbox", "workspace-write"), "resume", ("-",)),
    "opencode": Preset("OpenCode", ("run", "--format", "json"), "--session", reports_cost=True),
    "gemini": Preset(
        "Gemini CLI", ("-o", "stream-json"), "--resume", to_edit=("--approval-mode", "auto_edit")
    ),
}

# An agent sets these for the commands that it runs. Another agent that finds them takes itself for such a
# command: it may refuse to start, or report to the first one's session.
_PARENT_MARKS = (
    *("AI_AGENT", "CURSOR_AGENT", "OPENCODE", "OPENCODE_PID"),
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH"),
    *("CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SSE_PORT"),
    *("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS"),
    *("CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN"),
    *("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI"),
    *("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"),
    *("GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NO_RELAUNCH"),
)


def installed() -> list[PresetName]:
    return [name for name in PRESETS if find_program(name)]


def choose_agent(config: Config, wanted: str | None) -> str:
    """The agent of that name; with no name, `main`, or else the first."""
    name = wanted or ("main" if "main" in config.agents else next(iter(config.agents), "main"))
    if name not in config.agents:
        others = f" (it has {', '.join(config.agents)})" if config.agents else ""
        if mistake := config.mistake_in("agents"):
            raise NoAgent(f"The agent {name[:60]} cannot be started. {mistake}")
        raise NoAgent(f"config.toml has no agent {name[:60]}{others}")
    return name


def reports_cost(agent: AgentConfig) -> bool:
    """Whether it says what its work costs in money. OpenCode does so only for models whose price it knows."""
    return bool(agent.preset and PRESETS[agent.preset].reports_cost)


def environment_of(agent: AgentConfig) -> dict[str, str | None]:
    """How the agent's environment differs from ours. None removes a variable."""
    # OpenCode's other mark has a name that anyone might use.
    marks = (*_PARENT_MARKS, "AGENT") if "OPENCODE" in os.environ else _PARENT_MARKS
    return {**dict.fromkeys((*marks, *agent.unset_env)), **(agent.env or {})}


def command_line(agent: AgentConfig, session: str | None = None) -> list[str]:
    if agent.preset is None:
        return [*agent.command, *agent.args]
    preset = PRESETS[agent.preset]
    resume = (preset.resume, session) if session else ()
    return [*(agent.command or (agent.preset,)), *preset.options, *agent.args, *resume, *preset.last]

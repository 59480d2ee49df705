"""How each kind of agent is started and resumed. No preset switches off an agent's own permission checks."""

import os
from typing import Literal, NamedTuple

from nexus_tui.core.base.config.settings import AgentConfig, Config, PresetName
from nexus_tui.core.base.system.programs import find_program
from nexus_tui.core.work.agents import permissions
from nexus_tui.core.work.agents.gemini import policy_options
from nexus_tui.core.work.store.errors import NoAgent

Protocol = Literal["one-way", "stream-json", "acp"]


class Preset(NamedTuple):
    title: str
    options: tuple[str, ...]
    resume: str
    """The word that goes before a session's id."""
    last: tuple[str, ...] = ()
    asks_to_edit: bool = False
    """Unless its own settings say otherwise."""
    reports_cost: bool = False
    budget: str = ""
    """The option that makes it stop at an amount of dollars."""
    live_protocol: Protocol = "one-way"
    live_options: tuple[str, ...] = ()
    """They take the place of `options` with `live = true`."""


_CLAUDE = ("-p", "--output-format", "stream-json", "--verbose")
PRESETS: dict[PresetName, Preset] = {
    "claude": Preset(
        "Claude Code",
        _CLAUDE,
        "--resume",
        asks_to_edit=True,
        reports_cost=True,
        budget="--max-budget-usd",
        live_protocol="stream-json",
        live_options=(*_CLAUDE, "--input-format", "stream-json", "--permission-prompt-tool", "stdio"),
    ),
    "codex": Preset("Codex", ("exec", "--json"), "resume", ("-",)),
    "opencode": Preset(
        "OpenCode",
        ("run", "--format", "json"),
        "--session",
        reports_cost=True,
        live_protocol="acp",
        live_options=("acp",),
    ),
    "gemini": Preset(
        "Gemini CLI",
        ("-o", "stream-json"),
        "--resume",
        asks_to_edit=True,
        live_protocol="acp",
        live_options=("--acp",),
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
        raise NoAgent(
            f"config.toml has no agent {name[:60]}{others}" if wanted else "config.toml has no agent"
        )
    return name


def reports_cost(agent: AgentConfig) -> bool:
    """Whether it says what its work costs in money. OpenCode does so only for models whose price it knows."""
    return bool((preset := _preset_of(agent)) and preset.reports_cost)


def environment_of(agent: AgentConfig) -> dict[str, str | None]:
    """How the agent's environment differs from ours. None removes a variable."""
    # OpenCode's other mark has a name that anyone might use.
    marks = (*_PARENT_MARKS, "AGENT") if "OPENCODE" in os.environ else _PARENT_MARKS
    return {
        **dict.fromkeys((*marks, *agent.unset_env)),
        **(agent.env or {}),
        **permissions.environment(agent),
    }


def protocol_of(agent: AgentConfig) -> Protocol:
    if agent.preset == "acp":
        return "acp"
    return preset.live_protocol if (preset := _preset_of(agent)) and agent.live else "one-way"


def command_line(
    agent: AgentConfig, session: str | None = None, budget_usd: float | None = None
) -> list[str]:
    preset, protocol = _preset_of(agent), protocol_of(agent)
    if preset is None:
        return [*agent.command, *agent.args]
    options = preset.options if protocol == "one-way" else preset.live_options
    if (
        preset.budget
        and budget_usd is not None
        and not any(each.startswith(preset.budget) for each in agent.args)
    ):
        options += (preset.budget, f"{max(budget_usd, 0.01):.2f}")
    resume = (preset.resume, session) if session and protocol != "acp" else ()
    return [
        *_program(agent),
        *options,
        *_bounds(agent),
        *permissions.options(agent),
        *agent.args,
        *resume,
        *preset.last,
    ]


def interactive_command(agent: AgentConfig, session: str) -> list[str] | None:
    """Opens the conversation in the agent's own screen. None if the agent has none that we know."""
    # Its `args` are left out, because some are refused by anything but a run with no terminal.
    return [*_program(agent), preset.resume, session] if (preset := _preset_of(agent)) else None


def _bounds(agent: AgentConfig) -> list[str]:
    """The options that keep it within what its user has allowed."""
    if agent.preset == "gemini":
        return policy_options(agent)
    if agent.preset == "codex" and not any(
        each.partition("=")[0] in ("--sandbox", "-s") for each in agent.args
    ):
        return ["--sandbox", "workspace-write"]
    return []


def _preset_of(agent: AgentConfig) -> Preset | None:
    return None if agent.preset is None or agent.preset == "acp" else PRESETS[agent.preset]


def _program(agent: AgentConfig) -> tuple[str, ...]:
    return agent.command or (agent.preset or "",)

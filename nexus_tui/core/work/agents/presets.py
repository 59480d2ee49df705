"""How each kind of agent is started and resumed. No preset switches off an agent's own permission checks."""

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


PRESETS: dict[PresetName, Preset] = {
    "claude": Preset(
        "Claude Code",
        ("-p", "--output-format", "stream-json", "--verbose"),
        "--resume",
        to_edit=("--permission-mode", "acceptEdits"),
    ),
    "codex": Preset("Codex", ("exec", "--json", "--sandbox", "workspace-write"), "resume", ("-",)),
    "opencode": Preset("OpenCode", ("run", "--format", "json"), "--session"),
    "gemini": Preset(
        "Gemini CLI", ("-o", "stream-json"), "--resume", to_edit=("--approval-mode", "auto_edit")
    ),
}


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


def command_line(agent: AgentConfig, session: str | None = None) -> list[str]:
    if agent.preset is None:
        return [*agent.command, *agent.args]
    preset = PRESETS[agent.preset]
    resume = (preset.resume, session) if session else ()
    return [*(agent.command or (agent.preset,)), *preset.options, *agent.args, *resume, *preset.last]

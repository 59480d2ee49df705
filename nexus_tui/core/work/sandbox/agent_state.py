"""What each agent must be able to write, to keep its conversations and its login, and what it must not."""

from pathlib import Path

from nexus_tui.core.base.config.settings import AgentConfig, real_folder
from nexus_tui.core.base.disk.writes import make_folder, write_atomic

SHELL_SNAPSHOTS = "shell-snapshots"
"""Unless Claude Code can write here, it runs commands in a login shell, which resets PATH. Sessions outside the
sandbox run what they find here, so the sandbox gets an empty folder of its own in this place."""
# These would later act outside the sandbox. Only what exists can be made read-only, so they are first made empty.
_SETTINGS = {
    "claude": (
        "settings.json",
        "CLAUDE.md",
        "agents/",
        "commands/",
        "hooks/",
        "plugins/",
        "rules/",
        "skills/",
        f"{SHELL_SNAPSHOTS}/",
    ),
    "codex": ("config.toml", "hooks.json", "AGENTS.md", "rules/"),
    "gemini": ("settings.json", "trustedFolders.json", "GEMINI.md", "commands/", "extensions/", "policies/"),
}
_SETTINGS_IF_THERE = (
    *(".env", "*.config.toml", "*.md", "*.sh", "*.py", "*.js", "trusted_hooks.json"),
    *("agents", "bin", "hooks", "packages", "plugins", "prompts", "skills"),
)
# Claude Code runs without its other files, so there all the rest is read-only.
_CLAUDE_STATE = ("projects", ".credentials.json", "session-env", "tasks")


def state_of(agent: AgentConfig) -> tuple[list[Path], list[Path]]:
    """The folders that it may write, and the entries in them that stay read-only."""

    def named(variable: str, usual: str) -> Path:
        return real_folder(agent.variable(variable) or f"~/{usual}")

    match agent.preset:
        case "claude":
            folder = named("CLAUDE_CONFIG_DIR", ".claude")
        case "codex":
            folder = named("CODEX_HOME", ".codex")
        case "gemini":
            folder = real_folder(str(named("GEMINI_CLI_HOME", "") / ".gemini"))
        case "opencode":
            # It does not start unless this file exists or can be made.
            _make(named("XDG_CONFIG_HOME", ".config") / "opencode", ".gitignore")
            usual = {"DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache"}
            return [named(f"XDG_{name}_HOME", path) / "opencode" for name, path in usual.items()], []
        case _:
            return [], []
    for name in _SETTINGS[agent.preset]:
        _make(folder, name)
    if agent.preset == "claude":
        settings = {
            each for each in folder.iterdir() if each.name not in _CLAUDE_STATE and each.suffix != ".lock"
        }
    else:
        patterns = (*_SETTINGS[agent.preset], *_SETTINGS_IF_THERE)
        settings = {each for pattern in patterns for each in folder.glob(pattern.rstrip("/"))}
    # What a link leads to lies elsewhere, and is read-only already.
    return [folder], sorted(each for each in settings if not each.is_symlink())


def _make(folder: Path, name: str) -> None:
    make_folder(folder, 0o700)
    if (path := folder / name).exists() or path.is_symlink():
        return
    if name.endswith("/"):
        make_folder(path)
    else:
        write_atomic(path, b"{}\n" if name.endswith(".json") else b"")

"""Every setting of `config.toml`. One line declares its name, type, default and rule."""

import os
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Literal, NamedTuple

from nexus_tui.core.base import git
from nexus_tui.core.base.config.rules import (
    AMOUNT,
    BEGINNINGS,
    COMMAND,
    FLAG,
    FOLDERS,
    NAME,
    PATTERNS,
    VARIABLE,
    VARIABLE_NAMES,
    VARIABLES,
    WORDS,
    like,
    one_of,
    setting,
    whole_from,
)
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.values import immutable

PresetName = Literal["claude", "codex", "opencode", "gemini"]
AgentKind = Literal[PresetName, "acp"]
Provider = Literal["openai", "anthropic", "agent"]
Isolation = Literal["worktree", "none"]
Deliver = Literal["here", "branch", "pr"]
Theme = Literal["auto", "dark", "light"]
Gather = Literal["all", "worktrees", "none"]
Alert = Literal["bell", "osc9", "osc777", "off"]

SECTIONS = {
    "overview": "Every setting in force, and where it came from.",
    "dashboard": "How the dashboard looks.",
    "agents": "The programs that do the work. With none, starting a run offers those on PATH.",
    "judge": "The model that checks results. With none, you are the judge.",
    "runs": "Where agents work, how many at once, and for how long.",
    "workspaces": "Each project's own check and setup commands.",
    "notify": "A command that is told what needs you, even with no dashboard open.",
    "keys": "The keys that you have changed.",
}
MISNAMED_WORKSPACE = "settings:workspace"
"""The target of a finding about a `[workspaces]` table whose name is no full path."""

_ADDRESS = like(r"https?://\S+", "an address that starts with http:// or https://", private=True)
_SUBJECT = like(
    r"(?=.*\{title\})(?:[^{}\n]|\{(?:title|ref|branch)\})+",
    "one line with {title}, and perhaps {ref} or {branch}",
)
_MAKERS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


@immutable
class AgentConfig:
    preset: AgentKind | None = setting(None, one_of(AgentKind))
    live: bool = setting(False, FLAG)
    command: tuple[str, ...] = setting((), COMMAND)
    args: tuple[str, ...] = setting((), WORDS)
    may_edit: bool = setting(False, FLAG)
    may_run: tuple[str, ...] = setting((), BEGINNINGS)
    timeout_minutes: float | None = setting(None, AMOUNT)
    env: Mapping[str, str] | None = setting(None, VARIABLES)
    unset_env: tuple[str, ...] = setting((), VARIABLE_NAMES)
    fallback: str | None = setting(None, NAME)

    def variable(self, name: str) -> str:
        """Its value in the agent's environment. Empty if it has none."""
        return (self.env or {}).get(name, "" if name in self.unset_env else os.environ.get(name, ""))


@immutable
class JudgeConfig:
    provider: Provider = setting("openai", one_of(Provider))
    model: str = setting("", NAME)
    agent: str | None = setting(None, NAME)
    base_url: str | None = setting(None, _ADDRESS)
    api_key_env: str | None = setting(None, VARIABLE)
    timeout_seconds: float = setting(120, AMOUNT)
    retries: int = setting(2, whole_from(0))
    max_tokens: int = setting(900, whole_from(1))
    response_chars: int = setting(12_000, whole_from(1))
    transcript_chars: int = setting(24_000, whole_from(1))
    diff_chars: int = setting(24_000, whole_from(1))

    @property
    def address_variable(self) -> str:
        """The variable by which the provider's own programs are sent to another server."""
        return f"{self.provider.upper()}_BASE_URL"

    @property
    def address(self) -> str:
        """Where the question and the key are sent. Empty for the provider `agent`."""
        if self.provider == "agent":
            return ""
        return self.base_url or os.environ.get(self.address_variable) or _MAKERS[self.provider]

    @property
    def key_variable(self) -> str:
        return self.api_key_env or f"{self.provider.upper()}_API_KEY"

    @property
    def key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()


@immutable
class RunsConfig:
    at_once: int = setting(1, whole_from(1))
    timeout_minutes: float = setting(60, AMOUNT)
    external_timeout_minutes: float = setting(24 * 60, AMOUNT)
    isolation: Isolation | None = setting(None, one_of(Isolation))
    checks_at_once: int | None = setting(None, whole_from(1))
    worktrees: int = setting(8, whole_from(1))
    sandbox: bool = setting(False, FLAG)


@immutable
class WorkspaceConfig:
    check: tuple[str, ...] = setting((), COMMAND)
    check_timeout_minutes: float = setting(15, AMOUNT)
    setup: tuple[str, ...] = setting((), COMMAND)
    setup_timeout_minutes: float = setting(15, AMOUNT)
    protected: tuple[str, ...] = setting((), PATTERNS)
    writable: tuple[str, ...] = setting((), FOLDERS)
    teardown: tuple[str, ...] = setting((), COMMAND)
    commit_hooks: bool = setting(True, FLAG)
    deliver: Deliver | None = setting(None, one_of(Deliver))
    commit_subject: str | None = setting(None, _SUBJECT)
    mistaken: bool = False
    """Its table has a mistake, so a check may be missing that the user relies on."""


@immutable
class NotifyConfig:
    command: tuple[str, ...] = setting((), COMMAND)


class Remapping(NamedTuple):
    command: str
    keys: tuple[str, ...]
    line: int | None


@immutable
class Config:
    """The whole file. The settings declared here are those of `[dashboard]`."""

    theme: Theme = setting("auto", one_of(Theme))
    ascii: bool = setting(False, FLAG)
    quiet_minutes: float = setting(30, AMOUNT)
    stale_days: float = setting(30, AMOUNT)
    gather: Gather = setting("all", one_of(Gather))
    notify: Alert = setting("bell", one_of(Alert))
    title: bool = setting(True, FLAG)
    keys: tuple[Remapping, ...] = ()
    agents: Mapping[str, AgentConfig] = field(default_factory=dict)
    judge: JudgeConfig | None = None
    runs: RunsConfig = field(default_factory=RunsConfig)
    notifier: NotifyConfig = field(default_factory=NotifyConfig)
    workspaces: Mapping[str, WorkspaceConfig] = field(default_factory=dict)
    findings: tuple[Diagnostic, ...] = ()
    lines: Mapping[tuple[str, ...], int | None] = field(default_factory=dict, compare=False)
    """The line of each setting that the file gives."""

    @property
    def unreadable(self) -> bool:
        """The file exists, but none of it could be read."""
        return any(finding.code != "config_invalid" for finding in self.findings)

    @property
    def worktrees_at_once(self) -> int:
        """Agents that each have a worktree cannot disturb one another, so by default three work at once."""
        return self.runs.at_once if ("runs", "at_once") in self.lines else 3

    def fallbacks(self, agent: str) -> tuple[str, ...]:
        """Its fallback, that agent's fallback, and so on."""
        chain = [agent]
        while (own := self.agents.get(chain[-1])) and own.fallback in self.agents.keys() - chain:
            chain.append(str(own.fallback))
        return tuple(chain[1:])

    def mistake_in(self, section: str) -> str | None:
        """The first mistake that may have cost a setting of that section, with its line."""
        found = (
            each for each in self.findings if each.target in (f"settings:{section}", "settings:overview")
        )
        if (first := next(found, None)) is None:
            return None
        told = not first.line or f"line {first.line}" in first.message
        return first.message if told else f"{first.message} (line {first.line})"

    def table_of(self, root: Path) -> str:
        """The name under `[workspaces]` that holds its settings, or would."""
        own = self.for_workspace(root)
        return next((name for name, each in self.workspaces.items() if each is own), str(root))

    def for_workspace(self, root: Path) -> WorkspaceConfig:
        """Its own settings, else those of a worktree whose repository lists it."""
        named = {real_folder(name): each for name, each in self.workspaces.items()}
        own = (each for folder, each in named.items() if same_folder(folder, root))
        related = (
            each
            for folder, each in named.items()
            if any(same_folder(worktree, root) for worktree in git.worktrees(folder))
        )
        # A table whose name is wrong may have been meant for this workspace.
        in_doubt = self.unreadable or any(each.target == MISNAMED_WORKSPACE for each in self.findings)
        return named.get(root) or next(own, None) or next(related, WorkspaceConfig(mistaken=in_doubt))


def same_folder(one: Path, other: Path) -> bool:
    """On macOS, `~/code` and `~/Code` are usually one folder."""
    try:
        return one.samefile(other)
    except OSError:
        return False


def real_folder(name: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(name)))

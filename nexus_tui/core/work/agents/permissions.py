"""Tells each agent, in its own terms, what `may_edit` and `may_run` allow. The user's own rules still hold."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base.config.settings import AgentConfig, WorkspaceConfig
from nexus_tui.core.base.disk.jsonfile import Raw

_RUNNERS = ("pytest", "unittest", "test", "rspec", "jest", "vitest", "phpunit")
_PYTEST = ("pytest", "python -m pytest", "python3 -m pytest")
_COMMAND = re.compile(r"""(?:'[^']*'|"[^"]*"|[<>]&|[^;&|()\n])+""")
_CACHES = {"uv": ("UV_CACHE_DIR", "uv"), "go": ("GOCACHE", "go-build")}
"""These programs refuse to run if they cannot write their cache."""


def needed_for(*commands: Sequence[str]) -> list[str]:
    """The entries of `may_run` for these commands, and for a narrower run of the same tests."""
    found = []
    for words in filter(None, commands):
        is_script = len(words) == 3 and (*words[:2],) == ("sh", "-c")
        for part in map(str.strip, _COMMAND.findall(words[2]) if is_script else [shlex.join(words)]):
            plain = part.split()
            # Not the first word: `test` is the shell's own.
            runner = next((at for at, word in enumerate(plain) if at and word in _RUNNERS), None)
            found += [part] if runner is None else [" ".join(plain[: runner + 1])]
            if "pytest" in map(os.path.basename, plain):
                found += _PYTEST
    entries = list(dict.fromkeys(filter(None, found)))
    return [each for each in entries if not any(each.startswith(f"{other} ") for other in entries)]


def widened(agent: AgentConfig, workspace: WorkspaceConfig) -> dict[str, object]:
    """The settings with which it may also edit files, and run that workspace's check and setup."""
    commands = dict.fromkeys((*agent.may_run, *needed_for(workspace.check, workspace.setup)))
    return {"may_edit": True, "may_run": [*commands] or None}


def options(agent: AgentConfig) -> Iterator[str]:
    given = {word.partition("=")[0] for word in agent.args}
    if agent.preset == "claude":
        if agent.may_edit and given.isdisjoint(("--permission-mode", "--dangerously-skip-permissions")):
            yield from ("--permission-mode", "acceptEdits")
        yield from (f"--allowedTools=Bash({each} *)" for each in agent.may_run)
    elif agent.preset == "gemini":
        if agent.may_edit and given.isdisjoint(("--approval-mode", "--yolo", "-y")):
            yield from ("--approval-mode", "auto_edit")
        # A comma would end the rule. In the mode `yolo`, a list would only take commands away.
        if "yolo" not in " ".join(agent.args) and "-y" not in given:
            yield from (
                f"--allowed-tools=run_shell_command({each})" for each in agent.may_run if "," not in each
            )
    elif agent.preset == "codex":
        # A login shell may reset PATH, and so lose the check's programs and the checkout's own.
        yield from ("-c", "allow_login_shell=false")
        yield from (f"--add-dir={folder}" for folder in _caches(agent) if os.path.isdir(folder))


def environment(agent: AgentConfig) -> dict[str, str]:
    if agent.preset != "opencode" or (agent.live and not (agent.may_edit or agent.may_run)):
        return {}
    settings = opencode_settings(agent)
    rules: Raw = {"bash": {f"{each} *": "allow" for each in agent.may_run}}
    if agent.may_edit:
        rules["edit"] = "allow"
    # An agent's own rules come after the user's general ones, and take none of them away.
    if agent.may_edit or agent.may_run:
        _put(settings, ("agent", "build", "permission"), rules)
    # It would otherwise end its turn at the first call that nobody was there to allow.
    if not agent.live:
        _put(settings, ("experimental",), {"continue_loop_on_deny": True})
    return {"OPENCODE_CONFIG_CONTENT": json.dumps(settings)}


def opencode_settings(agent: AgentConfig) -> Raw:
    """Those that the user gives it in its environment. Ours are added to them."""
    settings: Raw = {}
    with suppress(ValueError, TypeError):
        settings |= json.loads(agent.variable("OPENCODE_CONFIG_CONTENT"))
    return settings


def _put(settings: Raw, path: tuple[str, ...], values: Raw) -> None:
    for name in path:
        if not isinstance(settings.setdefault(name, {}), dict):
            return
        settings = settings[name]
    settings |= values | settings


def _caches(agent: AgentConfig) -> Iterator[Path]:
    usual = Path(agent.variable("XDG_CACHE_HOME") or Path.home() / ".cache")
    for program, (variable, name) in _CACHES.items():
        if any(each.partition(" ")[0] == program for each in agent.may_run):
            yield Path(agent.variable(variable) or usual / name)

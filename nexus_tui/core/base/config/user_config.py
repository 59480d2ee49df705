"""Reads the user's `config.toml`. A mistake costs that one setting and becomes a finding."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from nexus_tui.core.base.config.rules import KEYS, rules_of
from nexus_tui.core.base.config.settings import (
    MISNAMED_WORKSPACE,
    SECTIONS,
    AgentConfig,
    Config,
    JudgeConfig,
    NotifyConfig,
    Remapping,
    RunsConfig,
    WorkspaceConfig,
)
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk.cache import StatCache
from nexus_tui.core.base.disk.files import read_document, stamp
from nexus_tui.core.base.errors import BadFile


class ConfigFile:
    """The current settings: the file is read again whenever it has changed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._cache: StatCache[Config] = StatCache()

    def __call__(self) -> Config:
        return self._cache.get(self.path, [stamp(self.path)], lambda: read_config(self.path))


def read_config(path: Path) -> Config:
    try:
        text = read_document(path) or ""
        return _Reading(path, text).config(parse_toml(path, text) if text else {})
    except BadFile as error:
        return Config(findings=(error.diagnostic("config", "settings:overview", severity="warning"),))


class _Reading:
    def __init__(self, path: Path, text: str) -> None:
        self._path, self._text = path, text
        self._findings: list[Diagnostic] = []
        self._lines: dict[tuple[str, ...], int | None] = {}

    def config(self, document: dict[str, Any]) -> Config:
        known = [name for name in SECTIONS if name != "overview"]
        for name in document:
            if name not in known:
                tables = ", ".join(f"[{each}]" for each in known)
                self._reject((name,), f"{name} is not a table of settings", f"Put settings under {tables}.")
        return Config(
            **self._settings(document, ("dashboard",), Config),
            agents=self._agents(self._table(document, ("agents",))),
            judge=self._judge(document) if "judge" in document else None,
            runs=self._runs(document),
            notifier=NotifyConfig(**self._settings(document, ("notify",), NotifyConfig)),
            workspaces=self._workspaces(self._table(document, ("workspaces",))),
            keys=tuple(self._keys(self._table(document, ("keys",)))),
            findings=tuple(sorted(self._findings, key=lambda each: each.line or 0)),
            lines=self._lines,
        )

    def _agents(self, tables: dict[str, Any]) -> dict[str, AgentConfig]:
        agents = {}
        for name in tables:
            before = len(self._findings)
            agent = AgentConfig(**self._settings(tables, ("agents", name), AgentConfig))
            if len(self._findings) > before:
                continue  # The setting that is lost may be the one that restrains it.
            if (
                agent.command[:2] == ("sh", "-c")
                and isinstance(tables[name]["command"], str)
                and (agent.preset or agent.args)
            ):
                # The words that are added to a command must reach the program, not the shell.
                agent = replace(agent, command=("sh", "-c", f'{tables[name]["command"].strip()} "$@"', "sh"))
            if agent.preset == "acp" and not agent.command:
                self._reject(
                    ("agents", name), f"the agent {name} has no command", 'The preset "acp" needs one.'
                )
            elif agent.preset or agent.command:
                agents[name] = agent
            else:
                self._reject(("agents", name), f"the agent {name} has no preset or command", "Give it one.")
        for name, agent in agents.items():
            if agent.fallback and (agent.fallback == name or agent.fallback not in tables):
                problem = f"the fallback of {name} is no other agent: {agent.fallback}"
                self._reject(("agents", name, "fallback"), problem, "Name another table under [agents].")
        return agents

    def _runs(self, document: dict[str, Any]) -> RunsConfig:
        runs = RunsConfig(**self._settings(document, ("runs",), RunsConfig))
        # A sandbox around the user's own folder would not protect that folder.
        return replace(runs, isolation=runs.isolation or "worktree") if runs.sandbox else runs

    def _judge(self, document: dict[str, Any]) -> JudgeConfig | None:
        before = len(self._findings)
        judge = JudgeConfig(**self._settings(document, ("judge",), JudgeConfig))
        if judge.provider != "agent" and not judge.model and len(self._findings) == before:
            self._reject(("judge",), "the judge has no model", 'Add model = "…".')
        # With a default in place of a misspelt address, the work would go to a service that nobody chose.
        return judge if len(self._findings) == before else None

    def _workspaces(self, tables: dict[str, Any]) -> dict[str, WorkspaceConfig]:
        found = {}
        for name in tables:
            if "\0" not in name and os.path.isabs(os.path.expanduser(name)):
                before = len(self._findings)
                settings = self._settings(tables, ("workspaces", name), WorkspaceConfig)
                found[name] = WorkspaceConfig(**settings, mistaken=len(self._findings) > before)
            else:
                self._reject(
                    ("workspaces", name),
                    f"{name} is not a full path",
                    "Start it with / or ~/.",
                    MISNAMED_WORKSPACE,
                )
        return found

    def _keys(self, table: dict[str, Any], *within: str) -> Iterator[Remapping]:
        """To TOML, a command such as `issue.decide` is a table with one key, unless it is in quotes."""
        for name, value in table.items():
            at = ("keys", *within, name)
            if isinstance(value, dict) and not within:
                yield from self._keys(value, name)
            elif KEYS.accepts(value):
                yield Remapping(
                    ".".join(at[1:]), tuple(value) if isinstance(value, list) else (value,), self._line(at)
                )
            else:
                self._reject(
                    at, f"{'.'.join(at[1:])} cannot be {repr(value)[:80]}", f"Set it to {KEYS.wanted}."
                )

    def _table(self, parent: dict[str, Any], at: tuple[str, ...]) -> dict[str, Any]:
        if isinstance(table := parent.get(at[-1], {}), dict):
            return table
        self._reject(at, f"{at[-1]} is not a table of settings", f"Write it as [{'.'.join(at)}].")
        return {}

    def _settings(self, parent: dict[str, Any], at: tuple[str, ...], table: type) -> dict[str, Any]:
        rules, settings = rules_of(table), {}
        for key, value in self._table(parent, at).items():
            if key not in rules:
                self._reject((*at, key), f"there is no setting {key}", f"Use one of {', '.join(rules)}.")
            elif (read := rules[key].read(value)) is None:
                shown = "that" if rules[key].private else repr(value)[:80]
                self._reject((*at, key), f"{key} cannot be {shown}", f"Set it to {rules[key].wanted}.")
            else:
                settings[key] = read
                self._lines[*at, key] = self._line((*at, key))
        return settings

    def _reject(self, at: tuple[str, ...], problem: str, fix: str, target: str = "") -> None:
        message, line = f"{self._path.name}: {problem}", self._line(at)
        self._findings.append(
            Diagnostic(
                "warning", "config_invalid", message, target or f"settings:{at[0]}", fix, self._path, line
            )
        )

    def _line(self, at: tuple[str, ...]) -> int | None:
        """`tomllib` keeps no positions, so each name of the path is sought after the one before."""
        place = None
        for name in at:
            pattern = rf"""^[^#\n]*?(?<![\w-])(["']?{re.escape(name)}["']?[ \t]*[.=\]])"""
            start = self._text.rfind("\n", 0, place or 0) + 1
            if found := re.compile(pattern, re.MULTILINE).search(self._text, start):
                place = found.start(1)
        return None if place is None else self._text.count("\n", 0, place) + 1


def parse_toml(path: Path, text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        found = re.search(r"at line (\d+)", str(error))
        line = int(found[1]) if found else text.rstrip().count("\n") + 1
        raise BadFile(path, "damaged", f"is not valid TOML: {error}", line) from error

"""The settings that apply now and where each came from, with every secret hidden."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from nexus_tui.core.base.config.rules import KEYS, rules_of
from nexus_tui.core.base.config.settings import Config, JudgeConfig

_SECRET = re.compile(r"key|token|secret|passw|bearer|auth", re.IGNORECASE)
_IN_ADDRESS = re.compile(r"(?<=//)[^/@\s]+(?=@)|(?<=\?)\S+|\bsk-\S{8,}")
_HIDDEN = "***"


class Setting(NamedTuple):
    path: tuple[str, ...]
    value: str
    source: str
    line: int | None
    wanted: str


def effective_settings(config: Config) -> Iterator[Setting]:
    def table(values: Any, *at: str) -> Iterator[Setting]:
        for name, rule in rules_of(values).items():
            value, path = getattr(values, name), (*at, name)
            if value not in (None, ()):
                source = "config.toml" if path in config.lines else "default"
                yield Setting(path, _shown(value), source, config.lines.get(path), rule.wanted)

    yield from table(config, "dashboard")
    for name, agent in config.agents.items():
        yield from table(agent, "agents", name)
    if judge := config.judge:
        yield from table(judge, "judge")
        yield from _destination(judge) if judge.address else ()
    yield from table(config.runs, "runs")
    yield from table(config.notifier, "notify")
    for name, workspace in config.workspaces.items():
        yield from table(workspace, "workspaces", name)
    for each in config.keys:
        yield Setting(("keys", each.command), " ".join(each.keys), "config.toml", each.line, KEYS.wanted)


def _destination(judge: JudgeConfig) -> Iterator[Setting]:
    """Where the judge's questions really go, and which key goes with them."""
    address = _shown(judge.address)
    if not judge.base_url:
        source = f"${judge.address_variable}" if os.environ.get(judge.address_variable) else "default"
        yield Setting(("judge", "base_url"), address, source, None, rules_of(judge)["base_url"].wanted)
    key = f"set, and hidden; sent to {address}" if judge.key else "not set"
    yield Setting(
        ("judge", "key"), key, f"${judge.key_variable}", None, "kept in the variable that api_key_env names"
    )


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        value = tuple(f"{name}={each}" for name, each in value.items())
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, tuple):
        return _IN_ADDRESS.sub(_HIDDEN, str(value))
    words = []
    for before, word in zip(("", *value), value, strict=False):
        name, joint, _ = re.split(r"([=:]|$)", word, maxsplit=1)
        if before.startswith("-") and "=" not in before and _SECRET.search(before):
            words.append(_HIDDEN)
        else:
            words.append(
                name + joint + _HIDDEN if joint and _SECRET.search(name) else shlex.quote(_shown(word))
            )
    return " ".join(words)

"""The keys of every command, after the user's own choices under `[keys]`."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from nexus_tui.core.base.config.settings import Config, Remapping
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.spelling import did_you_mean
from nexus_tui.tui.commands.command import Command
from nexus_tui.tui.commands.in_viewer import IN_VIEWER, OWN
from nexus_tui.tui.commands.rules import may_coincide
from nexus_tui.tui.commands.table import COMMANDS
from nexus_tui.tui.present.keys import Keys

REMAPPABLE = COMMANDS | OWN


def keys_for(config: Config, file: Path) -> Keys:
    return _keys(config.keys, file)


@lru_cache(maxsize=2)
def _keys(chosen: tuple[Remapping, ...], file: Path) -> Keys:
    problems = {each: problem for each in chosen if (problem := next(_problems(each, chosen), None))}
    kept = {each.command: each.keys for each in chosen if each not in problems}
    keys = {each.id: kept.get(each.id) or _usual_keys(each, kept) for each in REMAPPABLE.values()}
    findings = tuple(
        Diagnostic(
            "warning", "config_invalid", f"{file.name}: {problem}", "settings:keys", fix, file, each.line
        )
        for each, (problem, fix) in problems.items()
    )
    return Keys(keys, findings)


def _usual_keys(command: Command[Any], chosen: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    """Without those that the user has given to another command. A key that both always had stays shared."""
    rivals = (REMAPPABLE[name] for name in chosen if _compete(REMAPPABLE[name], command))
    taken = {key for rival in rivals for key in chosen[rival.id] if key not in rival.keys}
    return tuple(key for key in command.keys if key not in taken)


def _problems(line: Remapping, chosen: tuple[Remapping, ...]) -> Iterator[tuple[str, str]]:
    if (own := REMAPPABLE.get(line.command)) is None:
        fix = did_you_mean(line.command, REMAPPABLE) or "The key reference lists them."
        yield f"there is no command {line.command}", fix
        return
    for each in chosen:
        other, both = REMAPPABLE.get(each.command), set(each.keys) & set(line.keys)
        # Commands that share one of their usual keys were designed to share it.
        if other and both and not set(own.keys) & set(other.keys) and _compete(own, other):
            yield f"{min(both)} is the key of both {own.id} and {other.id}", "Give one of them another key."


def _compete(one: Command[Any], other: Command[Any]) -> bool:
    if one.group == other.group or (one in IN_VIEWER and other in IN_VIEWER):
        return True
    return any(may_coincide(first, second) for first, second in product(one.rules, other.rules))

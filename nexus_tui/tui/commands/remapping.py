"""The keys of every command, after the user's own choices under `[keys]`."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from nexus_tui.core.base.config.settings import Config, Remapping
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.tui.commands.command import Command
from nexus_tui.tui.commands.released import FIRST_COMMANDS
from nexus_tui.tui.commands.rules import may_coincide
from nexus_tui.tui.commands.table import COMMANDS
from nexus_tui.tui.present.keys import Keys


def keys_for(config: Config, file: Path) -> Keys:
    return _keys(config.keys, file)


@lru_cache(maxsize=2)
def _keys(chosen: tuple[Remapping, ...], file: Path) -> Keys:
    problems: dict[Remapping, tuple[str, str]] = {}
    # A line that is dropped brings its usual keys back, and those may clash with another line.
    while True:
        kept = [each for each in chosen if each not in problems]
        keys = {each.id: _usual_keys(each, kept) for each in COMMANDS.values()}
        keys |= {each.command: each.keys for each in kept if each.command in COMMANDS}
        found = {each: problem for each in kept if (problem := next(_problems(each, keys), None))}
        if not found:
            break
        problems |= found
    findings = tuple(
        Diagnostic(
            "warning", "config_invalid", f"{file.name}: {problem}", "settings:keys", fix, file, each.line
        )
        for each, (problem, fix) in problems.items()
    )
    return Keys(keys, findings)


def _usual_keys(command: Command[Any], chosen: list[Remapping]) -> tuple[str, ...]:
    """Without those that a newer command must leave to the user's own choice for an older one."""
    if command.id in FIRST_COMMANDS:
        return command.keys
    older = (each for each in chosen if each.command in FIRST_COMMANDS)
    taken = {key for each in older if _compete(COMMANDS[each.command], command) for key in each.keys}
    return tuple(key for key in command.keys if key not in taken)


def _problems(chosen: Remapping, keys: Mapping[str, tuple[str, ...]]) -> Iterator[tuple[str, str]]:
    if chosen.command not in COMMANDS:
        close = get_close_matches(chosen.command, COMMANDS, 1)
        yield (
            f"there is no command {chosen.command}",
            f"Did you mean {close[0]}?" if close else "The key reference lists them.",
        )
        return
    own = COMMANDS[chosen.command]
    for other in COMMANDS.values():
        if (both := set(keys[other.id]) & set(chosen.keys)) and _compete(own, other):
            yield f"{min(both)} is the key of both {own.id} and {other.id}", "Give one of them another key."


def _compete(one: Command[Any], other: Command[Any]) -> bool:
    # Commands that share one of their usual keys were designed to share it.
    if set(one.keys) & set(other.keys):
        return False
    pairs = product(one.rules, other.rules)
    return one.group == other.group or any(may_coincide(first, second) for first, second in pairs)

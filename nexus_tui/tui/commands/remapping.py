"""The commands with the keys that the user gave them under `[keys]`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from nexus_tui.core.base.config.settings import Config, Remapping
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.tui.commands.table import COMMANDS, GLOBAL, Command

_ON_ANY_ROW = {*GLOBAL, "work.first", "work.create", "cycle.close", "plan.start", "seen"}
_ONE_ROW = (
    {"Run", "Task", "Durable task"},
    {"Run", "Change"},
    {"Project", "Milestone"},
    {"Project", "Note"},
    {"Project", "Automation"},
    {"Project", "Panel"},
)


class Keys:
    def __init__(self, chosen: tuple[Remapping, ...], file: Path) -> None:
        problems: dict[Remapping, tuple[str, str]] = {}
        # A line that is dropped brings its usual keys back, and those may clash with another line.
        while True:
            kept = [each for each in chosen if each not in problems]
            self.commands = _remapped(kept)
            found = {
                each: problem for each in kept if (problem := next(_problems(each, self.commands), None))
            }
            if not found:
                break
            problems |= found
        self.findings = [
            Diagnostic(
                "warning", "config_invalid", f"{file.name}: {problem}", "settings:keys", fix, file, each.line
            )
            for each, (problem, fix) in problems.items()
        ]

    def name(self, command: str) -> str:
        """For a hint in a sentence."""
        return self.commands[command].key_names[0]


def _remapped(chosen: Iterable[Remapping]) -> dict[str, Command]:
    known = (each for each in chosen if each.command in COMMANDS)
    return COMMANDS | {each.command: replace(COMMANDS[each.command], keys=each.keys) for each in known}


def _problems(chosen: Remapping, commands: dict[str, Command]) -> Iterator[tuple[str, str]]:
    if chosen.command not in COMMANDS:
        close = get_close_matches(chosen.command, COMMANDS, 1)
        yield (
            f"there is no command {chosen.command}",
            f"Did you mean {close[0]}?" if close else "The key reference lists them.",
        )
        return
    own = COMMANDS[chosen.command]
    for other in commands.values():
        # Commands that share a key from the start are never offered at once.
        apart = set(COMMANDS[other.id].keys) & set(own.keys)
        if (
            other.id != own.id
            and _together(own, other)
            and not apart
            and (both := set(other.keys) & set(chosen.keys))
        ):
            yield f"{min(both)} is the key of both {own.id} and {other.id}", "Give one of them another key."


def _together(one: Command, other: Command) -> bool:
    groups = {one.where, other.where}
    return (
        bool({one.id, other.id} & _ON_ANY_ROW) or len(groups) == 1 or any(groups <= each for each in _ONE_ROW)
    )


def keys_for(config: Config, file: Path) -> Keys:
    return _keys(config.keys, file)


_keys = lru_cache(maxsize=2)(Keys)

"""The commands with the keys that the user gave them under `[keys]`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from nexus_tui.core.base.config import Config, Remapping
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.tui.keymap import COMMANDS, GLOBAL, Command


class Keys:
    def __init__(self, chosen: tuple[Remapping, ...], file: Path) -> None:
        wanted = _remapped(chosen)
        problems = {each: problem for each in chosen if (problem := next(_problems(each, wanted), None))}
        self.commands = _remapped(each for each in chosen if each not in problems)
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
        together = other.where == own.where or other.id in GLOBAL or own.id in GLOBAL
        # Commands that share a key from the start are never offered at once.
        apart = set(COMMANDS[other.id].keys) & set(own.keys)
        if other.id != own.id and together and not apart and (both := set(other.keys) & set(chosen.keys)):
            yield f"{min(both)} is the key of both {own.id} and {other.id}", "Give one of them another key."


def keys_for(config: Config, file: Path) -> Keys:
    return _keys(config.keys, file)


_keys = lru_cache(maxsize=2)(Keys)

"""Finds what crashed or older programs left lying in `.nexus/`."""

import os
from collections.abc import Iterator
from pathlib import Path

from nexus_tui.core.base import files, locks, writes
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.nexus.paths import Paths

_TARGET = "nexus.state"


def find_leftovers(paths: Paths) -> Iterator[Diagnostic]:
    for entry in (*files.entries(paths.folder), *files.entries(paths.state), *files.walk(paths.artifacts)):
        if files.is_folder(entry):
            if (folder := Path(entry.path)).parent == paths.state and folder != paths.artifacts:
                yield from _session(folder)
        elif writes.TEMPORARY.fullmatch(entry.name):
            if locks.is_stale(path := Path(entry.path)):
                message = f"{entry.name} was left by a write that never finished"
                yield Diagnostic("warning", "temporary_file", message, _TARGET, "Delete the file.", path)
        elif entry.name.endswith(".json.lock"):
            path = Path(entry.path)
            if path.parent in (paths.folder, paths.state) and locks.is_stale(path):
                message = f"{entry.name} is over {locks.STALE_SECONDS:g} s old, so its owner has stopped"
                fix = "Delete the lock, or leave it: the next write breaks it."
                yield Diagnostic("warning", "stale_lock", message, _TARGET, fix, path)


def _session(folder: Path) -> Iterator[Diagnostic]:
    if names := [name for name in ("plan.json", "tasks.json") if os.path.lexists(folder / name)]:
        message = f"state/{folder.name}/ holds {' and '.join(names)} left over from Nexus 0.13–0.17"
        fix = "Move the files up into state/ to carry on with them, or delete the folder."
        yield Diagnostic("info", "session_leftover", message, _TARGET, fix, folder / names[0])

"""Finds what crashed or older programs left lying in `.nexus/`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from nexus_tui.core.base.diagnostics import RUN_FIX, Diagnostic
from nexus_tui.core.base.disk import files, locks, writes
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.nexus.paths import Paths

_TARGET = "nexus.state"
_ANYONES_TEMPORARY = re.compile(r".+\.json\.(tmp([.-].*)?|.+\.tmp)")


def find_leftovers(paths: Paths) -> Iterator[Diagnostic]:
    try:
        for path in (paths.history, paths.plan, paths.tasks):
            writes.confine(paths.root, path)
    except InvalidInput:
        message = ".nexus/ leads outside the project through a link, so it cannot be changed from here"
        fix = "Use --root on its real place."
        yield Diagnostic("warning", "nexus_outside_root", message, _TARGET, fix, paths.folder)
    for entry in (*files.entries(paths.folder), *files.entries(paths.state)):
        path = Path(entry.path)
        if files.is_folder(entry):
            if path.parent == paths.state and path != paths.artifacts:
                yield from _session(path)
        elif _ANYONES_TEMPORARY.fullmatch(entry.name) or writes.TEMPORARY.fullmatch(entry.name):
            yield from _abandoned(path, "temporary_file", "was left by a write that never finished")
        elif entry.name.endswith(".json.lock"):
            yield from _abandoned(
                path, "stale_lock", f"is over {locks.STALE_SECONDS:g} s old; its owner has stopped"
            )
    # An artifact may have any name, so only our own pattern counts there.
    for entry in files.walk(paths.artifacts):
        if writes.TEMPORARY.fullmatch(entry.name):
            yield from _abandoned(
                Path(entry.path), "temporary_file", "was left by a write that never finished"
            )


def _abandoned(path: Path, code: str, what: str) -> Iterator[Diagnostic]:
    if locks.is_stale(path):
        yield Diagnostic(
            "warning", code, f"{path.name} {what}", _TARGET, f"Delete it: {RUN_FIX}.", path, mendable=True
        )


def _session(folder: Path) -> Iterator[Diagnostic]:
    if names := [name for name in ("plan.json", "tasks.json") if os.path.lexists(folder / name)]:
        message = f"state/{folder.name}/ holds {' and '.join(names)} left over from Nexus 0.13–0.17"
        fix = "Move the files up into state/ to carry on with them, or delete the folder."
        yield Diagnostic("info", "session_leftover", message, _TARGET, fix, folder / names[0])

"""Holds a task whose agent, by its own account, has written a file outside its folder."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.config.settings import real_folder
from nexus_tui.core.base.text import some_of
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results, runs

# An agent keeps its plans and its memory there.
_AGENTS_OWN = ("~/.claude/plans", "~/.claude/projects", "~/.gemini/tmp", "~/.codex/memories")


def hold_if_outside(tx: Transaction, run: Run, folder: Path, written: Iterable[str]) -> None:
    """The hold is never lifted, because discarding the result would not take those writes back."""
    writable = tx.config.for_workspace(Path(run.workspace)).writable
    allowed = [*map(real_folder, (str(git.top_level(folder) or folder), *writable, *_AGENTS_OWN))]
    users = [*map(real_folder, (run.workspace, "~", str(tx.home.data)))]
    paths = (
        real_folder(os.path.join(folder, os.path.expanduser(each))) for each in written if "\0" not in each
    )
    outside = [
        str(path)
        for path in paths
        if not (any(map(path.is_relative_to, allowed)) or _is_scratch(path, users))
    ]
    if not outside:
        return
    reason = f"Its agent wrote outside its folder: {some_of(dict.fromkeys(outside))}"
    runs.record(tx, run, "wrote.outside", reason)
    if result := results.unfinished(tx, run.task_id):
        results.hold(tx, result.id, f"outside {outside[0]}", reason)
    elif (task := tx.get(Task, run.task_id)).phase == "active":
        tx.revise(task, phase="review")


def _is_scratch(path: Path, users: list[Path]) -> bool:
    """It is a temporary file, in no folder that also holds something of the user's."""
    for temporary in map(real_folder, ("/tmp", "/var/tmp", "/dev", tempfile.gettempdir())):
        if temporary in path.parents:
            top = temporary / path.relative_to(temporary).parts[0]
            return not any(each.is_relative_to(top) for each in users)
    return False

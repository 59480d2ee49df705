"""A linked task whose change has been archived: where its boxes are now, and whether anything is left to decide."""

import time
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from nexus_tui.core.base.errors import NotFound
from nexus_tui.core.sources.keys import Key
from nexus_tui.core.work.tasks.state import TaskState

if TYPE_CHECKING:
    from nexus_tui.core.openspec.changes import ChangeFolder
    from nexus_tui.core.openspec.service import Changes
    from nexus_tui.core.work.store.models import Task


def archived_as(name: str, archived_names: Iterable[str], task: "Task | None" = None) -> str | None:
    """An archive's name starts with its date. One that is older than the task was another change."""
    day_before = time.strftime("%Y-%m-%d", time.localtime(task.created_at / 1000 - 86400)) if task else ""
    return max(
        (each for each in archived_names if each == name or (each[11:] == name and each >= day_before)),
        default=None,
    )


def folder_now(changes: "Changes", name: str, task: "Task") -> "ChangeFolder":
    """The task's change, open or archived."""
    try:
        return changes.folder(name)
    except NotFound:
        if (found := archived_as(name, changes.library().archived_names, task)) is None:
            raise
        return changes.archived_folder(found)


def outlived(state: TaskState, open_names: Collection[str], archived_names: Collection[str]) -> bool:
    """A task still needs the user if its agent is at work, its code has not landed, or it did the archiving."""
    task, result = state.task, state.result
    key = Key.parse(task.origin.key) if task.origin else None
    if key is None or key.source != "change" or state.active_run or key.name in open_names:
        return False
    found, files = archived_as(key.name, archived_names, task), result.files if result else ()
    is_its_work = any(f"changes/archive/{found}/" in file.path for file in files)
    return found is not None and not is_its_work and not (result and result.unlanded and files)

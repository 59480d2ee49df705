"""What the Nexus and OpenSpec tools must know of work that is running or has not landed."""

from __future__ import annotations

import os

from nexus_tui.core.base.errors import Error
from nexus_tui.core.sources.keys import task_origin
from nexus_tui.core.work.tasks.unfinished import warning
from nexus_tui.core.workspace import Workspace

HELD_BACK = "Its code has not landed, so it stays in progress. The landing will complete it."


def awaits_landing(workspace: Workspace, nexus_task: int) -> bool:
    """Whether that Nexus task has a worktree whose code has not landed. Only the landing may then complete it."""
    if not os.path.exists(workspace.home.database):
        return False
    key = task_origin(workspace.tasks.get(nexus_task))
    try:
        states = workspace.work.unfinished()
    except Error:
        # Nexus's files are usable without work.db, and no run can land while that is unreadable.
        return False
    return any(
        each.task.origin and each.task.origin.key == key and each.result and each.result.unlanded
        for each in states
    )


def left_behind(workspace: Workspace, original: str) -> str | None:
    """A warning about the tasks that were made from `nexus` or from `change:NAME`, if any is unfinished."""
    if not os.path.exists(workspace.home.database):
        return None
    try:
        return warning(workspace.work.unfinished(), original)
    except Error as error:
        return f"It is not known whether any work is running or has not landed: {error}"

"""Tells when a linked task has outlived its change: once that is archived, nothing is left to decide."""

import time
from collections.abc import Collection

from nexus_tui.core.sources.keys import Key
from nexus_tui.core.work.tasks.state import TaskState


def outlived(state: TaskState, open_names: Collection[str], archived_names: Collection[str]) -> bool:
    """A task whose agent is at work, or whose code has not landed, still needs the user."""
    task, result = state.task, state.result
    key = Key.parse(task.origin.key) if task.origin else None
    if (
        key is None
        or key.source != "change"
        or state.active_run
        or (result and result.unlanded and result.files)
    ):
        return False
    name = key.name
    # An archive's name starts with its date. An older one of the same name was another change.
    day_before = time.strftime("%Y-%m-%d", time.localtime(task.created_at / 1000 - 86400))
    return name not in open_names and any(each[11:] == name and each >= day_before for each in archived_names)

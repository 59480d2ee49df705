"""Words for the work that closing a cycle, archiving a change or quitting would leave behind."""

from collections.abc import Iterable

from nexus_tui.core.base.text import count, some_of
from nexus_tui.core.work.tasks.state import TaskState


def warning(states: Iterable[TaskState], original: str = "") -> str | None:
    """None if nothing is running and everything has landed.

    With `original`, only the tasks that were made from it count: `nexus` for the cycle, or `change:NAME`.
    """
    chosen = [each for each in states if each.unfinished and _is_from(each, original)]
    running = [each.name for each in chosen if each.active_run]
    unlanded = [each.name for each in chosen if not each.active_run]
    sentences = [
        f"{count(len(names), one, several)}: {some_of(names)}."
        for names, one, several in (
            (running, "task is still running", "tasks are still running"),
            (unlanded, "task has work that has not landed", "tasks have work that has not landed"),
        )
        if names
    ]
    return " ".join(sentences) or None


def _is_from(state: TaskState, original: str) -> bool:
    return not original or state.name == original or state.name.startswith((f"{original}:", f"{original}#"))

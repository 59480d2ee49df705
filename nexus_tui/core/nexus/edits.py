"""What a write changed, recorded well enough to take it back."""

from collections.abc import Sequence
from typing import Any, Literal

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Edit
from nexus_tui.core.nexus.dialects import as_id, objects


@immutable
class EntryEdit(Edit):
    """One issue or task was added (no `before`), removed (no `after`) or changed."""

    kind: Literal["issue", "task"]
    index: int
    before: Raw | None
    after: Raw | None
    plan_key: str | None = None
    created_file: bool = False


@immutable
class TaskRemoval(EntryEdit):
    dependents: Sequence[tuple[int, Raw, Raw]] = ()
    """The tasks that needed it: the index of each, and its entry before and after."""


@immutable
class TasksEdit(Edit):
    """Several tasks were added, changed or removed in one write, and are taken back in one."""

    entries: Sequence[tuple[int, Raw | None, Raw | None]]
    """In the order of the changes: each one's index, and its entry before and after."""
    created_file: bool


@immutable
class CycleEdit(Edit):
    """A close, or the start of a plan."""

    archived: Raw | None
    """The cycle that was added to the history."""
    created_history: bool
    plan_text: str | None
    tasks_text: str | None
    started: Raw | None = None


def next_id(entries: list[Any]) -> int:
    ids = (as_id(entry.get("id")) for _, entry in objects(entries))
    return max((found for found in ids if isinstance(found, int)), default=0) + 1

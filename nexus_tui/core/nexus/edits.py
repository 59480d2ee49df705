"""What a write changed, recorded well enough to take it back."""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from nexus_tui.core.base.jsonfile import Raw
from nexus_tui.core.nexus.dialects import as_id, objects

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class EntryEdit:
    """One issue or task was added (no `before`), removed (no `after`) or changed."""

    kind: Literal["issue", "task"]
    index: int
    before: Raw | None
    after: Raw | None
    plan_key: str | None = None
    created_file: bool = False


@dataclass(frozen=True, slots=True)
class CycleEdit:
    """A close, or the start of a plan."""

    archived: Raw | None
    """The cycle that was added to the history."""
    created_history: bool
    plan_text: str | None
    tasks_text: str | None
    started: Raw | None = None


Edit = EntryEdit | CycleEdit


@dataclass(frozen=True, slots=True)
class Written(Generic[T]):
    value: T
    edit: Edit


def next_id(entries: list[Any]) -> int:
    ids = (as_id(entry.get("id")) for _, entry in objects(entries))
    return max((found for found in ids if isinstance(found, int)), default=0) + 1


def without_none(raw: Raw) -> Raw:
    return {key: value for key, value in raw.items() if value is not None}

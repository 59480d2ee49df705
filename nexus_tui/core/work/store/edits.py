"""What a write to `work.db` changed, recorded well enough to take it back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nexus_tui.core.base.written import Edit


@dataclass(frozen=True, slots=True)
class RowsEdit(Edit):
    rows: list[tuple[str, str, str | None, str | None]]
    """The table, the id, and the row before and after."""


@dataclass(frozen=True, slots=True)
class ResultEdit(Edit):
    """Something that the user did to a task's code."""

    result_id: str
    action: Literal["accept", "discard", "drop"]
    tree: str = ""
    """For a drop: the tree that still had the files."""
    paths: Sequence[str] = ()

"""What a write to `work.db` changed, recorded well enough to take it back."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Edit, Final

if TYPE_CHECKING:
    from nexus_tui.core.work.store.transaction import RowChange

# A write to one of these cannot be undone: it has had effects outside the database, or records what happened.
_FINAL = {"runs", "events", "receipts", "waits", "grants", "updates", "firings", "panels"}
_NEVER_REMOVED = {"contracts", "note_texts"}


@immutable
class RowsEdit(Edit):
    rows: list[tuple[str, str, str | None, str | None]]
    """The table, the id, and the row before and after."""


@immutable
class ResultEdit(Edit):
    """Something that the user did to a task's code."""

    result_id: str
    action: Literal["accept", "discard", "drop"]
    tree: str = ""
    """For a drop: the tree that still had the files."""
    paths: Sequence[str] = ()


def edit_of(changes: list["RowChange"]) -> Edit:
    updates_original = any(fields_of(change.after).get("origin", {}).get("due") for change in changes)
    if updates_original or any(change.table in _FINAL for change in changes):
        return Final()
    return RowsEdit([change for change in changes if change.table not in _NEVER_REMOVED])


def fields_of(body: str | None) -> Raw:
    fields: Raw = json.loads(body or "{}")
    return fields

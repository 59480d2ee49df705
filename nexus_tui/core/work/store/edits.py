"""What a write to `work.db` changed, recorded well enough to take it back."""

from dataclasses import dataclass

from nexus_tui.core.base.written import Edit


@dataclass(frozen=True, slots=True)
class RowsEdit(Edit):
    rows: list[tuple[str, str, str | None, str | None]]
    """The table, the id, and the row before and after."""

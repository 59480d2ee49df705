"""What a write to a draft changed, recorded well enough to take it back."""

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Edit


@immutable
class DraftEdit(Edit):
    before: Raw
    revision: int | None
    """That of the draft after the edit. None if it was discarded."""


@immutable
class Acceptance(Edit):
    """Unlike a batch, it is taken back whole or not at all."""

    draft: Raw
    edits: tuple[Edit, ...]
    closed: str | None = None
    """The id of a task that was closed because it was split."""

"""Archived changes as rows, for History, Specs and the palette."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base.text import searchable
from nexus_tui.core.openspec.records import DATED
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.openspec.specs import ArchivedSubject
from nexus_tui.tui.views.list.rows import Many, Row

if TYPE_CHECKING:
    from nexus_tui.core.openspec.roots import Root


def archived_changes(scene: Scene, only: Path | None = None) -> list[ArchivedSubject]:
    """Newest first. `only` is one root's archive folder; otherwise all the project's own are taken."""
    specs = scene.snapshot.specs
    states = (
        each
        for each in (specs.roots if specs else ())
        if (each.root.archive == only if only else not each.referenced)
    )
    found = (each for state in states for each in _subjects(state.root, state.archived, state.reasons))
    return sorted(found, key=lambda each: each.name, reverse=True)


@lru_cache(maxsize=16)
def _subjects(root: "Root", names: tuple[str, ...], reasons: tuple[str, ...]) -> list[ArchivedSubject]:
    return [
        ArchivedSubject(root.archive, name, why, root.package)
        for name, why in zip(names, reasons, strict=False)
    ]


def matching(changes: list[ArchivedSubject], words: list[str]) -> list[ArchivedSubject]:
    texts = ((each, searchable(f"{each.label} {each.why}")) for each in changes)
    return [each for each, text in texts if all(word in text for word in words)] if words else changes


def archived_rows(changes: list[ArchivedSubject]) -> Many[ArchivedSubject]:
    return Many(changes, _row, lambda each: each.key)


def _row(change: ArchivedSubject) -> Row:
    date = f"{change.name[:10]} " if DATED.match(change.name) else ""
    return Row(line(dim(date), change.name[len(date) :]), line(dim(change.package)), change)

"""The changes and commits that edited a spec or a requirement, newest first."""

from collections.abc import Hashable

from nexus_tui.core.base.disk.places import Place
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.history.timeline import Timeline, TimelineEntry, Touch
from nexus_tui.core.openspec.roots import Root
from nexus_tui.tui.present.lines import Para, Span, brief, dim, line
from nexus_tui.tui.present.pages import Page, field, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.present.word_diff import word_diff
from nexus_tui.tui.subjects.base import Subject, subject_class
from nexus_tui.tui.subjects.openspec.deltas import OPERATION_MARKS
from nexus_tui.tui.views.list.base import View
from nexus_tui.tui.views.list.rows import Parts, Row, heading, hint


@subject_class
class TimelineSubject(Subject):
    root: Root
    entry: TimelineEntry

    @property
    def key(self) -> Hashable:
        return (self.entry.archived_as, self.entry.commit)

    @property
    def ref(self) -> str | None:
        return (
            f"change:{self.entry.archived_as}"
            if self.entry.archived_as
            else self.entry.commit and self.entry.commit.id
        )

    @property
    def search_text(self) -> str:
        return " ".join((self.entry.why, *(f"{each.name} {each.new}" for each in self.entry.touches)))

    def place(self, scene: Scene) -> Place | None:
        return (
            Place(self.root.archive / self.entry.archived_as / "proposal.md")
            if self.entry.archived_as
            else None
        )

    def page(self, scene: Scene) -> Page:
        entry = self.entry
        paras = (
            *field("By", entry.author, entry.commit and dim(f"  {entry.commit.id[:7]}")),
            *field("Why", entry.why),
            *(para for touch in entry.touches for para in _touch_paras(touch)),
        )
        return Page(entry.change or "Edited directly", line(dim(entry.day)), paras)


def _touch_paras(touch: Touch) -> tuple[Para, ...]:
    title = (Para(), text(Span(f"{touch.operation} ", "head"), touch.name))
    if touch.old is None:
        return (*title, text(dim("The text before this is not known.")), *map(text, touch.new.splitlines()))
    return (*title, *word_diff(touch.old, touch.new, context=2))


class TimelineView(View):
    """It shows the history as it was when the key was pressed."""

    def __init__(self, root: Root, title: str, found: Timeline) -> None:
        super().__init__()
        self._root, self._title, self._found = root, title, found

    def rows(self, scene: Scene) -> Parts:
        entries, gap = self._found
        return [
            heading(self._title, count(len(entries), "edit")),
            *(map(self._row, entries) if entries else [hint("No archived change or commit shows an edit.")]),
            *([hint(f"{gap}.")] if gap else []),
        ]

    def _row(self, entry: TimelineEntry) -> Row:
        marks = dict.fromkeys(OPERATION_MARKS[touch.operation] for touch in entry.touches)
        left = line(dim(f"{entry.day} "), *marks, " ", entry.change or dim(entry.why))
        return Row(left, line(dim(brief(entry.author or "", 12))), TimelineSubject(self._root, entry))

"""What a change would do to the specs: one requirement edit, or all of them."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from nexus_tui.core.base.disk.places import Place
from nexus_tui.core.openspec.live.models import Change, RequirementEdit
from nexus_tui.tui.present.lines import Para, Span
from nexus_tui.tui.present.pages import Page, field, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.present.word_diff import word_diff
from nexus_tui.tui.subjects.base import Subject, subject_class

if TYPE_CHECKING:
    pass

OPERATION_MARKS = {
    "ADDED": Span("+", "good"),
    "MODIFIED": Span("~", "warn"),
    "REMOVED": Span("-", "bad"),
    "RENAMED": Span("→", "accent"),
}


def edit_paras(edit: RequirementEdit) -> tuple[Para, ...]:
    return (
        *([text(Span(edit.remark, "warn"))] if edit.remark else []),
        *field("Overlaps", ", ".join(edit.rivals)),
        *word_diff(edit.old, edit.new),
    )


@subject_class
class EditSubject(Subject):
    noun = "a requirement that a change edits"
    tabs = ()

    edit: RequirementEdit

    @property
    def key(self) -> Hashable:
        return (self.edit.file, self.edit.operation, self.edit.name)

    @property
    def search_text(self) -> str:
        return self.edit.new or self.edit.old

    def place(self, scene: Scene) -> Place:
        return Place(self.edit.file, self.edit.line)

    def page(self, scene: Scene) -> Page:
        edit = self.edit
        return Page(f"{edit.operation} in {edit.spec}", (), edit_paras(edit))


@subject_class
class DiffSubject(Subject):
    """Every edit of a change on one page."""

    change: Change

    @property
    def key(self) -> Hashable:
        return (self.change.path, "diff")

    def page(self, scene: Scene) -> Page:
        paras = (
            para
            for edit in self.change.edits
            for para in (Para(), text(Span(f"{edit.operation} in {edit.spec}", "head")), *edit_paras(edit))
        )
        return Page(f"{self.change.name} against the specs", (), tuple(paras))

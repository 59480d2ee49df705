"""One change: its artifacts, documents, problems, requirement edits and tasks."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.live.models import Change, Document, RequirementEdit
from nexus_tui.core.openspec.parse.sections import sections_of
from nexus_tui.tui.present.lines import Span, brief, dim, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import FileSubject, Subject
from nexus_tui.tui.subjects.openspec.change_parts import (
    ChangeArtifactSubject,
    SectionSubject,
    checkbox_subject,
)
from nexus_tui.tui.subjects.openspec.deltas import OPERATION_MARKS, DiffSubject, EditSubject
from nexus_tui.tui.subjects.openspec.specs import ChangeSubject, artifact_graph, verdict
from nexus_tui.tui.subjects.work import linked_status
from nexus_tui.tui.views.list.base import View, finding_row
from nexus_tui.tui.views.list.rows import Parts, Row, group, heading, hint
from nexus_tui.tui.views.runs.work import work_view

if TYPE_CHECKING:
    from nexus_tui.core.openspec.parse.tasks import Checkbox


class ChangeView(View):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path

    def change(self, scene: Scene) -> Change | None:
        return scene.snapshot.openspec.change_at(self.path)

    def about(self, scene: Scene) -> Subject | None:
        change = self.change(scene)
        return ChangeSubject(change) if change else None

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        return work_view(subject, scene)

    def rows(self, scene: Scene) -> Parts:
        change = self.change(scene)
        if change is None:
            return [heading(self.path.name), hint("This change was archived or removed. Esc goes back.")]
        edits = [_edit_row(edit) for edit in change.edits]
        everything = [Row(line(Span("All differences", "strong")), (), DiffSubject(change))] if edits else []
        return [
            heading(change.label, verdict(change)),
            *_document_rows(scene, change),
            *group(
                "PROBLEMS",
                [finding_row(each, brief=True) for each in change.findings if each.severity != "info"],
            ),
            *group("REQUIREMENTS", everything + edits, str(len(edits))),
            *_task_rows(scene, change),
        ]


def _document(document: Document) -> FileSubject:
    return FileSubject(document.name, document.path, document.modified)


def _document_rows(scene: Scene, change: Change) -> Iterator[Row]:
    """The artifacts as a graph, then every document that no artifact's row opens."""
    unlisted = {document.name: document for document in change.documents}
    for state, rails in artifact_graph(change):
        subject = ChangeArtifactSubject(change, state)
        if len(state.files) == 1 and (document := unlisted.pop(state.files[0], None)):
            remark = f"{document.name}  {scene.age(document.modified):>3}"
        else:
            remark = count(len(state.files), "file") if state.files else state.status
        if state.files and subject.id in change.to_write:
            remark = "not written yet"
        yield Row(line(*rails, subject.id), linked_status(subject, scene) or line(dim(remark)), subject)
    for document in unlisted.values():
        yield Row(line(document.name), line(dim(scene.age(document.modified))), _document(document))


def _edit_row(edit: RequirementEdit) -> Row:
    right = line(
        Span(("! " if edit.remark else "") + ("& " if edit.rivals else ""), "warn"), dim(brief(edit.spec, 16))
    )
    return Row(line(OPERATION_MARKS[edit.operation], " ", edit.name), right, EditSubject(edit))


def _task_rows(scene: Scene, change: Change) -> Iterator[Row]:
    if change.tasks:
        yield heading("TASKS", f"{change.done}/{len(change.tasks)}")
    for section in sections_of(change.tasks):
        if section.title:
            subject, total = SectionSubject(change, section), len(section.boxes)
            right = linked_status(subject, scene) or line(dim(f"{total - len(section.left)}/{total}"))
            yield Row(line(Span(section.title, "strong")), right, subject)
        yield from (_checkbox_row(scene, change, task) for task in section.boxes)


def _checkbox_row(scene: Scene, change: Change, task: "Checkbox") -> Row:
    box = Span("[x] ", "good") if task.done else dim("[ ] ")
    subject = checkbox_subject(change, task)
    return Row(
        line(" " * min(task.indent, 8), box, Span(task.text, "dim" if task.done else "")),
        linked_status(subject, scene),
        subject,
    )

"""Specs: the open changes and the specs, and what each of them holds."""

from pathlib import Path

from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.changes import Change
from nexus_tui.core.openspec.specs import Spec
from nexus_tui.core.openspec.tasks import Checkbox
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.progress import bar
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import FileSubject, FindingSubject, Subject
from nexus_tui.tui.subjects.specs import ChangeSubject, SpecSubject
from nexus_tui.tui.views.base import View
from nexus_tui.tui.views.rows import Row, group, heading, hint

_UNREADABLE = Span("✗ unreadable", "bad")


class SpecsView(View):
    def __init__(self) -> None:
        super().__init__()
        self._sorted_by: dict[Path, float] = {}

    def rearrange(self) -> None:
        self._sorted_by = {}

    def rows(self, scene: Scene) -> list[Row]:
        specs = scene.snapshot.specs
        if specs is None:
            return [hint("Reading the specs…")]
        if specs.root is None:
            return [hint("No openspec/ here. `openspec init` makes one.")]
        # Newest first, by the time first seen: a change that is being worked on must not jump about.
        changes = sorted(
            specs.changes, key=lambda each: -self._sorted_by.setdefault(each.path, each.modified or 0)
        )
        empty = [] if specs.findings else [hint("None open. `openspec new change NAME` starts one.")]
        return [
            *(
                Row(line(Span(f"✗ {each.message}", "bad")), (), FindingSubject(each))
                for each in specs.findings
            ),
            heading("CHANGES", f"{len(changes)} open · {len(specs.archived)} archived"),
            *([_change_row(scene, change) for change in changes] or empty),
            *group("SPECS", [_spec_row(spec) for spec in specs.specs]),
        ]

    def inside(self, subject: Subject) -> View | None:
        if isinstance(subject, ChangeSubject):
            return ChangeView(subject.change.path)
        return (
            SpecView(subject.spec.path)
            if isinstance(subject, SpecSubject) and subject.spec.requirements
            else None
        )


class ChangeView(View):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def rows(self, scene: Scene) -> list[Row]:
        specs = scene.snapshot.specs
        change = next((each for each in (specs.changes if specs else ()) if each.path == self._path), None)
        if change is None:
            return [heading(self._path.name), hint("This change was archived or removed. Esc goes back.")]
        modified = {document.path: document.modified for document in change.documents}
        rows = [heading(change.name, count(len(change.documents), "document"))]
        for document in change.documents:
            subject = FileSubject(document.name, document.path, document.modified)
            rows.append(Row(line(document.name), line(dim(scene.age(document.modified))), subject))
        section = None
        for task in change.tasks:
            if task.section != section:
                section = task.section
                part = [other for other in change.tasks if other.section == section]
                rows.append(heading(section or "TASKS", f"{sum(other.done for other in part)}/{len(part)}"))
            rows.append(_checkbox_row(change, task, modified.get(task.file)))
        return rows


class SpecView(View):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def rows(self, scene: Scene) -> list[Row]:
        specs = scene.snapshot.specs
        spec = next((each for each in (specs.specs if specs else ()) if each.path == self._path), None)
        if spec is None:
            return [heading(self._path.parent.name), hint("This spec was removed. Esc goes back.")]
        parts = [
            ("Whole spec", 0),
            *((requirement.title, requirement.line) for requirement in spec.requirements),
        ]
        return [
            heading(spec.id, count(len(spec.requirements), "requirement")),
            *(
                Row(
                    line(Span(title, "" if at else "strong")),
                    (),
                    FileSubject(spec.id, spec.path, spec.modified, at, title, spec.ref),
                )
                for title, at in parts
            ),
        ]


def _change_row(scene: Scene, change: Change) -> Row:
    total = len(change.tasks)
    progress = line(
        *bar(change.done, total, 6 if scene.width < 70 else 10), f" {f'{change.done}/{total}':>5}"
    )
    state = line(_UNREADABLE) if change.findings else progress if total else line(dim("no tasks"))
    return Row(line(change.name), (*state, dim(f" {scene.age(change.modified):>4}")), ChangeSubject(change))


def _spec_row(spec: Spec) -> Row:
    size = _UNREADABLE if spec.findings else dim(count(len(spec.requirements), "requirement"))
    return Row(line(spec.id), (size,), SpecSubject(spec))


def _checkbox_row(change: Change, task: Checkbox, modified: float | None) -> Row:
    number = task.text.partition(" ")[0].rstrip(".")
    ref = f"{change.ref}#{number}" if number[:1].isdigit() else change.ref
    box = Span("[x] ", "good") if task.done else dim("[ ] ")
    subject = FileSubject(task.file.name, task.file, modified, task.line, task.text, ref)
    return Row(line(" " * min(task.indent, 8), box, Span(task.text, "dim" if task.done else "")), (), subject)

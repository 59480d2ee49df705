"""Specs: each root's open changes, specs and archive."""

from collections.abc import Hashable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from nexus_tui.core.base.dag.graph import Graph
from nexus_tui.core.base.text import count
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.openspec.live.models import Change, Listed, RootState, Spec
from nexus_tui.tui.present.lines import Line, Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets
from nexus_tui.tui.present.rails import gutter_spans, lay_rails
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import StaticPage, Subject
from nexus_tui.tui.subjects.graph import GLYPHS
from nexus_tui.tui.subjects.openspec.specs import (
    ArchivedSubject,
    ChangeSubject,
    RootSubject,
    SpecSubject,
    requirement_subject,
)
from nexus_tui.tui.views.list.base import View, finding_row
from nexus_tui.tui.views.list.rows import Many, Part, Parts, Row, group, heading, hint
from nexus_tui.tui.views.specs.archived_rows import archived_changes, archived_rows, matching
from nexus_tui.tui.views.specs.change import ChangeView
from nexus_tui.tui.views.specs.change_rows import Columns, SteadyOrder

_RECENT = 30


class SpecsView(View):
    tab = "specs"

    def __init__(self) -> None:
        super().__init__()
        self._order = SteadyOrder()

    @classmethod
    def prepare(cls, snapshot: Snapshot, width: int) -> None:
        if snapshot.specs and snapshot.specs.roots:
            import_module("nexus_tui.tui.present.markdown")

    @property
    def arrangement(self) -> Hashable:
        return (self.query, self._order.version)

    def rearrange(self) -> None:
        self._order.refresh()

    def rows(self, scene: Scene) -> Parts:
        specs = scene.snapshot.specs
        if specs is None:
            return [hint("Reading the specs…")]
        rows: list[Part] = [finding_row(each) for each in specs.findings if each.severity != "info"]
        # Every package's changes come before the first list of specs, which may be long.
        for states in (specs.own_roots, *([state] for state in specs.roots if state.referenced)):
            rows += (part for state in states for part in self._change_group(scene, state))
            rows += (part for state in states for part in _spec_group(state))
        return rows or [
            hint("No openspec/ here." + scene.offer(" {} makes it, with a first change.", "change.new"))
        ]

    def filtered(self, scene: Scene) -> Parts:
        archived = archived_rows(matching(archived_changes(scene), self.words))
        return [*super().filtered(scene), *group("ARCHIVED", archived)]

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        if isinstance(subject, ArchivedSubject):
            return ChangeView(subject.path)
        if isinstance(subject, ChangeSubject):
            return ChangeView(subject.change.path)
        if isinstance(subject, StaticPage) and isinstance(subject.identity, Path):
            return ArchiveView(subject.identity)
        return SpecView(subject.spec.path) if isinstance(subject, SpecSubject) else None

    def _change_group(self, scene: Scene, state: RootState) -> list[Part]:
        changes = self._order.sort(state.changes)
        columns, invalid = Columns(scene, changes), sum(not change.valid for change in changes)
        rows: list[Part] = [_change_rows(scene, changes, columns)]
        if not (changes or state.referenced):
            none = hint("None open." + scene.offer(" {} makes one.", "change.new"))
            rows.append(replace(none, subject=RootSubject(state.root)) if state.root.package else none)
        if state.archived:
            page = Page("Archive", paras=tuple(bullets(state.archived[: -_RECENT - 1 : -1])))
            rows.append(
                Row(line(dim(f"  {len(state.archived)} archived")), (), StaticPage(state.root.archive, page))
            )
        title = f"CHANGES{_place(state)}"
        remark = f"{len(changes)} open" + (f" · {invalid} invalid" if invalid else "")
        if not changes:
            return group(title, rows, remark)
        return [columns.heading(title, remark + (" · checking…" if not changes[0].checked else "")), *rows]


class ArchiveView(View):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def rows(self, scene: Scene) -> Parts:
        rows = archived_rows(archived_changes(scene, self._path))
        return group("ARCHIVE", rows) or [hint("The archive is empty. Esc goes back.")]

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        return ChangeView(subject.path) if isinstance(subject, ArchivedSubject) else None


class SpecView(View):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def rows(self, scene: Scene) -> Parts:
        spec = scene.snapshot.openspec.spec_at(self._path)
        if spec is None:
            return [heading(self._path.parent.name), hint("This spec was removed. Esc goes back.")]
        return [
            heading(spec.id, count(len(spec.requirements), "requirement")),
            Row(line(Span("Whole spec", "strong")), (), requirement_subject(spec, Listed("", 0))),
            *(finding_row(each, brief=True) for each in spec.findings if each.severity != "info"),
            *(Row(line(each.title), (), requirement_subject(spec, each)) for each in spec.requirements),
        ]


def _place(state: RootState) -> str:
    name = state.root.package or state.root.store_id
    return f" in {name}" if name else ""


def _spec_group(state: RootState) -> list[Part]:
    return group(f"SPECS{_place(state)}", Many(state.specs, _spec_row, lambda spec: spec.path.parent))


def _change_rows(scene: Scene, changes: list[Change], columns: Columns) -> Many[tuple[Change, Line]]:
    """The changes that depend on each other come first, as a graph."""
    named = {name for change in changes for name in change.depends_on}
    related = [change for change in changes if change.depends_on or change.name in named]
    place = {change.name: at for at, change in enumerate(related)}
    graph = Graph([place[name] for name in change.depends_on if name in place] for change in related)
    linked = [at for at in range(len(related)) if graph.needs[at] or graph.feeds[at]]
    rows: list[tuple[Change, Line]] = []
    for node, gutter in lay_rails(graph.only(linked), max(1, (scene.width - 44) // 4)):
        at = linked[node]
        glyph = Span("↻", "bad") if at in graph.looped else GLYPHS["waiting" if graph.needs[at] else "ready"]
        rows.append((related[at], gutter_spans(gutter, glyph)))
    drawn = {change.name for change, _ in rows}
    rows += ((change, ()) for change in changes if change.name not in drawn)
    return Many(rows, lambda row: columns.row(row[0], row[0].name, row[1]), lambda row: row[0].path)


def _spec_row(spec: Spec) -> Row:
    mark = Span("  " if spec.valid else "✗ ", "bad")
    return Row(
        line(mark, spec.id), line(dim(count(len(spec.requirements), "requirement"))), SpecSubject(spec)
    )

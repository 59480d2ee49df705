"""Doctor: every finding, worst first. Many of one kind are shown as one row."""

import os
from collections.abc import Hashable
from itertools import groupby
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.text import count
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.pages import Page, bullets, field
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import SEVERITY_MARKS, FindingSubject, StaticPage, Subject
from nexus_tui.tui.views.list.base import View, finding_row
from nexus_tui.tui.views.list.rows import Many, Part, Parts, Row, advice_rows, group, hint

_TITLES = {"error": "ERRORS", "warning": "WARNINGS", "info": "NOTES"}
_MOST_ALIKE, _LISTED = 5, 40


class DoctorView(View):
    tab = "doctor"

    _unfolded = False

    @property
    def arrangement(self) -> Hashable:
        return (self.query, self._unfolded)

    def rearrange(self) -> None:
        self._unfolded = False

    def reveal(self, key: Hashable, scene: Scene) -> bool:
        self._unfolded = self._unfolded or not super().reveal(key, scene)
        return super().reveal(key, scene)

    def size(self, scene: Scene) -> int:
        return len(scene.findings)

    def rows(self, scene: Scene) -> Parts:
        rows: list[Part] = []
        for severity, grouped in groupby(scene.findings, lambda each: each.severity):
            findings = list(grouped)
            parts = [_listed(findings)] if self.words or self._unfolded else _folded(findings)
            rows += group(_TITLES[severity], parts, str(len(findings)))
        if not scene.snapshot.complete:
            return [*rows, hint("Checking the history and specs…")]
        # Spelt as a shell takes it, which is short enough for a narrow screen.
        path = f"$NEXUS_TUI_HOME/{log.NAME}" if os.environ.get("NEXUS_TUI_HOME") else log.location()
        where = f"Log: {path}".replace(f" {Path.home()}/", " ~/")
        found = rows or [hint("No findings. Damaged or left-over files show here.")]
        return [*found, *advice_rows([where], scene.width)]

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        return AlikeView(subject.identity) if isinstance(subject, StaticPage) else None


class AlikeView(View):
    """The findings behind one folded row."""

    def __init__(self, kind: Hashable) -> None:
        super().__init__()
        self._kind = kind

    def rows(self, scene: Scene) -> Parts:
        alike = [each for each in scene.findings if _kind(each) == self._kind]
        return (
            group(_title(alike[0]).upper(), _listed(alike))
            if alike
            else [hint("None is left. Esc goes back.")]
        )


def _kind(finding: Diagnostic) -> Hashable:
    return (finding.severity, finding.code)


def _title(finding: Diagnostic) -> str:
    return finding.code.replace("_", " ").capitalize()


def _listed(findings: list[Diagnostic]) -> Many[Diagnostic]:
    return Many(findings, finding_row, lambda each: FindingSubject(each).key)


def _folded(findings: list[Diagnostic]) -> list[Part]:
    """The rare ones come first, because they are the easiest to miss. An urgent one is never folded."""
    by_kind: dict[Hashable, list[Diagnostic]] = {}
    for finding in findings:
        by_kind.setdefault(_kind(finding), []).append(finding)
    many = {
        kind: alike
        for kind, alike in by_kind.items()
        if len(alike) > _MOST_ALIKE and not any(each.urgent for each in alike)
    }
    return [_listed([each for each in findings if _kind(each) not in many]), *map(_group_row, many.values())]


def _group_row(alike: list[Diagnostic]) -> Row:
    first, files, fixes = alike[0], len({each.file for each in alike} - {None}), {each.fix for each in alike}
    paras = (
        *field("Fix", first.fix if len(fixes) == 1 else None),
        *bullets([*(each.message for each in alike[:_LISTED]), *(["…"] if len(alike) > _LISTED else [])]),
    )
    page = Page(f"{len(alike)} × {first.code}", line(dim("enter: all")), paras)
    return Row(
        line(SEVERITY_MARKS[first.severity], f" {len(alike)} × {_title(first)}"),
        line(dim(f"in {count(files, 'file')}" if files else "")),
        StaticPage(_kind(first), page),
    )

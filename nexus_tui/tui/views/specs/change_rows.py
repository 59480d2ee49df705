"""A change as one row of a list, in Specs and in Now."""

from collections.abc import Iterable
from pathlib import Path

from nexus_tui.core.openspec.live.models import Change
from nexus_tui.tui.present.lines import Line, Span, dim, line
from nexus_tui.tui.present.progress import bar
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.openspec.specs import ARTIFACT_GLYPHS, ChangeSubject
from nexus_tui.tui.subjects.work import subject_of
from nexus_tui.tui.views.list.rows import Row

_MOST_ARTIFACTS = 6
_DOCS = "docs"


class SteadyOrder:
    """Newest first, by the time first seen, so that a change which is being worked on does not jump about."""

    def __init__(self) -> None:
        self._times: dict[Path, float] = {}
        self._outdated = False
        self.version = 0

    def sort(self, changes: Iterable[Change]) -> list[Change]:
        listed = list(changes)
        # Inside git, the first glance at a change has no time yet.
        for change in listed:
            if change.modified is not None:
                self._outdated |= self._times.setdefault(change.path, change.modified) != change.modified
        return sorted(listed, key=lambda each: -self._times.get(each.path, 0))

    def refresh(self) -> None:
        if self._outdated:
            self._times, self._outdated, self.version = {}, False, self.version + 1


class Columns:
    """The right side of the rows of one group, and the heading that names its columns."""

    def __init__(self, scene: Scene, changes: Iterable[Change]) -> None:
        self._scene, self._bar = scene, 10 if scene.width >= 70 else 5
        most = max((len(change.artifacts) for change in changes), default=0)
        self._docs = max(len(_DOCS), min(most, _MOST_ARTIFACTS)) if scene.width >= 56 else 0

    def heading(self, title: str, remark: str) -> Row:
        left = (Span(title, "head"), dim(f" {remark}"))
        if not self._docs:
            return Row(left[:1], (dim(remark),), heading=True)
        return Row(left, (dim(f"{_DOCS:<{self._docs}} {'':{self._bar}} tasks age"),), heading=True)

    def row(self, change: Change, name: str, rails: Line = ()) -> Row:
        scene, total, subject = self._scene, len(change.tasks), ChangeSubject(change)
        glyphs = [
            ARTIFACT_GLYPHS["ready" if state.files and state.artifact.id in change.to_write else state.status]
            for state in change.artifacts[: self._docs]
        ]
        if change.draft:
            progress = line(dim("draft".rjust(self._bar + 6)))
        else:
            progress = line(
                *bar(change.done, total, self._bar), f" {f'{change.done}/{total}' if total else '-':>5}"
            )
        right = line(
            *glyphs, " " * (self._docs - len(glyphs) + 1), *progress, dim(f"{scene.age(change.modified):>5}")
        )
        node = subject.durable_task(scene)
        mark = subject_of(node, scene).glyph(scene) if node else _mark(change)
        return Row(line(mark, " ", *rails, name), right, subject)


def _mark(change: Change) -> Span:
    if not change.valid:
        return Span("✗", "bad")
    return Span("!" if change.refused else "&" if change.rivals else " ", "warn")

"""An OpenSpec change, and a spec."""

from collections.abc import Hashable
from dataclasses import dataclass

from nexus_tui.core.base.text import count
from nexus_tui.core.links import Place
from nexus_tui.core.openspec.changes import Change
from nexus_tui.core.openspec.specs import Spec
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, field, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject


@dataclass(frozen=True)
class ChangeSubject(Subject):
    change: Change

    @property
    def key(self) -> Hashable:
        return self.change.path

    @property
    def ref(self) -> str:
        return self.change.ref

    def place(self, scene: Scene) -> Place | None:
        return Place(self.change.documents[0].path) if self.change.documents else None

    def page(self, scene: Scene) -> Page:
        change = self.change
        first = change.documents[0] if change.documents else None
        following = next((task for task in change.tasks if not task.done), None)
        paras = (
            *(text(Span(finding.message, "bad")) for finding in change.findings),
            *field("Next task", following.text if following else None),
            Para() if first else text(dim("This change has no documents yet.")),
        )
        badge = line(dim(f"{change.done}/{count(len(change.tasks), 'task')}")) if change.tasks else ()
        return Page(
            change.name, badge, paras, first.path if first else None, first.modified if first else None
        )


@dataclass(frozen=True)
class SpecSubject(Subject):
    spec: Spec

    @property
    def key(self) -> Hashable:
        return self.spec.path.parent

    @property
    def ref(self) -> str:
        return self.spec.ref

    @property
    def search_text(self) -> str:
        return " ".join(requirement.title for requirement in self.spec.requirements)

    def place(self, scene: Scene) -> Place:
        return Place(self.spec.path)

    def page(self, scene: Scene) -> Page:
        spec = self.spec
        badge = () if spec.findings else line(dim(count(len(spec.requirements), "requirement")))
        return Page(spec.id, badge, (), spec.path, spec.modified)

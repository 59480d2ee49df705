"""An OpenSpec change, open or archived, and a spec."""

from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base.dag.graph import Graph
from nexus_tui.core.base.disk.places import Place
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.live.models import Change, Listed, Spec
from nexus_tui.core.sources import keys
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.tui.present.lines import Line, Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, field, text
from nexus_tui.tui.present.rails import gutter_spans, lay_rails
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import SEVERITY_MARKS, FileSubject, Subject, subject_class
from nexus_tui.tui.subjects.graph import GLYPHS
from nexus_tui.tui.subjects.work import Runnable, linked_status

if TYPE_CHECKING:
    from nexus_tui.core.openspec.changes import ArtifactState
    from nexus_tui.core.openspec.roots import Root

ARTIFACT_GLYPHS = {
    "done": GLYPHS["done"],
    "skipped": dim("-"),
    "ready": GLYPHS["ready"],
    "blocked": GLYPHS["waiting"],
}
NOT_OWN = "This change is archived or belongs to another store, so it can only be read."
_FINDINGS_SHOWN = 3


def artifact_graph(change: Change) -> Iterator[tuple["ArtifactState", Line]]:
    """Each artifact with its row of the graph."""
    states = change.artifacts
    place = {state.artifact.id: at for at, state in enumerate(states)}
    for node, gutter in lay_rails(
        Graph([place[each] for each in state.artifact.requires] for state in states)
    ):
        yield states[node], gutter_spans(gutter, ARTIFACT_GLYPHS[states[node].status])


def verdict(change: Change) -> Span:
    if change.archived or not change.checked:
        return dim("archived" if change.archived else "checking…")
    if change.draft and change.valid:
        return Span("draft", "accent")
    return Span("valid", "good") if change.valid else Span("invalid", "bad")


def is_own(change: Change, scene: Scene) -> bool:
    """Archived changes and those of referenced stores are only for reading."""
    roots = scene.snapshot.openspec.own_roots
    return any(change.path.parent == state.root.changes for state in roots)


def _problems(item: Change | Spec) -> Iterator[Para]:
    found = [
        finding
        for severity in ("error", "warning")
        for finding in item.findings
        if finding.severity == severity
    ]
    for finding in found[:_FINDINGS_SHOWN]:
        yield Para(line(finding.message.partition(": ")[2]), line(SEVERITY_MARKS[finding.severity], " "))
    if len(found) > _FINDINGS_SHOWN:
        yield text(dim(f"  and {len(found) - _FINDINGS_SHOWN} more"))


def _first_error(item: Change | Spec) -> Place | None:
    return next(
        (Place(each.file, each.line) for each in item.findings if each.severity == "error" and each.file),
        None,
    )


class ChangeWork(Runnable):
    """A change, or a part of one, that an agent can be started on."""

    change: Change

    def linked(
        self,
        scene: Scene,
        box: keys.BoxIdentity | None = None,
        section: str | None = None,
        purpose: str = "",
    ) -> TaskNode | None:
        """The open durable task for that part of the change."""
        change = self.change
        key = keys.change_origin(change.name, box, section=section, purpose=purpose, package=change.package)
        node = scene.snapshot.durable.linked.get(key)
        return node if node and is_own(change, scene) else None

    def open_tasks(self, scene: Scene) -> list[TaskNode]:
        """The open durable tasks for any part of the change."""
        ours = keys.change_origin(self.change.name, package=self.change.package)
        found = [node for key, node in scene.snapshot.durable.linked.items() if key.startswith(ours)]
        return found if found and is_own(self.change, scene) else []

    def running_task(self, scene: Scene) -> TaskNode | None:
        return next((node for node in self.open_tasks(scene) if node.state.active_run), None)

    def busy_with_whole(self, scene: Scene) -> str:
        whole = self.linked(scene)
        return "An agent is already working on the whole change." if whole and whole.state.active_run else ""


@subject_class
class ChangeSubject(ChangeWork):
    noun = "a change"
    tabs = ("now", "specs")

    change: Change

    @property
    def key(self) -> Hashable:
        return self.change.path

    @property
    def ref(self) -> str:
        return self.change.ref

    @property
    def search_text(self) -> str:
        change = self.change
        state = (
            "finished, can be archived"
            if change.finished
            else ("invalid" if not change.valid else "") + (" draft" if change.draft else "")
        )
        return " ".join((state, *(f"{edit.spec} {edit.name}" for edit in change.edits)))

    def place(self, scene: Scene) -> Place | None:
        return _first_error(self.change) or (
            Place(self.change.documents[0].path) if self.change.documents else None
        )

    def durable_task(self, scene: Scene) -> TaskNode | None:
        """The one that is at work on any part of it or waits for the user, or else the one that `s` would restart."""
        if not scene.snapshot.durable.linked:
            return None
        purpose = keys.WRITING if self.change.draft else keys.VERIFYING if self.change.all_done else ""
        waiting = (
            node for node in self.open_tasks(scene) if node.state.task.phase == "review" or node.state.waits
        )
        return self.running_task(scene) or next(waiting, None) or self.linked(scene, purpose=purpose)

    @property
    def state(self) -> Hashable:
        return self.change.draft

    def why_no_run(self, scene: Scene) -> str:
        if not is_own(self.change, scene):
            return NOT_OWN
        return "Every task of this change is done." if self.change.all_done else ""

    def page(self, scene: Scene) -> Page:
        change = self.change
        first = change.documents[0] if change.documents else None
        following = next((task.text for task in change.tasks if not task.done), None)
        paras = (
            *field("Run", *linked_status(self, scene)),
            *field("Verified", _verified(change, scene)),
            *field("Goal", change.goal),
            *_problems(change),
            *(
                Para(line(state.artifact.id, dim(f"  {state.status}")), rails)
                for state, rails in artifact_graph(change)
            ),
            *_next_step(self, scene),
            *field("Next task", following),
            *field("Depends on", ", ".join(change.depends_on)),
            *field("Overlaps", ", ".join(change.rivals)),
            *([Para()] if first else []),
        )
        badge = line(verdict(change))
        return Page(
            change.label, badge, paras, first.path if first else None, first.modified if first else None
        )


def _verified(change: Change, scene: Scene) -> str:
    """Only the change's own files are watched, so it says when, and leaves later edits of the code to the reader."""
    key = keys.change_origin(change.name, purpose=keys.VERIFYING, package=change.package)
    node = scene.snapshot.durable.latest_for.get(key)
    if (
        not (node and node.done)
        or node.state.task.workspace != str(scene.snapshot.paths.root)
        or not is_own(change, scene)
    ):
        return ""
    when = (node.state.task.closed_at or 0) / 1000
    edited = any((each.modified or 0) > when for each in change.documents)
    return f"at {scene.time(when)}" + (", but the change was edited since" if edited else "")


def _next_step(subject: ChangeSubject, scene: Scene) -> Iterator[Para]:
    change = subject.change
    if change.draft and is_own(change, scene) and not subject.running_task(scene):
        offer = scene.offer(" {} has an agent write that.", "run.start")
        yield text(dim(f"It still needs: {', '.join(change.to_write)}.{offer}"))


@subject_class
class RootSubject(Subject):
    """A package's root that has no open change."""

    root: "Root"

    @property
    def key(self) -> Hashable:
        return self.root.changes

    def page(self, scene: Scene) -> Page:
        return Page(self.root.package, paras=tuple(field("Folder", str(self.root.folder))))


@subject_class
class ArchivedSubject(Subject):
    archive: Path
    name: str
    why: str
    package: str

    @property
    def path(self) -> Path:
        return self.archive / self.name

    @property
    def label(self) -> str:
        return f"{self.package}:{self.name}" if self.package else self.name

    @property
    def key(self) -> Hashable:
        return self.path

    @property
    def ref(self) -> str:
        return f"change:{self.label}"

    @property
    def search_text(self) -> str:
        return f"{self.name} {self.why}"

    def place(self, scene: Scene) -> Place:
        return Place(self.path / "proposal.md")

    def page(self, scene: Scene) -> Page:
        return Page(self.path.name, line(dim("archived")), (), self.path / "proposal.md")


@subject_class
class SpecSubject(Subject):
    noun = "a spec"
    tabs = ("now", "specs")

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
        return _first_error(self.spec) or Place(self.spec.path)

    def page(self, scene: Scene) -> Page:
        spec = self.spec
        problems = tuple(_problems(spec))
        badge = line(dim(count(len(spec.requirements), "requirement")))
        return Page(spec.id, badge, (*problems, Para()) if problems else (), spec.path, spec.modified)


class RequirementSubject(FileSubject):
    """Its title is the spec's id, and its part is the requirement's name, or empty for the whole spec."""

    noun = "a requirement"
    tabs = ()


def requirement_subject(spec: Spec, requirement: Listed) -> RequirementSubject:
    return RequirementSubject(
        spec.id, spec.path, spec.modified, requirement.line, requirement.title, spec.ref
    )

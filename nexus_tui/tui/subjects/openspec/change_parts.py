"""The parts of a change that an agent can be started on: an artifact, a section of its tasks, and one task."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base.disk.places import Place
from nexus_tui.core.openspec.live.models import Change, Document
from nexus_tui.core.openspec.parse.sections import Section
from nexus_tui.core.sources import keys
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, field, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import FileSubject, subject_class
from nexus_tui.tui.subjects.openspec.specs import NOT_OWN, ChangeWork, is_own
from nexus_tui.tui.subjects.work import linked_status

if TYPE_CHECKING:
    from nexus_tui.core.openspec.changes import ArtifactState
    from nexus_tui.core.openspec.parse.tasks import Checkbox


@subject_class
class ChangeArtifactSubject(ChangeWork):
    noun = "a change's document"
    tabs = ()

    change: Change
    artifact: "ArtifactState"

    @property
    def id(self) -> str:
        return self.artifact.artifact.id

    @property
    def documents(self) -> list[Document]:
        return [each for each in self.change.documents if each.name in self.artifact.files]

    @property
    def path(self) -> Path | None:
        """Its file, if it has exactly one."""
        return self.change.path / self.artifact.files[0] if len(self.artifact.files) == 1 else None

    @property
    def key(self) -> Hashable:
        return (self.change.path, self.id)

    @property
    def state(self) -> Hashable:
        return bool(self.artifact.files)

    @property
    def ref(self) -> str | None:
        return str(self.path) if self.path else None

    def place(self, scene: Scene) -> Place | None:
        return Place(self.path) if self.path else None

    def durable_task(self, scene: Scene) -> TaskNode | None:
        whole = self.linked(scene, purpose=keys.WRITING) if self.id in self.change.to_write else None
        return self.linked(scene, purpose=f"{keys.WRITING}:{self.id}") or whole

    def why_no_run(self, scene: Scene) -> str:
        if not is_own(self.change, scene):
            return NOT_OWN
        return (
            "This change sets skip_specs, so it has no deltas." if self.artifact.status == "skipped" else ""
        )

    def page(self, scene: Scene) -> Page:
        state, run = self.artifact, field("Run", *linked_status(self, scene))
        if self.path and self.documents:
            name, path, modified = self.documents[0]
            return Page(name, (dim(scene.age(modified)),), tuple(run), path, modified)
        can_write = not (state.files or self.why_no_run(scene) or self.durable_task(scene))
        offers = scene.offer("{} has an agent write it. ", "run.start") + scene.offer(
            "{} starts it from its template.", "change.write"
        )
        paras = (
            text(state.artifact.description),
            *run,
            *field("File", ", ".join(state.files) or state.artifact.generates),
            *field("Waits for", ", ".join(state.missing)),
            *([text(dim(offers))] if can_write else []),
        )
        return Page(self.id, line(dim(state.status)), paras)


@subject_class
class SectionSubject(ChangeWork):
    noun = "a section of a change's tasks"
    tabs = ()

    change: Change
    section: Section

    @property
    def key(self) -> Hashable:
        return (self.change.path, "section", self.section.title)

    @property
    def state(self) -> Hashable:
        return len(self.section.left)

    @property
    def ref(self) -> str:
        return f"{self.change.ref}#{self.section.number}"

    def place(self, scene: Scene) -> Place:
        return Place(self.section.boxes[0].file, self.section.boxes[0].line)

    def durable_task(self, scene: Scene) -> TaskNode | None:
        return self.linked(scene, section=self.section.title)

    def why_no_run(self, scene: Scene) -> str:
        if not is_own(self.change, scene):
            return NOT_OWN
        return self.busy_with_whole(scene) or (
            "Every task of this section is done." if not self.section.left else ""
        )

    def page(self, scene: Scene) -> Page:
        boxes = (
            Para(line(box.text), line(Span("[x] ", "good") if box.done else dim("[ ] ")))
            for box in self.section.boxes
        )
        paras = (*field("Run", *linked_status(self, scene)), *boxes)
        return Page(self.section.title, line(dim(f"{len(self.section.left)} open")), paras)


@dataclass(kw_only=True, eq=False, repr=False)
class CheckboxSubject(FileSubject, ChangeWork):
    noun = "a change's task"
    tabs = ()

    task: "Checkbox"
    change: Change

    @property
    def state(self) -> Hashable:
        return self.task.done

    def why_no_run(self, scene: Scene) -> str:
        if not is_own(self.change, scene):
            return NOT_OWN
        return "This task is already done." if self.task.done else self.busy_with_whole(scene)

    def durable_task(self, scene: Scene) -> TaskNode | None:
        if not scene.snapshot.durable.linked:
            return None
        return self.linked(scene, keys.box_identity(self.change.tasks, self.task))


def checkbox_subject(change: Change, task: "Checkbox") -> CheckboxSubject:
    modified = next((each.modified for each in change.documents if each.path == task.file), None)
    ref = keys.box_ref(change.label, task)
    return CheckboxSubject(
        task.file.name, task.file, modified, task.line, task.text, ref, task=task, change=change
    )

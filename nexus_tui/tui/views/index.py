"""Every object that the palette finds and a reference names, with the way to it."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from nexus_tui.core.base.config.settings import SECTIONS
from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.openspec.parse.sections import sections_of
from nexus_tui.core.openspec.records import DATED
from nexus_tui.tui.present.lines import brief
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.automations import AutomationSubject
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.openspec.change_parts import SectionSubject, checkbox_subject
from nexus_tui.tui.subjects.openspec.specs import ChangeSubject, SpecSubject, requirement_subject
from nexus_tui.tui.subjects.plan_drafts import ListedDraft
from nexus_tui.tui.subjects.plans import CycleSubject, IssueSubject
from nexus_tui.tui.subjects.projects import MilestoneSubject, NoteSubject, PanelSubject, ProjectSubject
from nexus_tui.tui.subjects.runs import RunSubject
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import subject_of
from nexus_tui.tui.views.plan import artifact_subject
from nexus_tui.tui.views.specs.archived_rows import archived_changes


class IndexEntry(NamedTuple):
    tab: TabName | None
    """None for the settings, which open over whichever tab is showing."""
    kind: str
    name: str
    ref: str
    keys: tuple[Hashable, ...]
    """The way to the object: the key of a row in the tab, then of a row in the view that it opens, and so on."""
    opened: bool = False
    """The object itself is opened too."""


def entries(scene: Scene) -> Iterator[IndexEntry]:
    for part in (_live, _catalogue, _specs):
        yield from part(scene)
    for name, about in SECTIONS.items():
        yield IndexEntry(
            None, "settings", f"Settings, {name}: {about}", f"settings:{name}", (f"settings:{name}",)
        )
    yield from (
        _of("history", "closed plan", each.title, CycleSubject(each))
        for each in reversed(scene.snapshot.cycles)
    )
    yield from (_of("history", "archived", each.label, each) for each in archived_changes(scene))
    for root in scene.snapshot.openspec.roots:
        for spec in root.specs:
            for each in spec.requirements:
                yield _of(
                    "specs",
                    brief(spec.id, 16),
                    each.title,
                    SpecSubject(spec),
                    requirement_subject(spec, each),
                )


def find(scene: Scene, ref: str) -> IndexEntry | None:
    return next(
        (each for part in (entries, _boxes, _archived_by_name) for each in part(scene) if each.ref == ref),
        None,
    )


def _of(tab: TabName, kind: str, name: str, *path: Subject) -> IndexEntry:
    return IndexEntry(tab, kind, name, path[-1].ref or "", tuple(subject.key for subject in path))


def _live(scene: Scene) -> Iterator[IndexEntry]:
    snapshot = scene.snapshot
    if plan := snapshot.plan:
        yield from (
            _of("plan", f"issue {each.id}", each.title, IssueSubject(each, plan)) for each in plan.issues
        )
    for draft in snapshot.plan_drafts:
        yield _of("plan", "draft", draft.topic, ListedDraft(draft))._replace(opened=True)
    for task in snapshot.board.tasks:
        yield _of("tasks", f"task {task.id}", task.title, TaskSubject(task, snapshot.board))
    for node in snapshot.durable.board.tasks:
        if not node.state.dormant:
            yield _of("tasks", f"task {node.name}", node.title, subject_of(node, scene))
    yield from (
        _of("plan", "artifact", each.name, artifact_subject(each)) for each in snapshot.state.artifacts
    )
    for node, attempt in snapshot.durable.attempts:
        yield _of("runs", f"run {attempt.run.id}", node.title, RunSubject(node, attempt))


def _catalogue(scene: Scene) -> Iterator[IndexEntry]:
    catalogue = scene.snapshot.catalogue
    projects = {each.id: ProjectSubject(each) for each in catalogue.projects}

    def within(project_id: str | None) -> tuple[Subject, ...]:
        return (projects[project_id],) if project_id in projects and project_id != catalogue.current else ()

    for panel in catalogue.panels:
        yield _of("projects", "panel", panel.name, PanelSubject(panel))._replace(
            opened=panel.definition is not None
        )
    for subject in projects.values():
        yield _of("projects", "project", subject.project.name, subject)
    for milestone in catalogue.milestones:
        yield _of(
            "projects",
            "milestone",
            milestone.title,
            *within(milestone.project_id),
            MilestoneSubject(milestone),
        )
    for automation_view in catalogue.automations:
        automation = automation_view.automation
        yield _of(
            "projects",
            "automation",
            automation.name,
            *within(automation.project_id),
            AutomationSubject(automation_view),
        )
    for note_view in catalogue.notes:
        yield _of(
            "projects",
            "note",
            note_view.note.title,
            *within(note_view.note.project_id),
            NoteSubject(note_view),
        )


def _specs(scene: Scene) -> Iterator[IndexEntry]:
    roots = scene.snapshot.openspec.roots
    yield from (
        _of("specs", "change", each.label, ChangeSubject(each)) for root in roots for each in root.changes
    )
    yield from (_of("specs", "spec", each.id, SpecSubject(each)) for root in roots for each in root.specs)


def _archived_by_name(scene: Scene) -> Iterator[IndexEntry]:
    """A reference that was copied while a change was open still finds it once it is archived."""
    for each in archived_changes(scene):
        ref = each.ref.replace(each.name, DATED.sub("", each.name))
        yield _of("history", "archived", each.label, each)._replace(ref=ref)


def _boxes(scene: Scene) -> Iterator[IndexEntry]:
    for change in scene.snapshot.openspec.changes:
        for section in sections_of(change.tasks):
            yield _of(
                "specs", "section", section.title, ChangeSubject(change), SectionSubject(change, section)
            )
        for box in change.tasks:
            yield _of("specs", "task", box.text, ChangeSubject(change), checkbox_subject(change, box))

"""A project, one of its milestones or updates, a note and a panel."""

from __future__ import annotations

from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base.disk.places import Place
from nexus_tui.core.work.live.state import NoteView, Progress
from nexus_tui.tui.present.lines import Line, Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.progress import bar
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class
from nexus_tui.tui.subjects.graph import task_para
from nexus_tui.tui.subjects.work import subject_of

if TYPE_CHECKING:
    from nexus_tui.core.work.planning.notes import NoteText
    from nexus_tui.core.work.planning.panels import Panel
    from nexus_tui.core.work.projects import Milestone, Project, Update

HEALTH = {
    "unknown": dim("no update yet"),
    "on_track": Span("✓ on track", "good"),
    "at_risk": Span("! at risk", "warn"),
    "off_track": Span("✗ off track", "bad"),
}
_TASKS_SHOWN = 50


def progress_of(scene: Scene, owner: str) -> Line:
    done, total = scene.snapshot.catalogue.progress.get(owner, Progress())
    return line(*bar(done, total, 5), f" {done}/{total}") if total else ()


def _tasks_of(scene: Scene, owner: str) -> list[Para]:
    """Those of a project or a milestone, the open ones first."""
    nodes = [
        node
        for node in scene.snapshot.durable.board.tasks
        if owner in (node.state.task.project_id, node.state.task.milestone_id)
    ]
    nodes.sort(key=lambda node: node.state.closed)
    paras = [task_para(subject_of(node, scene), scene) for node in nodes[:_TASKS_SHOWN]]
    more = [text(dim(f"and {len(nodes) - len(paras)} more"))] if len(nodes) > len(paras) else []
    return section("In this workspace", [*paras, *more])


def _target(scene: Scene, at: int | None) -> list[Para]:
    return field("Target", scene.when(at / 1000)) if at is not None else []


@subject_class
class ProjectSubject(Subject):
    noun = "a project"
    tabs = ("projects",)

    project: Project

    @property
    def ref(self) -> str:
        return self.project.ref

    @property
    def search_text(self) -> str:
        return " ".join(filter(None, (self.project.brief, self.project.outcome, self.project.description)))

    @property
    def status(self) -> Span:
        return HEALTH[self.project.health] if self.project.status == "active" else dim(self.project.status)

    def page(self, scene: Scene) -> Page:
        project = self.project
        paras = (
            text(Span(project.name, "strong")),
            *([text(project.brief)] if project.brief else []),
            *field("Outcome", project.outcome),
            *field("Tasks", *progress_of(scene, project.id)),
            *_target(scene, project.target_at),
            *field("Owner", project.owner_id),
            *field("Folder", project.workspace_root),
            *section("Success", bullets(project.success_criteria)),
            *section("Scope", bullets(f"{key}: {value}" for key, value in project.scope.items())),
            *section("Not goals", bullets(project.non_goals)),
            *section("Description", project.description),
            *section("Instructions for agents", project.instructions),
            *_tasks_of(scene, project.id),
        )
        return Page(f"Project {project.id}", (self.status,), paras)


@subject_class
class MilestoneSubject(Subject):
    noun = "a milestone"
    tabs = ("projects",)

    milestone: Milestone

    @property
    def state(self) -> Hashable:
        return self.milestone.status

    @property
    def ref(self) -> str:
        return self.milestone.ref

    def page(self, scene: Scene) -> Page:
        milestone = self.milestone
        paras = (
            text(Span(milestone.title, "strong")),
            *([text(milestone.description)] if milestone.description else []),
            *_target(scene, milestone.target_at),
            *field("Tasks", *progress_of(scene, milestone.id)),
            *_tasks_of(scene, milestone.id),
        )
        return Page(f"Milestone {milestone.id}", line(dim(milestone.status)), paras)


def update_page(scene: Scene, update: Update) -> Page:
    paras = (
        text(update.summary),
        *section("Progress", bullets(update.progress)),
        *section("Risks", bullets(update.risks)),
        *section("Next", bullets(update.next_steps)),
    )
    by = "you" if update.actor == "user" else "an agent"
    return Page(f"Update by {by}, {scene.time(update.created_at / 1000)}", (HEALTH[update.health],), paras)


@subject_class
class NoteSubject(Subject):
    noun = "a note"
    tabs = ("projects",)

    note_view: NoteView
    earlier: NoteText | None = None
    """One of its earlier texts, in place of the present one."""

    @property
    def key(self) -> Hashable:
        return self.earlier.id if self.earlier else self.ref

    @property
    def state(self) -> Hashable:
        return self.note_view.note.version

    @property
    def ref(self) -> str:
        return self.note_view.note.ref

    @property
    def search_text(self) -> str:
        note = self.note_view.note
        return f"{note.status} {' '.join(note.tags)} {(self.earlier or note).markdown}"

    def page(self, scene: Scene) -> Page:
        note = self.note_view.note
        shown = self.earlier or note
        badge = f"version {self.earlier.version}" if self.earlier else note.status
        return Page(
            shown.title, line(dim(badge)), tuple(field("Tags", ", ".join(note.tags))), markdown=shown.markdown
        )


@subject_class
class PanelSubject(Subject):
    noun = "a panel"
    tabs = ("projects",)

    panel: Panel

    @property
    def ref(self) -> str:
        return self.panel.ref

    def place(self, scene: Scene) -> Place:
        return Place(Path(self.panel.path))

    def page(self, scene: Scene) -> Page:
        panel = self.panel
        advice = (
            "Enter shows it." + scene.offer(" After an edit, {} activates the new file.", "panel.activate")
            if panel.definition
            else scene.offer("{} activates it.", "panel.activate")
        )
        paras = (text(panel.description or panel.idea), text(dim(advice)), *field("File", panel.path))
        return Page(f"Panel: {panel.name}", line(dim(panel.status)), paras)

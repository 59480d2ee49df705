"""Projects: one project with its milestones, updates, notes and automations, and then the others."""

from typing import TYPE_CHECKING

from nexus_tui.core.work.live.state import AutomationView, NoteView
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.automations import AutomationSubject
from nexus_tui.tui.subjects.base import StaticPage, Subject
from nexus_tui.tui.subjects.graph import GLYPHS
from nexus_tui.tui.subjects.projects import (
    HEALTH,
    MilestoneSubject,
    NoteSubject,
    PanelSubject,
    ProjectSubject,
    progress_of,
    update_page,
)
from nexus_tui.tui.views.list.base import View, work_trouble
from nexus_tui.tui.views.list.rows import Parts, Row, group, heading, hint
from nexus_tui.tui.views.projects.panel import PanelView

if TYPE_CHECKING:
    from nexus_tui.core.work.projects import Milestone, Project, Update

_MILESTONE_GLYPHS = {
    "planned": GLYPHS["ready"],
    "active": GLYPHS["working"],
    "completed": GLYPHS["done"],
    "cancelled": dim("-"),
}
_UPDATES_SHOWN = 3


class ProjectsView(View):
    tab = "projects"

    def __init__(self, project_id: str | None = None) -> None:
        """With no id it shows the workspace's project, and whatever belongs to none."""
        super().__init__()
        self._project_id = project_id

    def project(self, scene: Scene) -> "Project | None":
        catalogue = scene.snapshot.catalogue
        return next(
            (each for each in catalogue.projects if each.id == (self._project_id or catalogue.current)), None
        )

    def rows(self, scene: Scene) -> Parts:
        if scene.snapshot.work is None:
            return [hint("Reading the projects…")]
        catalogue, project, top = scene.snapshot.catalogue, self.project(scene), self._project_id is None
        owners = {project.id if project else "", *([None] if top else [])}
        everywhere = top and bool(self.words)
        notes = sorted(
            (each for each in catalogue.notes if everywhere or each.note.project_id in owners),
            key=lambda each: (not each.note.pinned, -each.note.created_at, -len(each.note.id), each.note.id),
        )
        kept = [each for each in notes if each.note.status != "trashed"]
        automation_views = [
            each for each in catalogue.automations if everywhere or each.automation.project_id in owners
        ]
        panels = [each for each in catalogue.panels if top or each.project_id in owners]
        rows = [
            *work_trouble(scene),
            *(self._project_rows(scene, project) if project else []),
            *group("AUTOMATIONS", [_automation_row(scene, each) for each in automation_views]),
            *group("NOTES", [_note_row(scene, each) for each in kept]),
            *group(
                "PANELS",
                [Row(line(each.name), line(dim(each.status)), PanelSubject(each)) for each in panels],
            ),
            *group(
                "OTHER PROJECTS" if project else "PROJECTS",
                [_project_row(scene, each) for each in catalogue.projects if top and each.id not in owners],
            ),
            *group("TRASH", [_note_row(scene, each) for each in notes if each.note.status == "trashed"]),
        ]
        return rows or [
            hint("No projects, notes or automations." + scene.offer(" {} makes one.", "project.new"))
        ]

    def about(self, scene: Scene) -> Subject | None:
        project = self.project(scene)
        return ProjectSubject(project) if project else None

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        if isinstance(subject, ProjectSubject) and subject.project != self.project(scene):
            return ProjectsView(subject.project.id)
        return (
            PanelView(subject.panel.id)
            if isinstance(subject, PanelSubject) and subject.panel.definition
            else None
        )

    def _project_rows(self, scene: Scene, project: "Project") -> Parts:
        catalogue = scene.snapshot.catalogue
        updates = [each for each in catalogue.updates if each.project_id == project.id]
        shown = updates if self._project_id or self.words else updates[:_UPDATES_SHOWN]
        return [
            heading("PROJECT", *progress_of(scene, project.id)),
            _project_row(scene, project, "strong"),
            *group(
                "MILESTONES",
                [
                    _milestone_row(scene, each)
                    for each in catalogue.milestones
                    if each.project_id == project.id
                ],
            ),
            *group(
                "UPDATES",
                [_update_row(scene, each) for each in shown],
                "latest" if len(shown) < len(updates) else "",
            ),
        ]


class NoteHistoryView(View):
    def __init__(self, note_id: str) -> None:
        super().__init__()
        self._note_id = note_id

    def rows(self, scene: Scene) -> Parts:
        note_view = next(
            (each for each in scene.snapshot.catalogue.notes if each.note.id == self._note_id), None
        )
        if note_view is None:
            return [hint("This note is no longer here. Esc goes back.")]
        earlier = [
            Row(
                line(dim(f"{each.version} "), each.title),
                line(dim(f"replaced by {each.replaced_by} {scene.age(each.created_at / 1000):>3}")),
                NoteSubject(note_view, each),
            )
            for each in note_view.earlier
        ]
        return [heading("NOW"), _note_row(scene, note_view), *group("EARLIER TEXTS", earlier)]

    def starts_on(self, subject: Subject | None) -> bool:
        return isinstance(subject, NoteSubject) and subject.earlier is not None


def _project_row(scene: Scene, project: "Project", tone: str = "") -> Row:
    subject = ProjectSubject(project)
    return Row(line(Span(project.name, tone)), (subject.status,), subject)


def _milestone_row(scene: Scene, milestone: "Milestone") -> Row:
    late = (
        milestone.status in ("planned", "active") and (milestone.target_at or float("inf")) < scene.now * 1000
    )
    right = line(Span("late " if late else "", "warn"), *progress_of(scene, milestone.id))
    return Row(
        line(_MILESTONE_GLYPHS[milestone.status], " ", milestone.title), right, MilestoneSubject(milestone)
    )


def _update_row(scene: Scene, update: "Update") -> Row:
    health = HEALTH[update.health]
    mark = Span("·" if update.health == "unknown" else health.text[0], health.tone)
    subject = StaticPage(update.id, update_page(scene, update))
    return Row(line(mark, " ", update.summary), line(dim(scene.age(update.created_at / 1000))), subject)


def _note_row(scene: Scene, note_view: NoteView) -> Row:
    note = note_view.note
    right = f"{'' if note.status == 'inbox' else note.status} {scene.age(note.updated_at / 1000):>3}"
    return Row(
        line(Span("* " if note.pinned else "", "warn"), note.title), line(dim(right)), NoteSubject(note_view)
    )


def _automation_row(scene: Scene, automation_view: AutomationView) -> Row:
    subject, automation = AutomationSubject(automation_view), automation_view.automation
    glyph = (
        Span("!", "warn")
        if automation.announcement or automation.failure
        else GLYPHS["ready" if automation.enabled else "held"]
    )
    return Row(line(glyph, " ", automation.name), (subject.next_time(scene),), subject)

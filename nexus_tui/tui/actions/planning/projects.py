"""Making anything in the Projects view, and editing a project or a milestone."""

from collections.abc import Awaitable, Callable
from functools import partial

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.written import Written
from nexus_tui.core.work.projects import (
    Milestone,
    MilestoneFields,
    Project,
    ProjectFields,
    Update,
    UpdateFields,
)
from nexus_tui.core.work.service import Work
from nexus_tui.tui.actions.planning import automations, notes, panels
from nexus_tui.tui.actions.work import contracts
from nexus_tui.tui.actions.work.durable import perform
from nexus_tui.tui.actions.work.records import record_form, unchanged
from nexus_tui.tui.commands.areas.planning import (
    ADVANCE_MILESTONE,
    EDIT_MILESTONE,
    EDIT_PROJECT,
    MILESTONE_TASK,
    NEW_RECORD,
    REPORT_HEALTH,
)
from nexus_tui.tui.dialogs.boxes import Box, moment
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.projects import MilestoneSubject, ProjectSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.list.rows import Row

_PROJECT = (
    Box("name", "name", required=True),
    Box("outcome", "outcome", "what will be true when it is done"),
    Box("success", "successCriteria", "one criterion a line", "lines"),
    moment("target", "targetAt"),
    Box("rules", "instructions", "told to every agent on its tasks"),
    Box("folder", "workspaceRoot", "makes it that folder's current project"),
    Box("status", "status", "planned, active, paused, completed, archived", "word"),
)
_MILESTONE = (Box("title", "title", required=True), Box("about", "description"), moment("target", "targetAt"))
_UPDATE = (
    Box("summary", "summary", required=True),
    Box("health", "health", "on track, at risk or off track", "word", required=True),
    Box("progress", "progress", "one a line", "lines"),
    Box("risks", "risks", kind="lines"),
    Box("next", "nextSteps", kind="lines"),
)
_NEXT = {"planned": "active", "active": "completed", "completed": "cancelled", "cancelled": "planned"}


@handles(NEW_RECORD)
async def new(ui: Ui, target: Target) -> None:
    about = (
        target.subject if isinstance(target.subject, ProjectSubject) else ui.browser.view.about(target.scene)
    )
    project = about.project if isinstance(about, ProjectSubject) else None
    owner = project.id if project else None
    makers: dict[str, Callable[[], Awaitable[None]]] = {
        "Note": partial(notes.create, ui, target, owner),
        "Automation": partial(automations.create, ui, target, owner),
        **(
            {
                "Milestone": partial(_milestone, ui, target, project),
                "Update": partial(_update, ui, target, project),
            }
            if project
            else {}
        ),
        "Task": partial(contracts.create, ui, target, owner),
        "Project": partial(_create, ui, target),
        "Panel": partial(panels.create, ui, target),
    }
    where = f"in {project.name}" if project else ""
    rows = [
        Row(line(name), line(dim("" if name in ("Project", "Panel") else where)), Choice(name, make))
        for name, make in makers.items()
    ]
    await ui.open(Picker(target, "New", "what?", lambda _: rows))


@handles(EDIT_PROJECT)
async def edit(ui: Ui, target: Target[ProjectSubject]) -> None:
    subject = target.subject
    seen = subject.project

    def context(scene: Scene) -> Page:
        unchanged(
            seen, next((each for each in scene.snapshot.catalogue.projects if each.id == seen.id), None)
        )
        return subject.page(scene)

    await record_form(
        ui,
        target,
        "Project",
        _PROJECT,
        context,
        lambda work, raw: work.planning.update_project(seen.id, seen.version, raw),
        editing=seen,
    )


@handles(REPORT_HEALTH)
async def report(ui: Ui, target: Target[ProjectSubject]) -> None:
    await _update(ui, target, target.subject.project)


@handles(EDIT_MILESTONE)
async def edit_milestone(ui: Ui, target: Target[MilestoneSubject]) -> None:
    subject = target.subject
    seen = subject.milestone
    await record_form(
        ui, target, "Milestone", _MILESTONE, subject.page, partial(_change_milestone, seen), editing=seen
    )


@handles(ADVANCE_MILESTONE)
async def advance_milestone(ui: Ui, target: Target[MilestoneSubject]) -> None:
    subject = target.subject
    seen, status = subject.milestone, _NEXT[subject.milestone.status]
    await perform(
        ui,
        target,
        f"made “{seen.title}” {status}",
        lambda work: _change_milestone(seen, work, {"status": status}),
    )


@handles(MILESTONE_TASK)
async def add_milestone_task(ui: Ui, target: Target[MilestoneSubject]) -> None:
    subject = target.subject
    await contracts.create(ui, target, subject.milestone.project_id, subject.milestone.id)


def _change_milestone(seen: Milestone, work: Work, changes: Raw) -> Written[Milestone]:
    return work.planning.update_milestone(seen.project_id, seen.id, seen.version, changes)


async def _create(ui: Ui, target: Target) -> None:
    about = Page(
        "Projects",
        paras=(
            text("A project is a goal with milestones, notes and automations. It may span repositories."),
        ),
    )
    here = {} if target.scene.snapshot.catalogue.current else {"workspaceRoot": str(target.workspace.root)}
    await record_form(
        ui,
        target,
        "New project",
        _PROJECT,
        lambda _: about,
        lambda work, raw: work.planning.create_project(ProjectFields.parse(raw)),
        initial=here,
    )


async def _milestone(ui: Ui, target: Target, project: Project) -> None:
    await record_form(
        ui,
        target,
        "New milestone",
        _MILESTONE,
        ProjectSubject(project).page,
        lambda work, raw: work.planning.add_milestone(project.id, MilestoneFields.parse(raw)),
    )


async def _update(ui: Ui, target: Target, project: Project) -> None:
    def save(work: Work, raw: Raw) -> Written[Update]:
        added = work.planning.add_update(project.id, UpdateFields.parse(raw))
        return Written(added.value[0], added.edit)

    await record_form(
        ui,
        target,
        "New update",
        _UPDATE,
        ProjectSubject(project).page,
        save,
    )

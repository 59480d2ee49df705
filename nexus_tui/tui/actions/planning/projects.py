"""Making anything in the Projects view, and editing a project or a milestone."""

from collections.abc import Awaitable, Callable
from functools import partial

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.work import projects
from nexus_tui.core.work.projects import Milestone, MilestoneFields, Project, ProjectFields, UpdateFields
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.tui.actions.planning import automations, notes, panels
from nexus_tui.tui.actions.work import contracts
from nexus_tui.tui.actions.work.durable import write_work
from nexus_tui.tui.actions.work.records import Box, moment, record_form, unchanged
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.projects import MilestoneSubject, ProjectSubject
from nexus_tui.tui.views.projects import ProjectsView
from nexus_tui.tui.views.rows import Row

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


async def new(desk: Desk) -> None:
    shown = desk.view.project(desk.scene) if isinstance(desk.view, ProjectsView) else None
    project = desk.target.project if isinstance(desk.target, ProjectSubject) else shown
    owner = project.id if project else None
    makers: dict[str, Callable[[], Awaitable[None]]] = {
        "Note": partial(notes.create, desk, owner),
        "Automation": partial(automations.create, desk, owner),
        **(
            {"Milestone": partial(_milestone, desk, project), "Update": partial(_update, desk, project)}
            if project
            else {}
        ),
        "Task": partial(contracts.create, desk, owner),
        "Project": partial(_create, desk),
        "Panel": partial(panels.create, desk),
    }
    where = f"in {project.name}" if project else ""
    rows = [
        Row(line(name), line(dim("" if name in ("Project", "Panel") else where)), Choice(name, make))
        for name, make in makers.items()
    ]
    await desk.app.push_screen(Picker(desk, "New", "what?", lambda _: rows))


async def edit(desk: Desk) -> None:
    if isinstance(subject := desk.target, ProjectSubject):
        seen = subject.project

        def context(scene: Scene) -> Page:
            unchanged(
                seen, next((each for each in scene.snapshot.catalogue.projects if each.id == seen.id), None)
            )
            return subject.page(scene)

        await record_form(
            desk,
            "Project",
            _PROJECT,
            context,
            lambda tx, raw: projects.update(tx, seen.id, seen.version, raw),
            editing=seen,
        )


async def report(desk: Desk) -> None:
    if isinstance(subject := desk.target, ProjectSubject):
        await _update(desk, subject.project)


async def edit_milestone(desk: Desk) -> None:
    if isinstance(subject := desk.target, MilestoneSubject):
        seen = subject.milestone
        await record_form(
            desk, "Milestone", _MILESTONE, subject.page, partial(_change_milestone, seen), editing=seen
        )


async def advance_milestone(desk: Desk) -> None:
    if isinstance(subject := desk.target, MilestoneSubject):
        seen, status = subject.milestone, _NEXT[subject.milestone.status]
        await write_work(
            desk, f"made “{seen.title}” {status}", lambda tx: _change_milestone(seen, tx, {"status": status})
        )


async def add_milestone_task(desk: Desk) -> None:
    if isinstance(subject := desk.target, MilestoneSubject):
        await contracts.create(desk, subject.milestone.project_id, subject.milestone.id)


def _change_milestone(seen: Milestone, tx: Transaction, changes: Raw) -> Milestone:
    return tx.patch(tx.expect(Milestone, seen.id, seen.version), MilestoneFields, changes)


async def _create(desk: Desk) -> None:
    about = Page(
        "Projects",
        paras=(
            text("A project is a goal with milestones, notes and automations. It may span repositories."),
        ),
    )
    here = {} if desk.scene.snapshot.catalogue.current else {"workspaceRoot": str(desk.workspace.root)}
    await record_form(
        desk,
        "New project",
        _PROJECT,
        lambda _: about,
        lambda tx, raw: projects.create(tx, ProjectFields.parse(raw)),
        initial=here,
    )


async def _milestone(desk: Desk, project: Project) -> None:
    await record_form(
        desk,
        "New milestone",
        _MILESTONE,
        ProjectSubject(project).page,
        lambda tx, raw: projects.add_milestone(tx, project.id, MilestoneFields.parse(raw)),
    )


async def _update(desk: Desk, project: Project) -> None:
    await record_form(
        desk,
        "New update",
        _UPDATE,
        ProjectSubject(project).page,
        lambda tx, raw: projects.add_update(tx, project.id, UpdateFields.parse(raw)),
    )

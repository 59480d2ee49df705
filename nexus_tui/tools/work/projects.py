"""The mode `project`."""

from typing import Any

from nexus_tui.core.work.projects import (
    Milestone,
    MilestoneFields,
    Project,
    ProjectFields,
    ProjectFilter,
    UpdateFields,
)
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.records import Flag, Paging, Record, Text
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.verb import Patching, Verb, documents, listed, opening


class OneProject(Record):
    project_id: Text


class Within(OneProject, Paging):
    pass


class ProjectPatch(OneProject, Patching):
    pass


class MilestonePatch(ProjectPatch):
    milestone_id: Text


class NewMilestone(OneProject, MilestoneFields):
    pass


class NewUpdate(OneProject, UpdateFields):
    pass


class Folder(Record):
    workspace_path: Text = "."
    auto_create: Flag = False


def _written(project: Project) -> Result:
    return {"project": project.document(), **opening(project)}


def _get(work: Work, args: OneProject) -> Result:
    details = work.planning.project(args.project_id)
    return {
        "project": details.project.document(),
        "milestones": documents(details.milestones),
        "updates": documents(details.latest_updates),
    }


def _update(work: Work, args: ProjectPatch) -> Result:
    return _written(work.planning.update_project(args.project_id, args.expected_version, args.changes).value)


def _resolve(work: Work, args: Folder) -> Result:
    if args.auto_create:
        project, created = work.planning.ensure_project_at(args.workspace_path).value
    else:
        project, created = work.planning.project_at(args.workspace_path), False
    return {"match": {"project": project.document(), "created": created}, **opening(project)}


def _milestones(work: Work, args: Within) -> Result:
    found = work.planning.project(args.project_id).milestones
    return {"items": documents(found[args.offset : args.offset + args.limit]), "total": len(found)}


def _with_project(work: Work, milestone: Milestone) -> Result:
    return {
        "milestone": milestone.document(),
        **_written(work.planning.project(milestone.project_id).project),
    }


def _create_milestone(work: Work, args: NewMilestone) -> Result:
    return _with_project(work, work.planning.add_milestone(args.project_id, args).value)


def _update_milestone(work: Work, args: MilestonePatch) -> Result:
    changed = work.planning.update_milestone(
        args.project_id, args.milestone_id, args.expected_version, args.changes
    )
    return _with_project(work, changed.value)


def _create_update(work: Work, args: NewUpdate) -> Result:
    update, project = work.planning.add_update(args.project_id, args).value
    return {"update": update.document(), **_written(project)}


VERBS: dict[str, Verb[Any]] = {
    "list": Verb(ProjectFilter, lambda work, args: listed(work.planning.list_projects(args))),
    "get": Verb(OneProject, _get),
    "create": Verb(
        ProjectFields, lambda work, args: _written(work.planning.create_project(args).value), "create_project"
    ),
    "update": Verb(ProjectPatch, _update, "update_project"),
    "resolve_workspace": Verb(Folder, _resolve, "resolve_project_workspace"),
    "list_milestones": Verb(Within, _milestones),
    "create_milestone": Verb(NewMilestone, _create_milestone, "create_project_milestone"),
    "update_milestone": Verb(MilestonePatch, _update_milestone, "update_project_milestone"),
    "list_updates": Verb(
        Within, lambda work, args: listed(work.planning.list_updates(args.project_id, args))
    ),
    "create_update": Verb(NewUpdate, _create_update, "create_project_update"),
}

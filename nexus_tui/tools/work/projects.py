"""The mode `project`."""

from typing import Any

from nexus_tui.core.base.errors import NotFound
from nexus_tui.core.work import projects
from nexus_tui.core.work.projects import MilestoneFields, Project, ProjectFields, Status, Update, UpdateFields
from nexus_tui.core.work.store.records import Flag, Paging, Record, Text
from nexus_tui.core.work.store.transaction import Transaction, matching
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.verb import Patching, Verb, documents, listed, opening


class ProjectFilter(Paging):
    status: Status | None = None
    search: str = ""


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


def _list(tx: Transaction, args: ProjectFilter) -> Result:
    search = matching(args.search, "name", "brief", "description", "outcome")
    return listed(tx.page(Project, args, search, status=args.status))


def _get(tx: Transaction, args: OneProject) -> Result:
    project = tx.get(Project, args.project_id)
    return {
        "project": project.document(),
        "milestones": documents(projects.milestones(tx, project.id)),
        "updates": documents(tx.latest(Update, 5, project_id=project.id)),
    }


def _resolve(tx: Transaction, args: Folder) -> Result:
    found = projects.at_folder(tx, args.workspace_path)
    if found is None and not args.auto_create:
        raise NotFound(f"No project is bound to {args.workspace_path}")
    project = found or projects.create_for(tx, args.workspace_path)
    return {"match": {"project": project.document(), "created": found is None}, **opening(project)}


def _milestones(tx: Transaction, args: Within) -> Result:
    found = projects.milestones(tx, tx.get(Project, args.project_id).id)
    return {"items": documents(found[args.offset : args.offset + args.limit]), "total": len(found)}


def _create_milestone(tx: Transaction, args: NewMilestone) -> Result:
    milestone = projects.add_milestone(tx, args.project_id, args)
    return {"milestone": milestone.document(), **_written(tx.get(Project, args.project_id))}


def _update_milestone(tx: Transaction, args: MilestonePatch) -> Result:
    found = projects.milestone_of(tx, args.project_id, args.milestone_id)
    milestone = tx.patch(
        tx.expect(type(found), found.id, args.expected_version), MilestoneFields, args.changes
    )
    return {"milestone": milestone.document(), **_written(tx.get(Project, args.project_id))}


def _create_update(tx: Transaction, args: NewUpdate) -> Result:
    update = projects.add_update(tx, args.project_id, args)
    return {"update": update.document(), **_written(tx.get(Project, args.project_id))}


VERBS: dict[str, Verb[Any]] = {
    "list": Verb(ProjectFilter, _list),
    "get": Verb(OneProject, _get),
    "create": Verb(ProjectFields, lambda tx, args: _written(projects.create(tx, args)), "create_project"),
    "update": Verb(
        ProjectPatch,
        lambda tx, args: _written(projects.update(tx, args.project_id, args.expected_version, args.changes)),
        "update_project",
    ),
    "resolve_workspace": Verb(
        Folder, _resolve, "resolve_project_workspace", writes=lambda args: args.auto_create
    ),
    "list_milestones": Verb(Within, _milestones),
    "create_milestone": Verb(NewMilestone, _create_milestone, "create_project_milestone"),
    "update_milestone": Verb(MilestonePatch, _update_milestone, "update_project_milestone"),
    "list_updates": Verb(
        Within, lambda tx, args: listed(tx.page(Update, args, project_id=tx.get(Project, args.project_id).id))
    ),
    "create_update": Verb(NewUpdate, _create_update, "create_project_update"),
}

"""Projects, their milestones, and the updates that report on them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from nexus_tui.core.base import git
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput, NotFound
from nexus_tui.core.work.store.errors import Taken
from nexus_tui.core.work.store.models import Actor
from nexus_tui.core.work.store.records import (
    Flag,
    Json,
    Moment,
    Paging,
    Record,
    Stored,
    Text,
    Texts,
    Versioned,
    Whole,
)
from nexus_tui.core.work.store.transaction import Transaction

Status = Literal["planned", "active", "paused", "completed", "cancelled", "archived"]
Health = Literal["unknown", "on_track", "at_risk", "off_track"]


class ProjectFields(Record):
    name: Text
    status: Status = "active"
    health: Health = "unknown"
    brief: str | None = None
    description: str | None = None
    instructions: str | None = None
    outcome: str | None = None
    success_criteria: Texts = ()
    scope: Json
    non_goals: Texts = ()
    owner_id: str | None = None
    default_agent_id: Text | None = None
    target_at: Moment | None = None
    workspace_root: Text | None = None


class Project(ProjectFields, Versioned):
    table, noun, prefix = "projects", "project", "p"

    @property
    def live(self) -> bool:
        return self.status in ("planned", "active", "paused")


class MilestoneFields(Record):
    title: Text
    description: str | None = None
    status: Literal["planned", "active", "completed", "cancelled"] = "planned"
    target_at: Moment | None = None
    sort_order: Whole = 0


class Milestone(MilestoneFields, Versioned):
    table, noun, prefix = "milestones", "milestone", "m"

    project_id: str


class UpdateFields(Record):
    health: Health
    summary: Text
    progress: Texts = ()
    risks: Texts = ()
    next_steps: Texts = ()


class Update(UpdateFields, Stored):
    table, noun, prefix = "updates", "update", "u"

    project_id: str
    actor: Actor


class ProjectFilter(Paging):
    status: Status | None = None
    search: str = ""


class InProject(Paging):
    project_id: Text | None = None
    all_projects: Flag = False

    def scope(self, tx: Transaction) -> str | None:
        """The id of the project named, else of the current one. None stands for all projects."""
        project = None if self.all_projects else chosen(tx, self.project_id)
        return project.id if project else None


def create(tx: Transaction, new: ProjectFields) -> Project:
    return bind(tx, tx.add(Project, **dict(new)))


def update(tx: Transaction, project_id: str, version: int | None, patch: Raw) -> Project:
    return bind(tx, tx.patch(tx.expect(Project, project_id, version), ProjectFields, patch))


def at_folder(tx: Transaction, path: str) -> Project | None:
    """The project of `path`, or of the nearest folder above it. All worktrees of a repository share projects."""
    for folder in _candidates(real_path(tx, path)):
        if bound := tx.all(Project, workspace_root=str(folder)):
            return max(reversed(bound), key=lambda project: project.live)
    return None


def current(tx: Transaction) -> Project | None:
    found = at_folder(tx, tx.workspace) if tx.ids(Project, most=1) else None
    return found if found and found.live else None


def chosen(tx: Transaction, project_id: str | None) -> Project | None:
    """The project that was named, else the workspace's."""
    return tx.get(Project, project_id) if project_id else current(tx)


def create_for(tx: Transaction, path: str) -> Project:
    folder = real_path(tx, path)
    if not folder.is_dir():
        raise NotFound(f"{folder} is not a folder")
    root = _checkouts(top)[0] if (top := git.top_level(folder)) else folder
    return create(
        tx, ProjectFields.parse({"name": root.name.strip() or "Project", "workspaceRoot": str(root)})
    )


def real_path(tx: Transaction, path: str) -> Path:
    try:
        return Path(os.path.realpath(Path(tx.workspace, os.path.expanduser(path))))
    except ValueError as error:
        raise InvalidInput(f"{path[:100]!r} is not a path") from error


def milestones(tx: Transaction, project_id: str) -> list[Milestone]:
    return sorted(tx.all(Milestone, project_id=project_id), key=lambda each: each.sort_order)


def milestone_of(tx: Transaction, project_id: str | None, milestone_id: str) -> Milestone:
    milestone = tx.get(Milestone, milestone_id)
    if project_id and tx.get(Project, project_id).id != milestone.project_id:
        raise NotFound(f"Project {project_id} has no milestone {milestone.id}")
    return milestone


def add_milestone(tx: Transaction, project_id: str, new: MilestoneFields) -> Milestone:
    project = tx.get(Project, project_id)
    fields: dict[str, Any] = new.only(MilestoneFields)
    if "sort_order" not in new.model_fields_set:
        fields["sort_order"] = max((each.sort_order for each in milestones(tx, project.id)), default=0)
    return tx.add(Milestone, project_id=project.id, **fields)


def add_update(tx: Transaction, project_id: str, new: UpdateFields) -> Update:
    project = tx.revise(tx.get(Project, project_id), health=new.health)
    return tx.add(Update, project_id=project.id, actor=tx.actor, **new.only(UpdateFields))


def bind(tx: Transaction, project: Project) -> Project:
    """A folder has at most one live project, or nobody could tell which is the current one."""
    if project.workspace_root is None:
        return project
    root = str(real_path(tx, project.workspace_root))
    for other in tx.all(Project, workspace_root=root):
        if other.id != project.id and other.live and project.live:
            raise Taken(other, f"{root} already belongs to the project {other.id}, {other.name}")
    return tx.put(project.but(workspace_root=root))


def _checkouts(top: Path) -> list[Path]:
    """Those of the repository, the main one first. A task's checkout stands in for the user's."""
    pooled = git.pooled(top)
    return git.worktrees((pooled and git.top_level(pooled.workspace)) or top) or [top]


def _candidates(path: Path) -> Iterator[Path]:
    top = git.top_level(path)
    others = _checkouts(top) if top else []
    for folder in (path, *path.parents):
        yield folder
        if top and folder.is_relative_to(top):
            yield from (other / folder.relative_to(top) for other in others if other != top)

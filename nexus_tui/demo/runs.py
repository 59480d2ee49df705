"""The demo's durable work: its settings, its project, the run that it opens with, and the end of all its runs."""

import json
import sys
import time
from contextlib import suppress

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.planning.automations import AutomationFields
from nexus_tui.core.work.planning.notes import NoteFields
from nexus_tui.core.work.projects import MilestoneFields, ProjectFields, UpdateFields
from nexus_tui.core.work.store.models import Executor, Run
from nexus_tui.core.work.tasks.requests import NewTask, Start
from nexus_tui.core.workspace import Workspace
from nexus_tui.demo import story

_OPENING_TASK = "Write upgrade notes"
_PATIENCE_SECONDS = 10


def configure(home: Home) -> None:
    program = [sys.executable, "-P", "-m", "nexus_tui.demo.standin"]
    agents = (
        f"[agents.{name}]\ncommand = {json.dumps([*program, role], ensure_ascii=False)}\n{preset}\n"
        for name, role, preset in (("main", "work", 'preset = "claude"\n'), ("judge", "judge", ""))
    )
    home.config.mkdir(parents=True, exist_ok=True)
    home.config_file.write_text("".join(agents) + '[judge]\nprovider = "agent"\nagent = "judge"\n', "utf-8")


def add_project(workspace: Workspace) -> None:
    work, planning = workspace.work, workspace.work.planning
    fields = ProjectFields.parse({**story.PROJECT, "workspaceRoot": str(workspace.root)})
    project = planning.create_project(fields).value
    for title, status in story.MILESTONES:
        new = MilestoneFields.parse({"title": title, "status": status})
        milestone = planning.add_milestone(project.id, new).value
    for objective in story.BACKLOG:
        work.create_task(NewTask(objective=objective, milestone_id=milestone.id))
    planning.add_update(project.id, UpdateFields.parse(story.UPDATE))
    planning.create_note(NoteFields(markdown=story.NOTE))
    planning.create_automation(AutomationFields.parse(story.AUTOMATION))


def start_opening_run(workspace: Workspace, executor: Executor) -> Run | None:
    """Its task is accepted by the user, so that the demo has a review to show."""
    snapshot = workspace.observer.refresh("state")
    task = next(task for task in snapshot.board.tasks if task.title == _OPENING_TASK)
    source = workspace.linked_tasks.of_nexus_task(task, snapshot.plan)
    source = source._replace(new=source.new.but(acceptance_policy="verified_then_review"))
    return workspace.linked_tasks.start_run(source, Start(executor=executor)).value.run


def stop_runs(workspace: Workspace) -> None:
    """Supervisors are detached, so they would outlive the demo's folder."""
    with suppress(Error):
        workspace.work.cancel_every_run()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while workspace.work.ledger.leases.held_in(str(workspace.root)) and time.monotonic() < deadline:
        time.sleep(0.02)

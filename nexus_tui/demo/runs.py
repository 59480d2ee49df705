"""The demo's durable work: its settings, its project, the run that it opens with, and the end of all its runs."""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from nexus_tui.core.base import git
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.planning.automations import AutomationFields
from nexus_tui.core.work.planning.notes import NoteFields
from nexus_tui.core.work.projects import MilestoneFields, ProjectFields, UpdateFields
from nexus_tui.core.work.runner.landings import lease_key
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.tasks.requests import NewTask
from nexus_tui.core.workspace import Workspace
from nexus_tui.demo import story

_OPENING_TASK = "Write upgrade notes"
_PATIENCE_SECONDS = 20


def configure(home: Home, root: Path, beat_seconds: float) -> None:
    def quoted(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    program = [sys.executable, "-P", "-m", "nexus_tui.demo.standin"]
    settings = f"""\
[agents.scripted]
command = {quoted([*program, "work", str(beat_seconds)])}
preset = "claude"
[agents.judge]
command = {quoted([*program, "judge"])}
preset = "claude"
[judge]
provider = "agent"
agent = "judge"
[runs]
isolation = "{"worktree" if git.top_level(root) == root else "none"}"
[workspaces.{quoted(str(root))}]
check = ["sh", "check.sh"]
"""
    home.config.mkdir(parents=True, exist_ok=True)
    home.config_file.write_text(settings, "utf-8")


def add_project(workspace: Workspace) -> None:
    work, planning = workspace.work, workspace.work.planning
    fields = ProjectFields.parse({**story.PROJECT, "workspaceRoot": str(workspace.root)})
    project = planning.create_project(fields).value
    for title, status in story.MILESTONES:
        new = MilestoneFields.parse({"title": title, "status": status})
        milestone = planning.add_milestone(project.id, new).value
    for objective, criteria in story.LATER.items():
        work.add_ready_task(
            NewTask(objective=objective, acceptance_criteria=criteria, milestone_id=milestone.id)
        )
    planning.add_update(project.id, UpdateFields.parse(story.UPDATE))
    planning.create_note(NoteFields(markdown=story.NOTE))
    planning.create_automation(AutomationFields.parse(story.AUTOMATION))


def start_opening_run(workspace: Workspace) -> Run | None:
    """Its task is accepted by the user, so that the demo has a review to show."""
    snapshot = workspace.observer.refresh("state")
    task = next(task for task in snapshot.board.tasks if task.title == _OPENING_TASK)
    source = workspace.sources.nexus.original(task, snapshot.plan)
    source = source._replace(new=source.new.but(acceptance_policy="verified_then_review"))
    run = workspace.sources.start_run(source).value.run
    workspace.follow_up()
    return run


def stop_runs(workspace: Workspace) -> None:
    """Supervisors are detached, so they would outlive the demo's folder."""
    for draft in workspace.observer.refresh("state").plan_drafts:
        workspace.plan_drafts.stop(draft.id)
    with suppress(Error):
        workspace.graphs.stop()
    with suppress(Error):
        for pull in workspace.delivery.pulls():
            workspace.delivery.drop(pull)
    with suppress(Error):
        workspace.work.cancel_every_run()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _is_supervised(workspace) and time.monotonic() < deadline:
        time.sleep(0.02)


def _is_supervised(workspace: Workspace) -> bool:
    """A supervisor has its lease before it has started, and still writes after it has given that up."""
    ledger, root = workspace.work.ledger, str(workspace.root)
    holders = ((ledger.leases, root), (ledger.leases, lease_key(root)), (ledger.drivers, root))
    return any(leases.held_in(key) for leases, key in holders) or any(
        each.info["cwd"] == str(workspace.home.data) for each in psutil.process_iter(["cwd"])
    )

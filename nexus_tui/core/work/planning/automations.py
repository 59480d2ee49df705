"""Automations: what they are, and how they are made and changed. `firing` sets them off."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.work import projects
from nexus_tui.core.work.agents.presets import choose_agent
from nexus_tui.core.work.planning.schedules import Trigger
from nexus_tui.core.work.store.errors import refuse_kind
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.records import Flag, Json, Record, Text, Versioned
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import requests

_KINDS = {
    "trigger": ("manual", "schedule"),
    "schedule": ("once", "interval", "cron"),
    "action": ("agent", "task_command"),
}


class AgentAction(Record):
    kind: Literal["agent"]
    instruction: Text
    agent_id: Text | None = None


class CommandAction(Record):
    kind: Literal["task_command"]
    task_id: Text
    command: Json

    @field_validator("command", mode="before")
    @classmethod
    def _accept_a_bare_name(cls, given: Any) -> Any:
        return {"type": given} if isinstance(given, str) else given

    def request(self) -> requests.Command:
        rest = {key: value for key, value in self.command.items() if key != "type"}
        nested = rest.get("commandArgs")
        return requests.read_command(
            str(self.command.get("type")), nested if isinstance(nested, dict) else rest
        )


class AutomationFields(Record):
    name: Text
    description: str | None = None
    trigger: Trigger = Field(default_factory=lambda: Trigger(kind="manual"))
    action: Annotated[AgentAction | CommandAction, Field(discriminator="kind")]
    enabled: Flag = True
    project_id: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_kinds(cls, given: Any) -> Any:
        trigger = given.get("trigger")
        parts = {**given, "schedule": trigger.get("schedule") if isinstance(trigger, dict) else None}
        for name, kinds in _KINDS.items():
            if isinstance(part := parts.get(name), dict):
                refuse_kind(name, part.get("kind"), kinds)
        return given


class Announcement(Record):
    """An agent's change that the user has not yet seen."""

    what: str
    at: int
    workspace: str


class Automation(AutomationFields, Versioned):
    table, noun, prefix = "automations", "automation", "a"

    workspace: str
    """Where its tasks are made."""
    next_run_at: int | None = None
    last_run_at: int | None = None
    served: int | None = None
    """The due time that last fired."""
    announcement: Announcement | None = None
    failure: str | None = None
    """Why it could not fire last time, until the user has seen that."""


def create(tx: Transaction, new: AutomationFields) -> Automation:
    made = tx.add(Automation, **dict(new) | _place(tx, projects.chosen(tx, new.project_id)))
    return _store_checked(tx, made, None, "made")


def update(tx: Transaction, automation_id: str, version: int | None, patch: Raw) -> Automation:
    old = tx.expect(Automation, automation_id, version)
    fields = old.patched(AutomationFields, patch)
    new = tx.revise(old, **fields | _moved(tx, old, fields["project_id"]))
    what = "changed" if patch.keys() != {"enabled"} else "resumed" if new.enabled else "paused"
    return _store_checked(tx, new, old, what)


def delete(tx: Transaction, automation_id: str, version: int | None) -> Automation:
    """Its history, and the tasks that it made, stay."""
    tx.remove(automation := tx.expect(Automation, automation_id, version))
    return automation


def acknowledge(tx: Transaction, automation_id: str, version: int) -> Automation:
    return tx.put(tx.expect(Automation, automation_id, version).but(announcement=None, failure=None))


def resumed_at(automation: Automation, now: int) -> int | None:
    """Its next time. One that passed while it was paused, deleted or on another schedule is skipped."""
    due, schedule = automation.next_run_at, automation.trigger.schedule
    return schedule.following(now, due) if schedule and due is not None and due <= now else due


def follow_project(tx: Transaction, project: projects.Project) -> None:
    """A project that gets another folder takes its automations along."""
    for automation in tx.all(Automation, project_id=project.id):
        place = _place(replace(tx, workspace=automation.workspace), project)
        if place["workspace"] != automation.workspace:
            tx.revise(automation, **place)


def _moved(tx: Transaction, old: Automation, project_id: str | None) -> Raw:
    if project_id == old.project_id:
        return {}
    return _place(tx, tx.get(projects.Project, project_id) if project_id else None)


def _place(tx: Transaction, project: projects.Project | None) -> Raw:
    here = projects.current(tx)
    elsewhere = project.workspace_root if project and not (here and here.id == project.id) else None
    return {"project_id": project and project.id, "workspace": elsewhere or tx.workspace}


def _store_checked(tx: Transaction, new: Automation, old: Automation | None, what: str) -> Automation:
    """Checks its action, works out its next time, and tells the user `what` an agent did to it."""
    if isinstance(action := new.action, CommandAction):
        tx.get(Task, action.task_id)
        action.request()
    elif action.agent_id and tx.config.agents and action != (old and old.action):
        choose_agent(tx.config, action.agent_id)
    due, schedule = new.next_run_at, new.trigger.schedule
    if old is None or (old.trigger, old.enabled) != (new.trigger, new.enabled):
        try:
            due = (
                schedule.following(tx.now, new.served if schedule.kind == "once" else None)
                if schedule
                else None
            )
        except ValueError as error:
            raise InvalidInput(str(error)) from error
        if schedule and schedule.kind == "cron" and due is None:
            raise InvalidInput(f"The cron expression “{schedule.typed}” never comes due")
        if old and old.trigger == new.trigger:
            due = resumed_at(new.but(next_run_at=due), tx.now)
    unseen = Announcement(
        what=new.announcement.what if new.announcement and new.announcement.what == "made" else what,
        at=tx.now,
        workspace=tx.workspace,
    )
    return tx.put(
        new.but(
            next_run_at=due if new.enabled else None,
            announcement=None if tx.actor == "user" else unseen,
            failure=None,
        )
    )

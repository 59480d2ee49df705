"""Making, editing, running, pausing and deleting an automation, and looking at what an agent did to one."""

from dataclasses import replace
from functools import partial

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.written import Written
from nexus_tui.core.work.planning.automations import Automation, AutomationFields
from nexus_tui.core.work.planning.schedules import read_trigger
from nexus_tui.core.work.service import Work
from nexus_tui.tui.actions.setup import with_agent
from nexus_tui.tui.actions.work.durable import perform
from nexus_tui.tui.actions.work.records import record_form, unchanged
from nexus_tui.tui.commands.areas.planning import (
    DELETE_AUTOMATION,
    EDIT_AUTOMATION,
    PAUSE_AUTOMATION,
    RESUME_AUTOMATION,
    REVIEW_AUTOMATION,
    RUN_AUTOMATION,
)
from nexus_tui.tui.dialogs.boxes import Box
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.present.pages import Page, field, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.automations import AutomationSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles

_NAME = Box("name", "name", required=True)
_TIMING = (
    Box("when", "when", "every 2h, at 17:30, or 0 9 * * 1-5"),
    Box("zone", "zone", "for cron, such as Europe/Berlin"),
)
_WORK = (
    Box("task", "instruction", "what the agent should do", required=True),
    Box("agent", "agentId", "its name, or empty for the usual one"),
)
_HELP = Page(
    "When",
    paras=(
        *field("every 2h", "At an interval: m, h or d"),
        *field("at 17:30", "Once; also with a date, or: in 90m"),
        *field("0 9 * * *", "A cron expression, or @daily"),
        *field("(empty)", "Only when you run it"),
        text("It fires while a dashboard or `nexus-tui worker` is running."),
    ),
)


def _shown(automation: Automation) -> Raw:
    schedule = automation.trigger.schedule
    zone = schedule.tz if schedule and schedule.kind == "cron" else None
    return {**automation.action.document(), "when": schedule.typed if schedule else "", "zone": zone}


def _fields(now: float, shown: Raw, changes: Raw) -> Raw:
    """The automation's fields for the boxes that were changed."""
    typed, fields = shown | changes, {key: changes[key] for key in changes.keys() & {"name"}}
    if changes.keys() & {"when", "zone"}:
        fields["trigger"] = read_trigger(typed["when"] or "", typed["zone"] or "", now)
    if changes.keys() & {"instruction", "agentId"}:
        fields["action"] = {
            "kind": "agent",
            "instruction": typed["instruction"],
            "agentId": typed.get("agentId"),
        }
    return fields


async def create(ui: Ui, target: Target, project_id: str | None) -> None:
    def save(work: Work, raw: Raw) -> Written[Automation]:
        return work.planning.create_automation(
            AutomationFields.parse({**_fields(work.now / 1000, {}, raw), "projectId": project_id})
        )

    await record_form(ui, target, "New automation", (_NAME, *_WORK, *_TIMING), lambda _: _HELP, save)


@handles(EDIT_AUTOMATION)
async def edit(ui: Ui, target: Target[AutomationSubject]) -> None:
    seen = target.subject.automation_view.automation
    boxes = (_NAME, *(_WORK if seen.action.kind == "agent" else ()), *_TIMING)

    def save(work: Work, raw: Raw) -> Written[Automation]:
        return work.planning.update_automation(
            seen.id, seen.version, _fields(work.now / 1000, _shown(seen), raw)
        )

    await record_form(
        ui, target, "Automation", boxes, lambda _: _HELP, save, editing=seen, initial=_shown(seen)
    )


@handles(RUN_AUTOMATION)
async def run(ui: Ui, target: Target[AutomationSubject]) -> None:
    seen = target.subject.automation_view.automation
    fire = partial(
        perform,
        ui,
        target,
        f"ran “{seen.name}”",
        lambda work: work.planning.fire_automation(seen.id, seen.version),
    )
    await (with_agent(ui, target, fire) if seen.action.kind == "agent" else fire())


@handles(PAUSE_AUTOMATION, RESUME_AUTOMATION)
async def switch(ui: Ui, target: Target[AutomationSubject]) -> None:
    subject = target.subject
    await _switch(
        ui, target, subject.automation_view.automation, not subject.automation_view.automation.enabled
    )


@handles(DELETE_AUTOMATION)
async def delete(ui: Ui, target: Target[AutomationSubject]) -> None:
    subject = target.subject
    await ui.open(
        Confirm(
            target,
            "delete it",
            lambda scene: replace(
                _page(subject, scene), title=f"Delete {subject.automation_view.automation.name}?"
            ),
            lambda _: _delete(ui, target, subject.automation_view.automation),
        )
    )


@handles(REVIEW_AUTOMATION)
async def review(ui: Ui, target: Target[AutomationSubject]) -> None:
    subject = target.subject
    seen = subject.automation_view.automation

    async def keep(_: Scene) -> None:
        await perform(
            ui,
            target,
            f"kept “{seen.name}”",
            lambda work: work.planning.acknowledge_automation(seen.id, seen.version),
        )

    options = (
        Option(
            "p", "pause" if seen.enabled else "resume", lambda _: _switch(ui, target, seen, not seen.enabled)
        ),
        Option("x", "delete", lambda _: _delete(ui, target, seen)),
    )
    await ui.open(Confirm(target, "keep", partial(_page, subject), keep, options=options))


def _page(subject: AutomationSubject, scene: Scene) -> Page:
    automation_view = next(
        (each for each in scene.snapshot.catalogue.automations if each.ref == subject.ref), None
    )
    unchanged(subject.automation_view.automation, automation_view.automation if automation_view else None)
    return AutomationSubject(automation_view or subject.automation_view).page(scene)


async def _switch(ui: Ui, target: Target, seen: Automation, enabled: bool) -> None:
    label = f"{'resumed' if enabled else 'paused'} “{seen.name}”"
    await perform(
        ui,
        target,
        label,
        lambda work: work.planning.update_automation(seen.id, seen.version, {"enabled": enabled}),
    )


async def _delete(ui: Ui, target: Target, seen: Automation) -> None:
    await perform(
        ui,
        target,
        f"deleted “{seen.name}”",
        lambda work: work.planning.delete_automation(seen.id, seen.version),
    )

"""The mode `automation`."""

from typing import Any

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.work.planning.automations import Automation, AutomationFields
from nexus_tui.core.work.planning.firing import FiringFilter
from nexus_tui.core.work.projects import InProject
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.records import Record, Text, Whole
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.verb import Patching, Verb, listed, opening, unnested


class NewAutomation(Record):
    fields: AutomationFields

    @classmethod
    def parse(cls, raw: Result) -> "NewAutomation":
        return cls(fields=AutomationFields.parse(unnested(raw, "automation")))


class OneAutomation(Record):
    automation_id: Text
    expected_version: Whole | None = None


class AutomationPatch(Patching):
    automation_id: Text


def _written(automation: Automation) -> Result:
    return {"automation": automation.document(), **opening(automation)}


def _update(work: Work, args: AutomationPatch) -> Result:
    return _written(
        work.planning.update_automation(args.automation_id, args.expected_version, args.changes).value
    )


def _switch(enabled: bool) -> Verb[OneAutomation]:
    def switch(work: Work, args: OneAutomation) -> Result:
        changes = {"enabled": enabled}
        return _written(
            work.planning.update_automation(args.automation_id, args.expected_version, changes).value
        )

    return Verb(OneAutomation, switch, f"{'resume' if enabled else 'pause'}_automation")


def _delete(work: Work, args: OneAutomation) -> Result:
    deleted = work.planning.delete_automation(args.automation_id, args.expected_version).value
    return {"automation": deleted.document(), "deleted": True}


def _run(work: Work, args: OneAutomation) -> Result:
    fired, automation = work.planning.fire_automation(args.automation_id, args.expected_version).value
    return present(run=fired.document(), taskId=fired.task_id, runId=fired.run_id, **_written(automation))


VERBS: dict[str, Verb[Any]] = {
    "list": Verb(InProject, lambda work, args: listed(work.planning.list_automations(args))),
    "get": Verb(
        OneAutomation,
        lambda work, args: {"automation": work.planning.automation(args.automation_id).document()},
    ),
    "create": Verb(
        NewAutomation,
        lambda work, args: _written(work.planning.create_automation(args.fields).value),
        "create_automation",
    ),
    "update": Verb(AutomationPatch, _update, "update_automation"),
    "delete": Verb(OneAutomation, _delete, "delete_automation"),
    "run": Verb(OneAutomation, _run, "run_automation"),
    "pause": _switch(False),
    "resume": _switch(True),
    "history": Verb(FiringFilter, lambda work, args: listed(work.planning.list_firings(args))),
}

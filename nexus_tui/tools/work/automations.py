"""The mode `automation`."""

from typing import Any

from nexus_tui.core.work.planning import automations, firing
from nexus_tui.core.work.planning.automations import Automation, AutomationFields
from nexus_tui.core.work.planning.firing import Firing
from nexus_tui.core.work.store.records import Record, Text, Whole
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.tools.documents import present
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.verb import InProject, Patching, Verb, documents, listed, opening, unnested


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


class History(InProject):
    automation_id: Text | None = None


def _written(automation: Automation) -> Result:
    return {"automation": automation.document(), **opening(automation)}


def _update(tx: Transaction, args: AutomationPatch) -> Result:
    return _written(automations.update(tx, args.automation_id, args.expected_version, args.changes))


def _switch(enabled: bool) -> Verb[OneAutomation]:
    def switch(tx: Transaction, args: OneAutomation) -> Result:
        return _written(
            automations.update(tx, args.automation_id, args.expected_version, {"enabled": enabled})
        )

    return Verb(OneAutomation, switch, f"{'resume' if enabled else 'pause'}_automation")


def _delete(tx: Transaction, args: OneAutomation) -> Result:
    return {
        "automation": automations.delete(tx, args.automation_id, args.expected_version).document(),
        "deleted": True,
    }


def _run(tx: Transaction, args: OneAutomation) -> Result:
    fired = firing.fire_now(tx, args.automation_id, args.expected_version)
    made = present(run=fired.document(), taskId=fired.task_id, runId=fired.run_id)
    return {**made, **_written(tx.get(Automation, args.automation_id))}


def _history(tx: Transaction, args: History) -> Result:
    named = args.automation_id
    if named and not tx.count(Firing, automation_id=named):
        named = tx.get(Automation, named).id
    found = tx.page(Firing, args, automation_id=named, project_id=None if named else args.project(tx))
    return {"items": documents(firing.as_it_stands(tx, each) for each in found.items), "total": found.total}


VERBS: dict[str, Verb[Any]] = {
    "list": Verb(InProject, lambda tx, args: listed(tx.page(Automation, args, project_id=args.project(tx)))),
    "get": Verb(
        OneAutomation, lambda tx, args: {"automation": tx.get(Automation, args.automation_id).document()}
    ),
    "create": Verb(
        NewAutomation, lambda tx, args: _written(automations.create(tx, args.fields)), "create_automation"
    ),
    "update": Verb(AutomationPatch, _update, "update_automation"),
    "delete": Verb(OneAutomation, _delete, "delete_automation"),
    "run": Verb(OneAutomation, _run, "run_automation"),
    "pause": _switch(False),
    "resume": _switch(True),
    "history": Verb(History, _history),
}

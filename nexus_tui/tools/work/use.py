"""Carries out one call of `xopc_use` or `run_report`. A refusal is a result like any other."""

from typing import Any

from nexus_tui.core.base.errors import Error, InvalidInput
from nexus_tui.core.work.runner.reports import Report
from nexus_tui.core.work.store.errors import Unsupported
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.in_a_run import is_in_a_run, refuse_more_work
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work import automations, notes, panels, projects, runs, settings, tasks
from nexus_tui.tools.work.failures import refusal
from nexus_tui.tools.work.verb import Verb

# Each mode's commands, and the argument that a plain `id` stands for.
MODES: dict[str, tuple[dict[str, Verb[Any]], str]] = {
    "task": (tasks.VERBS, "taskId"),
    "task_run": (runs.VERBS, "runId"),
    "project": (projects.VERBS, "projectId"),
    "note": (notes.VERBS, "noteId"),
    "automation": (automations.VERBS, "automationId"),
    "local_app": (panels.VERBS, "localAppId"),
    "settings": (settings.VERBS, "section"),
}
_BOUNDARIES = {
    "task": "A task is closed, never deleted or given a status directly, and only the user grants authority",
    "task_run": "A run follows from its task's commands; all that can be done to it directly is to cancel it",
    "project": "Projects and milestones are archived or cancelled, never deleted, and an update never changes",
    "note": "A note is given the status trashed, never deleted",
    "automation": "Workflows are not offered here",
    "local_app": "Only the user installs, activates, rolls back or removes a panel, in the dashboard",
    "settings": "Only the user changes settings",
}


def use(workspace: Workspace, mode: str, command: str, args: dict[str, Any], dry_run: bool) -> Result:
    try:
        verb, work = _find(mode, command), workspace.work.acting_as("agent", dry_run=dry_run)
        if verb.action and is_in_a_run(workspace):
            refuse_more_work(mode, command, args)
            verb = tasks.PROPOSING if verb is tasks.VERBS["create"] else verb
        asked = verb.args.parse(_spelt_out(mode, args))
        if not dry_run:
            # With no daemon, this is when a dead run is noticed.
            workspace.follow_up()
        result = verb.run(work, asked)
        if verb.action and not dry_run:
            workspace.follow_up()
        if dry_run and verb.action:
            would_be = {key: value for key, value in result.items() if key not in ("open", "runId")}
            return {"ok": True, "dryRun": True, "action": verb.action, **would_be}
        return {"ok": True, **result}
    except Error as error:
        return refusal(error)


def report(workspace: Workspace, run_id: str, turn: Report) -> Result:
    try:
        workspace.work.report_turn(run_id, turn)
        workspace.follow_up()
        return {"ok": True, **runs.outcome(workspace.work.run(run_id), workspace.work.now)}
    except Error as error:
        return refusal(error)


def _find(mode: str, command: str) -> Verb[Any]:
    if mode not in MODES:
        raise Unsupported(f"There is no mode {mode[:60]}. The modes are {', '.join(MODES)}")
    verbs = MODES[mode][0]
    if command not in verbs:
        raise Unsupported(
            f"The mode {mode} has no command {command[:60]}. {_BOUNDARIES[mode]}. It has {', '.join(verbs)}"
        )
    return verbs[command]


def _spelt_out(mode: str, args: dict[str, Any]) -> dict[str, Any]:
    if "dryRun" in args:
        raise InvalidInput("dryRun goes beside args, not inside it. Nothing was done")
    if args.keys() & {"authorityGrants", "grants"}:
        raise Unsupported("An agent cannot authorize itself. List what needs approval under approvalRequired")
    rest = {key: value for key, value in args.items() if key != "id"}
    return {MODES[mode][1]: args["id"], **rest} if args.get("id") is not None else rest

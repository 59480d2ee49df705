"""What an agent in the sandbox may do with the tools: read, propose, take notes, and ask about its own task."""

from typing import Any

from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.store.errors import Unsupported
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.in_a_run import LEFT_TO_THE_USER
from nexus_tui.tools.table import Outcome, ToolTable, call
from nexus_tui.tools.tool import Tool
from nexus_tui.tools.work.use import MODES

_COMMANDS = {"task": ("create",), "note": ("create", "append")}
_ON_ITS_OWN_TASK = ("add_context", "remove_context")
_PLAN_ACTIONS = ("add",)


def answer(workspace: Workspace, run_id: str, request: dict[str, Any]) -> Outcome:
    """The OpenSpec tools are not offered here: they work on the run's own files, inside."""
    table = ToolTable.of(request["profile"], ("nexus", "work"))
    name = request["tool"]
    arguments = request["arguments"]
    if (tool := table.tools.get(name)) and isinstance(arguments, dict):
        try:
            if not _is_allowed(workspace, run_id, tool, arguments):
                raise Unsupported(LEFT_TO_THE_USER)
        except Error as error:
            return Outcome(tool.failure(error), failed=True)
    return call(workspace, name, arguments, table)


def _is_allowed(workspace: Workspace, run_id: str, tool: Tool[Any], arguments: dict[str, Any]) -> bool:
    match tool.name.removeprefix("nx_"):
        case "xopc_use":
            return _may_use(workspace.work.run(run_id).task.task.id, arguments)
        case "task_update":
            origin = workspace.work.run(run_id).task.task.origin
            return origin is not None and origin.ref == f"nexus:{arguments.get('id')}"
        case "plan_update":
            return arguments.get("action") in _PLAN_ACTIONS
        case "task_add" | "artifact_write" | "plan_analysis_add":
            return True
        case _:
            return tool.effect == "reads"


def _may_use(own_task: str, arguments: dict[str, Any]) -> bool:
    mode = str(arguments.get("mode"))
    command = str(arguments.get("command")).strip()
    args = arguments.get("args")
    verb = MODES[mode][0].get(command) if mode in MODES else None
    if verb is None or verb.action is None or command in _COMMANDS.get(mode, ()):
        return True
    if mode != "task" or not isinstance(args, dict):
        return False
    named = {str(args[key]).removeprefix("task:") for key in ("id", "taskId", "task_id") if args.get(key)}
    asks = command == "command" and args.get("type") == "add_wait"
    return named == {own_task} and (asks or command in _ON_ITS_OWN_TASK)

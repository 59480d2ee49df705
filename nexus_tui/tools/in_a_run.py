"""An agent that a run has started may propose more work, but not set any going."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from nexus_tui.core.base.home import worktree_in_use
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus.models import Task
from nexus_tui.core.work.store.errors import Unsupported
from nexus_tui.core.workspace import Workspace

PROPOSED = "You are inside a run, so this is only a proposal. It starts if the user takes it."
LEFT_TO_THE_USER = "From inside a run, that is left to the user. Ask for it in your last message"
_TASK_COMMANDS = ("start", "mark_ready", "reopen", "revise_contract")
_AUTOMATION_COMMANDS = ("create", "update", "run", "resume")


def is_in_a_run(workspace: Workspace) -> bool:
    if not os.path.exists(workspace.home.database):
        return False
    return bool(os.environ.get("NEXUS_TUI_RUN") or worktree_in_use() or _descends_from_a_run(workspace))


def refuse_more_work(mode: str, command: str, args: dict[str, Any]) -> None:
    widens = (mode, command) == ("task", "command") and args.get("type") in _TASK_COMMANDS
    if widens or (mode == "automation" and command in _AUTOMATION_COMMANDS):
        raise Unsupported(LEFT_TO_THE_USER)


def add_nexus_task(
    workspace: Workspace, add: Callable[[], Written[Task]]
) -> tuple[Written[Task], str | None]:
    """With it comes a warning, if it is only a proposal."""
    if not is_in_a_run(workspace):
        return add(), None
    from nexus_tui.core.sources.proposals import propose_nexus_task

    return propose_nexus_task(workspace.sources.nexus, add), PROPOSED


def _descends_from_a_run(workspace: Workspace) -> bool:
    """Some agents pass none of their variables on to an MCP server."""
    import psutil

    with suppress(psutil.Error):
        for parent in psutil.Process().parents():
            variables = parent.environ()
            if "NEXUS_TUI_RUN" in variables and variables.get("NEXUS_PROJECT_ROOT") == str(workspace.root):
                return True
    return False

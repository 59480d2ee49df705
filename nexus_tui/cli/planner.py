"""The detached process in which an agent drafts a plan for the dashboard. People never start it."""

from functools import partial

from nexus_tui.cli.detached import run_detached
from nexus_tui.core.workspace import Workspace


def draft(workspace: Workspace, draft_id: str) -> None:
    workspace.plan_drafts.carry_out(draft_id)
    workspace.notify(wait=True)


main = partial(run_detached, draft)

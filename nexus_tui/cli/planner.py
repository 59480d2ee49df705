"""The detached process in which an agent drafts a plan for the dashboard. People never start it."""

from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.workspace import Workspace


def main(config: str, data: str, root: str, draft_id: str) -> int:
    workspace = Workspace(Path(root), home=Home(Path(config), Path(data)))
    try:
        workspace.plan_drafts.carry_out(draft_id)
        workspace.notify(wait=True)
    except Error as error:
        log.survived(error)
        return 1
    except Exception as error:
        log_crash(error)
        return 1
    return 0

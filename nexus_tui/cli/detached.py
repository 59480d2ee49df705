"""What the processes that we start in the background share. They have no terminal to tell of a failure."""

from collections.abc import Callable
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.workspace import Workspace


def run_detached(work: Callable[..., None], config: str, data: str, root: str, *words: str) -> int:
    """`work` gets the workspace and the remaining words. Returns the exit status."""
    try:
        work(Workspace(Path(root), home=Home(Path(config), Path(data))), *words)
    except Error as error:
        log.survived(error)
        return 1
    except Exception as error:
        log_crash(error)
        return 1
    return 0

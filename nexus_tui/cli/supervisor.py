"""The detached process that looks after one turn of a run, a merge queue or a graph run. People never start it.

A dashboard of an earlier release may still be running, so this module keeps its name and its arguments.
"""

import gc
import os
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.runner import landings, launcher
from nexus_tui.core.work.runner.supervisor import supervise
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.leases import Lease
from nexus_tui.core.work.store.records import Record
from nexus_tui.core.workspace import Workspace

_UPGRADE_POLL_SECONDS = 0.5
_ASKING_POLL_SECONDS = 2.0
_IMPORTED_LATE = (
    "tomllib",
    "nexus_tui.core.follow_up",
    "nexus_tui.core.linked_tasks",
    "nexus_tui.core.task_lists",
    "nexus_tui.core.work.landing.queue",
)


def main(config: str, data: str, root: str, job: str, descriptor: str) -> int:
    # A copy of the fork server starts elsewhere. The demo finds its supervisors by this folder.
    os.chdir(data)
    workspace = Workspace(Path(root), home=Home(Path(config), Path(data)))
    work = workspace.work
    try:
        if job == landings.JOB:
            with Lease(work.ledger.leases.path(landings.lease_key(root), job), int(descriptor)):
                landings.work_off(work.ledger, work.task_lists, root, work.serve, linger=True)
        elif job.startswith(GraphRun.prefix):
            with launcher.fork_server():
                for _ in workspace.graphs.driver.drive(
                    job, Lease(work.ledger.drivers.path(root, job), int(descriptor))
                ):
                    workspace.notify()
        else:
            with Lease(work.ledger.leases.path(root, job), int(descriptor)):
                while work.ledger.leases.held_by_older_code():
                    time.sleep(_UPGRADE_POLL_SECONDS)
                if workspace.config.notifier.command:
                    threading.Thread(target=_notify_while_asking, args=(workspace, job), daemon=True).start()
                supervise(work.ledger, job, work.task_lists)
        replace(work, lands_here=True).serve()
        workspace.notify(wait=True)
    except Error:
        return 1
    except Exception as error:
        log_crash(error)
        return 1
    return 0


def _notify_while_asking(workspace: Workspace, run_id: str) -> None:
    """A live agent asks in the middle of its turn, when no other process of ours may be running."""
    while True:
        time.sleep(_ASKING_POLL_SECONDS)
        with suppress(Error):
            if workspace.work.run(run_id).attempt.run.asking:
                workspace.notify()


def _warm_up() -> None:
    """Does once, in the fork server, what each supervisor would otherwise do for itself."""
    for name in _IMPORTED_LATE:
        import_module(name)
    kinds = Record.__subclasses__()
    for kind in kinds:
        kinds += kind.__subclasses__()
        kind.model_rebuild()
    gc.freeze()


if __name__ == "__main__":
    arguments: list[str] | None = sys.argv[1:]
    if sys.argv[1] == launcher.FORK_SERVER:
        _warm_up()
        arguments = launcher.serve_forks(int(sys.argv[2]))
    sys.exit(main(*arguments) if arguments else 0)

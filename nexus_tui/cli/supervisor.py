"""The detached process that looks after one turn of a run, or a merge queue. The runner starts it; people never do.

A dashboard of an earlier release may still be running, so this module keeps its name and its arguments.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.runner import landings
from nexus_tui.core.work.runner.supervisor import supervise
from nexus_tui.core.work.store.leases import Lease
from nexus_tui.core.workspace import Workspace

_UPGRADE_POLL_SECONDS = 0.5


def main(config: str, data: str, root: str, run_id: str, descriptor: str) -> int:
    work = Workspace(Path(root), home=Home(Path(config), Path(data))).work
    try:
        if run_id == landings.JOB:
            with Lease(work.ledger.leases.path(landings.lease_key(root), run_id), int(descriptor)):
                landings.work_off(work.ledger, work.task_lists, root, work.serve, linger=True)
        else:
            with Lease(work.ledger.leases.path(root, run_id), int(descriptor)):
                while work.ledger.leases.held_by_older_code():
                    time.sleep(_UPGRADE_POLL_SECONDS)
                supervise(work.ledger, run_id, work.task_lists)
        replace(work, lands_here=True).serve()
    except Error:
        return 1
    except Exception as error:
        log_crash(error)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

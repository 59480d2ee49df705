"""Starts the detached processes that look after runs, merge queues and graph runs."""

import os
import subprocess
import sys
from collections.abc import Sequence

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.agents.processes import CHECKOUT_MARK, MARK
from nexus_tui.core.work.store.leases import Lease

# A supervisor is nobody's child: an agent that stops may end every descendant of its MCP server.
_ORPHANED = """import os, sys
if os.fork():
    os._exit(0)
from importlib import import_module
from nexus_tui.core.base import garbage
with garbage.kept_for_good():
    module = import_module(sys.argv[1])
garbage.collect_seldom()
sys.exit(module.main(*sys.argv[2:]))"""
# With -P, and away from the project, nothing in a cloned repository can be imported in place of our code.
_PYTHON = (sys.executable, "-P", "-c", _ORPHANED)


def detach(home: Home, folder: str, job: str, lease: Lease) -> None:
    """Hands the lease over to a new process. `job` is a run's id, a graph run's id, or the merge queue's name."""
    try:
        spawn("nexus_tui.cli.supervisor", home, [folder, job, str(lease.descriptor)], [lease.descriptor])
    finally:
        os.close(lease.descriptor)


def spawn(module: str, home: Home, arguments: Sequence[str], descriptors: Sequence[int] = ()) -> None:
    """The module's `main` gets the user's two folders, and then the arguments."""
    log.note(f"starting {module} {' '.join(arguments)}")
    try:
        subprocess.run(
            [*_PYTHON, module, str(home.config), str(home.data), *arguments],
            cwd=home.data,
            # With a mark, it would be ended together with an agent that has started this run.
            env={name: value for name, value in os.environ.items() if name not in (MARK, CHECKOUT_MARK)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=descriptors,
            start_new_session=True,
        )
    except OSError as error:
        raise Error(f"Cannot start a supervisor: {error.strerror}") from error

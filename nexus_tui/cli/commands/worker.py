"""`nexus-tui worker`: serves queued runs, due waits and automations while no dashboard is open."""

import signal
import sys
import threading
from argparse import Namespace

from nexus_tui.cli.output import say
from nexus_tui.core.base.errors import Error, ReadOnly
from nexus_tui.core.workspace import Workspace

_ROUND_SECONDS = 0.5


def run(args: Namespace) -> int:
    if args.readonly:
        raise ReadOnly
    workspace = Workspace.open(args.root)
    workspace.serve()
    if args.once:
        return 0
    say(f"Serving {workspace.home.database}. Runs that have started go on when this stops.", sys.stderr)
    stopped, said = threading.Event(), ""
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    while not stopped.wait(_ROUND_SECONDS):
        try:
            workspace.serve()
            said = ""
        except Error as error:
            if str(error) != said:
                say(f"nexus-tui: {(said := str(error))}", sys.stderr)
    return 0

"""Runs the demo for as long as the dashboard is open, and removes it afterwards."""

import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from nexus_tui.core.workspace import Workspace
from nexus_tui.demo import team
from nexus_tui.demo.agent import Agent
from nexus_tui.demo.idea import IDEA
from nexus_tui.demo.project import build
from nexus_tui.demo.runs import start_opening_run, stop_runs


@contextmanager
def demo_workspace(*, readonly: bool = False) -> Iterator[Workspace]:
    # Until the dashboard takes these over, they would end the process without the clean-up.
    ending = (signal.SIGTERM, signal.SIGHUP)
    before = [signal.signal(each, lambda number, _: sys.exit(128 + number)) for each in ending]
    try:
        with tempfile.TemporaryDirectory(prefix="nexus-tui-demo-") as folder, ExitStack() as stack:
            root, home = build(Path(folder).resolve(), time.time())
            stack.enter_context(_variables(team.host(root, root.parent)))
            stop = threading.Event()
            backstage = Workspace(root, home=home)
            agent = threading.Thread(target=Agent(backstage).work_until, args=(stop,))
            agent.start()
            try:
                backstage.plan_drafts.keep(backstage.plan_drafts.from_idea(IDEA))
                start_opening_run(backstage)
                yield Workspace(root, home=home, readonly=readonly)
            finally:
                stop.set()
                agent.join()
                stop_runs(backstage)
    finally:
        for each, handler in zip(ending, before, strict=True):
            signal.signal(each, handler)


@contextmanager
def _variables(changed: dict[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.update(changed)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)

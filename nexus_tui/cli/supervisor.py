"""The detached process that looks after one turn of a run, a merge queue or a graph run. People never start it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from nexus_tui.cli.detached import run_detached
from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.system.awake import awake
from nexus_tui.core.work.runner import landings
from nexus_tui.core.work.runner.supervisor import supervise
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.leases import Lease
from nexus_tui.core.work.store.pulls import PULLS_JOB, pulls_lease_key
from nexus_tui.core.workspace import Workspace

_ASKING_POLL_SECONDS = 2.0


def look_after(workspace: Workspace, job: str, descriptor: str) -> None:
    work, root = workspace.work, str(workspace.root)
    # Following a pull request is mostly waiting for other people, which is no reason to keep the machine awake.
    with nullcontext() if job == PULLS_JOB else awake():
        if job == landings.JOB:
            with Lease(work.ledger.leases.path(landings.lease_key(root), job), int(descriptor)):
                landings.work_off(work.ledger, work.task_lists, root, workspace.follow_up, linger=True)
        elif job == PULLS_JOB:
            with Lease(work.ledger.leases.path(pulls_lease_key(root), job), int(descriptor)):
                workspace.delivery.following.work_off(then=partial(_after_a_poll, workspace))
        elif job.startswith(GraphRun.prefix):
            lease = Lease(work.ledger.drivers.path(root, job), int(descriptor))
            for _ in workspace.graphs.driver.drive(job, lease):
                workspace.notify()
        else:
            _supervise_and_land(workspace, job, Lease(work.ledger.leases.path(root, job), int(descriptor)))
        workspace.follow_up(lands_here=True)
        workspace.notify(wait=True)


def _supervise_and_land(workspace: Workspace, run_id: str, lease: Lease) -> None:
    ledger, lists = workspace.work.ledger, workspace.work.task_lists
    with lease, _notifying(workspace, run_id):
        supervise(ledger, run_id, lists)
        # Once the run's lease is gone, anyone who sees the accepted result would start a process for the queue.
        queue = landings.take_queue_for(ledger, run_id)
    if queue:
        with queue.lease:
            workspace.follow_up()
            landings.work_off(ledger, lists, queue.repository, workspace.follow_up, linger=False)


def _after_a_poll(workspace: Workspace) -> None:
    workspace.follow_up()
    workspace.notify()


@contextmanager
def _notifying(workspace: Workspace, run_id: str) -> Iterator[None]:
    """A live agent asks in the middle of its turn, when no other process of ours may be running."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(_ASKING_POLL_SECONDS):
            with log.surviving(Error):
                if workspace.work.run(run_id).attempt.run.asking:
                    workspace.notify()

    if workspace.config.notifier.command:
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


main = partial(run_detached, look_after)

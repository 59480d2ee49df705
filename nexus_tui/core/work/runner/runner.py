"""Keeps runs moving with no daemon: any process may end those that died, wake those due, and start those queued."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.agents.processes import MARK
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store.leases import Lease, Leases
from nexus_tui.core.work.store.models import Run, Wait
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import lifecycle, runs

# The plus keeps SQLite on the index of statuses, which does not grow with the workspace's past.
_QUEUED_BESIDE = """seq IN (
    SELECT seq FROM runs WHERE status = 'queued' AND +workspace = (SELECT workspace FROM runs WHERE seq = ?)
    ORDER BY seq LIMIT ?
)"""
# A supervisor is nobody's child: an agent that stops may end every descendant of its MCP server.
_ORPHAN = "import os, sys; os.fork() or os.execv(sys.argv[1], sys.argv[1:])"


def serve(ledger: Ledger) -> None:
    # Most of the time nothing is due, and finding that out takes no write lock.
    with ledger.reading() as tx:
        idle = not (any(_lost(tx, ledger.leases)) or _due_waits(tx) or any(_startable(tx, ledger.leases)))
    if idle:
        return
    with ExitStack() as on_failure:
        with ledger.writing("system") as tx:
            for run, code, message in _lost(tx, ledger.leases):
                runs.abandon(tx, run, "failed", code, message)
                ledger.leases.forget(run.workspace, run.id)
            for wait in _due_waits(tx):
                lifecycle.settle(tx, wait, {"answer": "The time has come."})
            claimed = []
            for run in _startable(tx, ledger.leases):
                ledger.leases.forget(run.workspace, run.id)
                # The lease is ours until the supervisor inherits it, so a running run is never without one.
                if lease := ledger.leases.take(run.workspace, run.id):
                    on_failure.callback(os.close, lease.descriptor)
                    claimed.append(
                        (runs.move(tx, run, "running", "Resumed" if run.turns else "Started"), lease)
                    )
        on_failure.pop_all()
    for run, lease in claimed:
        start_supervisor(ledger, run, lease)


def is_orphaned(run: Run, leases: Leases) -> bool:
    in_hand = run.status == "verifying" or (run.status == "running" and run.supervised)
    return in_hand and not leases.is_held(run.workspace, run.id)


def _lost(tx: Transaction, leases: Leases) -> Iterator[tuple[Run, str, str]]:
    minutes = tx.config.runs.external_timeout_minutes
    for run in tx.all(Run, Where("status IN ('running', 'verifying')")):
        if is_orphaned(run, leases):
            yield run, "execution_interrupted", "The process in charge of the run died"
        elif (
            not (run.supervised or tx.config.mistake_in("runs"))
            and tx.now - run.updated_at > minutes * 60_000
        ):
            yield run, "timeout", f"The agent did not report for {minutes:g} minutes"


def _due_waits(tx: Transaction) -> list[Wait]:
    return tx.all(Wait, Where("resume_at <= ?", (tx.now,)), status="active")


def _startable(tx: Transaction, leases: Leases) -> Iterator[Run]:
    """The oldest queued runs, for as long as their workspace has room."""
    at_once = tx.config.runs.at_once
    for (first,) in tx.rows("SELECT min(seq) FROM runs WHERE status = 'queued' GROUP BY +workspace"):
        for run in tx.all(Run, Where(_QUEUED_BESIDE, (first, 2 * at_once))):
            # Halfway through an edit, the settings may have lost its agent. The queue can wait for that.
            mending = run.executor.agent_id not in tx.config.agents and tx.config.mistake_in("agents")
            if (
                not mending
                and leases.held_in(run.workspace) < at_once
                and not leases.is_held(run.workspace, run.id)
            ):
                yield run


def start_supervisor(ledger: Ledger, run: Run, lease: Lease) -> None:
    try:
        detach(ledger.home, run.workspace, run.id, lease)
    except Error as error:
        ledger.fail(run.id, str(error))


def detach(home: Home, root: str, job: str, lease: Lease) -> None:
    """Hands the lease over to a detached process. Its job is a run's id, or the name of another task of ours."""
    quiet = subprocess.DEVNULL
    # With -P, and away from the project, nothing in a cloned repository can be imported in place of our code.
    words = [sys.executable, "-IS", "-c", _ORPHAN, sys.executable, "-P", "-m", "nexus_tui.cli.supervisor"]
    try:
        subprocess.run(
            [*words, home.config, home.data, root, job, str(lease.descriptor)],
            cwd=home.data,
            # With the mark, it would be ended together with an agent that has started this run.
            env={name: value for name, value in os.environ.items() if name != MARK},
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            pass_fds=[lease.descriptor],
            start_new_session=True,
            check=False,
        )
    except OSError as error:
        raise Error(f"Cannot start a supervisor: {error.strerror}") from error
    finally:
        os.close(lease.descriptor)

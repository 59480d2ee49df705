"""Keeps runs moving with no daemon: any process may end those that died, wake those due, and start those queued."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.runner.launcher import detach
from nexus_tui.core.work.store.graphs import MOST_ASKING, GraphRun
from nexus_tui.core.work.store.leases import Lease, Leases
from nexus_tui.core.work.store.models import Run, TerminalCode, Wait
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import lifecycle, runs

# The plus keeps SQLite on the index of statuses, which does not grow with the workspace's past.
_QUEUED_BESIDE = """seq IN (
    SELECT seq FROM runs WHERE status = 'queued' AND +workspace = (SELECT workspace FROM runs WHERE seq = ?)
    ORDER BY seq LIMIT ?
)"""
_OPEN_GRAPHS_BESIDE = (
    "state IN ('running', 'paused', 'waiting') AND +workspace = (SELECT workspace FROM runs WHERE seq = ?)"
)
_BUSY = """SELECT task_id, json_extract(body, '$.asking') IS NOT NULL, status FROM runs
    WHERE status IN ('running', 'verifying')"""


def serve(ledger: Ledger) -> None:
    # Most of the time nothing is due, and finding that out takes no write lock.
    with ledger.reading() as tx:
        idle = not (any(_lost(tx, ledger.leases)) or _due_waits(tx) or any(_startable(tx, ledger.leases)))
    if idle:
        return
    with starting_runs(ledger) as tx:
        for run, code, message in _lost(tx, ledger.leases):
            runs.abandon(tx, run, "failed", code, message)
            ledger.leases.forget(run.workspace, run.id)
        for wait in _due_waits(tx):
            lifecycle.settle(tx, wait, {"answer": "The time has come."})


@contextmanager
def starting_runs(ledger: Ledger) -> Iterator[Transaction]:
    """A write transaction, at whose end this process and no other starts the queued runs that have room."""
    with ExitStack() as on_failure:
        with ledger.writing("system") as tx:
            yield tx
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
    started = run.status == "verifying" or (run.status == "running" and run.supervised)
    return started and not leases.is_held(run.workspace, run.id)


def _lost(tx: Transaction, leases: Leases) -> Iterator[tuple[Run, TerminalCode, str]]:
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
    """The oldest queued runs, for as long as they have room. A graph run has slots of its own."""
    at_once = tx.config.worktrees_at_once
    for (first,) in tx.rows("SELECT min(seq) FROM runs WHERE status = 'queued' GROUP BY +workspace"):
        graphs = tx.all(GraphRun, Where(_OPEN_GRAPHS_BESIDE, (first,)))
        graph_of = {entry.task_id: graph for graph in graphs for entry in graph.entries}
        for run in tx.all(Run, Where(_QUEUED_BESIDE, (first, 2 * at_once + len(graph_of)))):
            # Halfway through an edit, the settings may have lost its agent. The queue can wait for that.
            mending = run.executor.agent_id not in tx.config.agents and tx.config.mistake_in("agents")
            if (
                not mending
                and _has_room(tx, leases, run, graph_of)
                and not leases.is_held(run.workspace, run.id)
            ):
                yield run


def _has_room(tx: Transaction, leases: Leases, run: Run, graph_of: Mapping[str | None, GraphRun]) -> bool:
    graph = graph_of.get(run.task_id)
    busy = tx.rows(_BUSY)
    in_worktrees = [
        (each.id, asking, status)
        for task_id, asking, status in busy
        if (each := graph_of.get(task_id)) and each.branch
    ]
    if graph and graph.state == "paused":
        return False
    if graph and graph.branch:
        own = [
            asking for graph_id, asking, status in in_worktrees if (graph_id, status) == (graph.id, "running")
        ]
        return len(own) - min(sum(own), MOST_ASKING) < graph.slots
    config = tx.config
    isolated = (run.executor.isolation or config.runs.isolation) == "worktree" and git.top_level(
        Path(run.workspace)
    )
    most = 1 if graph else config.worktrees_at_once if isolated else config.runs.at_once
    others = (
        tx.last(Run, task_id=task_id) for task_id, asking, _ in busy if asking and task_id not in graph_of
    )
    waiting = sum(each.workspace == run.workspace for each in others if each and isolated)
    return leases.held_in(run.workspace) - len(in_worktrees) - min(waiting, MOST_ASKING) < most


def start_supervisor(ledger: Ledger, run: Run, lease: Lease) -> None:
    try:
        detach(ledger.home, run.workspace, run.id, lease)
    except Error as error:
        ledger.fail(run.id, str(error))

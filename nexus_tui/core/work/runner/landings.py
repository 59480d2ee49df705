"""Keeps each repository's merge queue moving. One process at a time has the queue, under a lease."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from nexus_tui.core.base import git, log
from nexus_tui.core.base.crashes import reason_of
from nexus_tui.core.base.disk.files import Stamp, stamp
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.checkouts.task_lists import TaskLists
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.runner.launcher import detach
from nexus_tui.core.work.store.leases import Lease
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import results

JOB = "landing"
"""It stands in place of a run's id, in the lease and in the arguments of the detached process."""
_POLL_SECONDS, _BUSY_POLL_SECONDS = 0.2, 0.03
_RETRY_SECONDS = 10.0
_LINGER_SECONDS = 12 * 3600.0
_DUE = Where("state IN ('queued', 'checking', 'waiting', 'landing', 'undoing') OR unsaved = 1")


class TakenQueue(NamedTuple):
    repository: str
    lease: Lease


def lease_key(repository: str) -> str:
    """It differs from every workspace's, so that the queue takes up no agent's place."""
    return f"{JOB}:{repository}"


def serve(ledger: Ledger) -> None:
    """Has a detached process work off each queue that nobody has."""
    for repository, lease in _unattended(ledger):
        detach(ledger.home, repository, JOB, lease)


def land_here(ledger: Ledger, lists: TaskLists, then: Callable[[], None]) -> None:
    """This process does all that can be done now in each queue that nobody has."""
    for repository, lease in _unattended(ledger):
        with lease:
            work_off(ledger, lists, repository, then, linger=False)


def take_queue_for(ledger: Ledger, run_id: str) -> TakenQueue | None:
    """The queue in which the run's result waits, unless someone has it."""
    # If this fails, whoever serves the queues next finds the result.
    with log.surviving(Error):
        with ledger.reading() as tx:
            result = tx.last(Result, task_id=tx.get(Run, run_id).task_id)
        if result and result.state == "queued":
            return _take(ledger, result.repository)
    return None


def work_off(
    ledger: Ledger, lists: TaskLists, repository: str, then: Callable[[], None], *, linger: bool
) -> None:
    """The caller holds the lease. To linger is to stay while any result waits.

    `then` is called after each result, unless the workspace has a graph run's driver.
    """
    threads, deadline = _Threads(ledger, lists), time.monotonic() + _LINGER_SECONDS
    while os.path.exists(ledger.database.path) and (threads.going or time.monotonic() < deadline):
        # A graph run's driver does the same, and can do it while the next result lands.
        if threads.collect() and not ledger.drivers.held_in(str(ledger.root)):
            with log.surviving(Error):
                then()
        due = ledger.patiently(lambda tx: _due(ledger, tx, repository), "read")
        threads.start(due)
        if not (threads.going or (due and linger)):
            return
        time.sleep(_BUSY_POLL_SECONDS if threads.going else _POLL_SECONDS)


class _Threads:
    """Each result that the queue is working on has a thread. As many go at once as agents may."""

    def __init__(self, ledger: Ledger, lists: TaskLists) -> None:
        self._ledger, self._lists = ledger, lists
        self.going: dict[str, tuple[threading.Thread, list[Stamp | None]]] = {}
        self._tried: dict[str, tuple[list[Stamp | None], float]] = {}

    def collect(self) -> bool:
        """Whether any has ended."""
        ended = [result_id for result_id, (thread, _) in self.going.items() if not thread.is_alive()]
        for result_id in ended:
            self._tried[result_id] = self.going.pop(result_id)[1], time.monotonic()
        return bool(ended)

    def start(self, due: list[Result]) -> None:
        from nexus_tui.core.work.checkouts.commands import agents_at_once

        ledger, contested = self._ledger, set[str]()
        most = ledger.patiently(agents_at_once, "read")
        for result in due:
            # Others may be waiting behind one that has a place, so that always goes.
            has_room = result.place or (len(self.going) < most and not result.paths & contested)
            is_new = result.id not in self.going and _is_worth_a_try(result, self._tried.get(result.id))
            if is_new and has_room and not _gives_way(ledger, result):
                before = _signs(result)
                _take_step(ledger, self._lists, result, "admit")
                result = ledger.patiently(partial(Transaction.get, kind=Result, record_id=result.id), "read")
                thread = threading.Thread(
                    target=_take_step, args=(ledger, self._lists, result, "process"), daemon=True
                )
                self.going[result.id] = thread, before
                thread.start()
            # Of several that conflict in the same files, the one that was accepted first resolves first.
            if result.id in self.going and not result.place:
                contested |= result.paths


def _unattended(ledger: Ledger) -> Iterator[TakenQueue]:
    with ledger.reading() as tx:
        repositories = {result.repository for result in _due(ledger, tx)}
    for repository in repositories:
        if queue := _take(ledger, repository):
            yield queue


def _take(ledger: Ledger, repository: str) -> TakenQueue | None:
    lease = ledger.take_free_lease(lease_key(repository), JOB)
    return TakenQueue(repository, lease) if lease else None


def _due(ledger: Ledger, tx: Transaction, repository: str | None = None) -> list[Result]:
    """In the order of their acceptance."""
    found = tx.all(Result, _DUE, repository=repository)
    free = (each for each in found if not results.has_supervisor(tx, ledger.leases, each))
    return sorted(free, key=lambda each: each.accepted_at or 0)


def _is_worth_a_try(result: Result, tried: tuple[list[Stamp | None], float] | None) -> bool:
    if tried is None or result.state == "queued":
        return True
    signs, at = tried
    return signs != _signs(result) or time.monotonic() - at > _RETRY_SECONDS


def _signs(result: Result) -> list[Stamp | None]:
    """The files that change when the user commits, stashes, switches branch, or undoes an edit that is in the way."""
    top = Path(result.repository)
    own, common = git.git_folder(top) or top, git.common_folder(top) or top
    watched = (own / "index", own / "HEAD", common / f"refs/heads/{result.branch}")
    passing = (
        own / name for name in ("index.lock", "rebase-merge", "rebase-apply", "MERGE_HEAD", "BISECT_LOG")
    )
    return [stamp(path) for path in (*watched, *passing, *(top / name for name in result.blocking[:100]))]


def _gives_way(ledger: Ledger, result: Result) -> bool:
    from nexus_tui.core.work.landing import returns

    reason = ledger.patiently(lambda tx: returns.why_it_gives_way(tx, result), "read")
    if reason and (result.state, result.reason, result.place) != ("queued", reason, None):
        return ledger.patiently(lambda tx: returns.give_way(tx, result.id))
    return reason is not None


def _take_step(ledger: Ledger, lists: TaskLists, result: Result, step: Literal["admit", "process"]) -> None:
    from nexus_tui.core.work.checkouts.pool import Pool
    from nexus_tui.core.work.checkouts.repository import Repository
    from nexus_tui.core.work.landing import queue, returns

    try:
        pool = Pool(ledger, Repository.around(result.repository), lists, patient=True)
        (queue.admit if step == "admit" else queue.process)(pool, result)
    except Exception as error:
        reason = reason_of(error)
        ledger.patiently(lambda tx: returns.stop(tx, result.id, reason))

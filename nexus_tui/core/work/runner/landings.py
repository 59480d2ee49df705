"""Keeps each repository's merge queue moving. One process at a time has the queue, under a lease."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from nexus_tui.core.base import git
from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.base.disk.files import Stamp, stamp
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.runner.launcher import detach
from nexus_tui.core.work.store.graphs import open_graphs
from nexus_tui.core.work.store.leases import Lease
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import results

if TYPE_CHECKING:
    from nexus_tui.core.work.checkouts.task_lists import TaskLists

JOB = "landing"
"""It stands in place of a run's id, in the lease and in the arguments of the detached process."""
_POLL_SECONDS, _BUSY_POLL_SECONDS = 0.2, 0.05
_MOST_THREADS = 256
_RETRY_SECONDS = 10.0
_LINGER_SECONDS = 12 * 3600.0
_DUE = Where("state IN ('queued', 'checking', 'waiting', 'landing', 'undoing') OR unsaved = 1")


def lease_key(repository: str) -> str:
    """It differs from every workspace's, so that the queue takes up no agent's place."""
    return f"{JOB}:{repository}"


def serve(ledger: Ledger) -> None:
    """Has a detached process work off each queue that nobody has."""
    for repository, lease in _unattended(ledger):
        detach(ledger.home, repository, JOB, lease)


def land_here(ledger: Ledger, lists: "TaskLists", then: Callable[[], None]) -> None:
    """This process does all that can be done now in each queue that nobody has."""
    for repository, lease in _unattended(ledger):
        with lease:
            work_off(ledger, lists, repository, then, linger=False)


def work_off(
    ledger: Ledger, lists: "TaskLists", repository: str, then: Callable[[], None], *, linger: bool
) -> None:
    """The caller holds the lease. To linger is to stay while any result waits.

    Each result has a thread, and as many go at once as agents may. `then` is called after each result,
    unless the workspace has a graph run's driver.
    """
    tried: dict[str, tuple[list[Stamp | None], float]] = {}
    going: dict[str, tuple[Future[None], list[Stamp | None]]] = {}
    deadline = time.monotonic() + _LINGER_SECONDS
    with ThreadPoolExecutor(_MOST_THREADS) as threads:
        while os.path.exists(ledger.database.path) and (going or time.monotonic() < deadline):
            for result_id, (future, before) in list(going.items()):
                if future.done():
                    del going[result_id]
                    tried[result_id] = (before, time.monotonic())
                    # A graph run's driver does the same, and can do it while the next result lands.
                    if not ledger.drivers.held_in(str(ledger.root)):
                        then()
            with ledger.reading() as tx:
                due = [each for each in _due(ledger, tx, repository) if each.id not in going]
                most = max([tx.config.worktrees_at_once, *(graph.slots for graph in open_graphs(tx))])
            for result in due:
                # Others may be waiting behind one that has a place already.
                has_room = result.place is not None or len(going) < most
                if (
                    has_room
                    and _is_worth_a_try(result, tried.get(result.id))
                    and not _gives_way(ledger, result)
                ):
                    before = _signs(result)
                    _take_step(ledger, lists, result, "admit")
                    going[result.id] = threads.submit(_take_step, ledger, lists, result, "process"), before
            if going:
                wait([future for future, _ in going.values()], _BUSY_POLL_SECONDS, FIRST_COMPLETED)
            elif due and linger:
                time.sleep(_POLL_SECONDS)
            else:
                return


def _unattended(ledger: Ledger) -> Iterator[tuple[str, Lease]]:
    with ledger.reading() as tx:
        repositories = {result.repository for result in _due(ledger, tx)}
    for repository in repositories:
        if not ledger.leases.is_held(lease_key(repository), JOB):
            with ledger.writing("system"):
                lease = ledger.leases.take(lease_key(repository), JOB)
            if lease:
                yield repository, lease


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


def _take_step(ledger: Ledger, lists: "TaskLists", result: Result, step: Literal["admit", "process"]) -> None:
    from nexus_tui.core.work.checkouts.pool import Pool
    from nexus_tui.core.work.checkouts.repository import Repository
    from nexus_tui.core.work.landing import queue, returns

    try:
        pool = Pool(ledger, Repository.around(result.repository), lists, patient=True)
        (queue.admit if step == "admit" else queue.process)(pool, result)
    except Exception as error:
        reason = str(error) if isinstance(error, Error) else log_crash(error)
        ledger.patiently(lambda tx: returns.stop(tx, result.id, reason))

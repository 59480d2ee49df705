"""Moves on what depends on more than `work.db`: waits for a Nexus task, archived changes, waiting graph runs.

Every command on durable work comes through here, so the trackers' code is imported only when there is such work.
"""

import time
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.sources.archived_changes import outlived
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import lifecycle, queries

if TYPE_CHECKING:
    from nexus_tui.core.sources.linked_tasks import LinkedTasks

# Unlike LIKE, a range can use the index.
_LINKED_TO_A_CHANGE = Where("phase IN ('active', 'review') AND origin BETWEEN 'change' AND 'change~'")
_LOOK_SECONDS = 15
"""How often archives and waiting graph runs are looked at while no task changes."""


class FollowUp:
    """It serves every workspace's waits, since any process may be the only one that is running."""

    def __init__(self, work: Work, linked_tasks_in: Callable[[str], "LinkedTasks"]) -> None:
        self._work, self._linked_tasks_in = work, cache(linked_tasks_in)
        self._looked: tuple[int, float] | None = None

    def __call__(self) -> None:
        with self._work.ledger.reading() as tx:
            workspaces = {workspace for _, workspace in queries.waits_for_originals(tx)}
            graphs = tx.rows("SELECT workspace, id FROM graphs WHERE state = 'waiting'")
            tick = tx.rows("SELECT coalesce(max(tick), 0) FROM touches")[0][0]
        for workspace in workspaces:
            # One project's damaged file must not hold up the others. Its dashboard shows the damage.
            with log.surviving(Error):
                self._linked_tasks_in(workspace).end_waits_that_are_met()
        look = (tick, time.monotonic() // _LOOK_SECONDS)
        if look == self._looked:
            return
        self._looked = look
        with log.surviving(Error):
            self._close_outlived()
        for workspace, graph_id in graphs:
            from nexus_tui.core.graphs.driver import Driver

            with log.surviving(Error):
                Driver(self._linked_tasks_in(workspace)).wake(graph_id)

    def _close_outlived(self) -> None:
        if self._work.read(_outlived):
            with self._work.ledger.writing("system") as tx:
                for task in _outlived(tx):
                    # Nobody has accepted its result, so it is not called done.
                    lifecycle.close(tx, task, "cancelled", "system")
                    origin = (
                        task.origin.but(due=False, remark="Its change was archived") if task.origin else None
                    )
                    tx.put(tx.get(Task, task.id).but(origin=origin))


def _outlived(tx: Transaction) -> list[Task]:
    names = cache(_change_names)
    linked = (
        queries.state_of(tx, task) for task in tx.all(Task, _LINKED_TO_A_CHANGE, workspace=tx.workspace)
    )
    idle = (state for state in linked if not state.active_run)
    return [
        state.task for state in idle if state.task.origin and outlived(state, *names(state.task.origin.start))
    ]


def _change_names(start: str) -> tuple[Collection[str], Collection[str]]:
    """Those of the open changes, and those of the archived ones."""
    from nexus_tui.core.openspec.library import Library
    from nexus_tui.core.openspec.roots import resolve_root

    library = Library(resolve_root(Path(start), None))
    return library.change_names, library.archived_names

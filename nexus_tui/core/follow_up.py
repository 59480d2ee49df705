"""Moves on what depends on more than `work.db`: tasks that wait for a Nexus task, and graph runs that wait."""

import time
from collections.abc import Callable
from contextlib import suppress

from nexus_tui.core.base.errors import Error
from nexus_tui.core.linked_tasks import LinkedTasks
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries

_LOOK_SECONDS = 15
"""How often a waiting graph run is looked at while no task changes."""


class FollowUp:
    """It serves every workspace, since any process may be the only one that is running."""

    def __init__(self, here: LinkedTasks, elsewhere: Callable[[str], LinkedTasks]) -> None:
        self._here, self._elsewhere = here, elsewhere
        self._known = {str(here.work.ledger.root): here}
        self._looked: tuple[int, float] | None = None

    def __call__(self) -> None:
        def waiting(tx: Transaction) -> tuple[set[str], list[tuple[str, str]], int]:
            graphs = tx.rows(f"SELECT workspace, id FROM {GraphRun.table} WHERE state = 'waiting'")
            tick = tx.rows("SELECT coalesce(max(tick), 0) FROM touches")[0][0]
            return {workspace for _, workspace in queries.waits_for_originals(tx)}, graphs, tick

        workspaces, graphs, tick = self._here.work.read(waiting)
        for workspace in workspaces:
            # One project's damaged file must not hold up the others. Its dashboard shows the damage.
            with suppress(Error):
                self._linked(workspace).end_waits_that_are_met()
        look = (tick, time.monotonic() // _LOOK_SECONDS)
        if graphs and look != self._looked:
            from nexus_tui.core.graphs.service import Graphs

            self._looked = look
            for workspace, graph_id in graphs:
                with suppress(Error):
                    Graphs(self._linked(workspace)).wake(graph_id)

    def _linked(self, workspace: str) -> LinkedTasks:
        if workspace not in self._known:
            self._known[workspace] = self._elsewhere(workspace)
        return self._known[workspace]

"""What follows a write of `work.db` outside it: originals are updated, and waiting graph runs go on.

Durable work only leaves flags, and never calls up to here. A door calls this after it has written, and so does
every supervisor. The sources' code is imported only when there is something to do.
"""

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base import log
from nexus_tui.core.base.disk.files import stamp
from nexus_tui.core.base.errors import Error
from nexus_tui.core.nexus.paths import Paths
from nexus_tui.core.work.runner import landings, runner
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.pulls import FOLLOWED, Pull
from nexus_tui.core.work.tasks import queries

if TYPE_CHECKING:
    from nexus_tui.core.sources.service import Sources

_LOOK_SECONDS = 15
"""How often archives and waiting graph runs are looked at while no task changes."""


class FollowUp:
    """It serves every workspace, since any process may be the only one that is running."""

    def __init__(self, work: Work, sources_in: Callable[[str], "Sources"]) -> None:
        self._work, self._sources_in = work, cache(sources_in)
        self._looked: object = None

    def run(self, *, lands_here: bool = False) -> None:
        """With `lands_here`, this process lands accepted work itself, and so takes as long as the check does."""
        runner.serve(self._work.ledger)
        self._catch_up()
        if lands_here:
            landings.land_here(self._work.ledger, self._work.task_lists, then=self.run)
            self._catch_up()
        self._work.serve()
        if self._work.read(lambda tx: tx.ids(Pull, FOLLOWED, most=1)):
            from nexus_tui.core.delivery import due

            due.serve(self._work.ledger)

    def _catch_up(self) -> None:
        with self._work.ledger.reading() as tx:
            due = {task.workspace for task in tx.all(Task, origin_due=True)}
            due.update(workspace for _, workspace in queries.waits_for_originals(tx))
            tick = tx.rows("SELECT coalesce(max(tick), 0) FROM touches")[0][0]
            linked, here = tx.count(Task, queries.MAY_BE_OUTLIVED, workspace=tx.workspace), tx.workspace
            graphs = tx.rows("SELECT workspace, id FROM graphs WHERE state = 'waiting'")
        for workspace in due:
            # One project's damaged file must not hold up the others. Its dashboard shows the damage.
            with log.surviving(Error):
                self._sources_in(workspace).update_originals()
        # A decision may be what a graph run waits for.
        plans = [stamp(Paths.under(Path(workspace)).plan) for workspace, _ in graphs]
        look = (tick, time.monotonic() // _LOOK_SECONDS, plans)
        if look == self._looked:
            return
        self._looked = look
        if linked:
            with log.surviving(Error):
                self._sources_in(here).close_outlived()
        for workspace, graph_id in graphs:
            from nexus_tui.core.graphs.driver import Driver

            with log.surviving(Error):
                Driver(self._sources_in(workspace)).wake(graph_id)

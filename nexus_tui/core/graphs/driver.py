"""Keeps a graph run moving. While it is going, one process holds its lease and takes its steps: its *driver*."""

import time
from collections.abc import Callable, Generator
from dataclasses import replace
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.graphs import step
from nexus_tui.core.graphs.base_check import BaseCheck
from nexus_tui.core.sources.candidates import Candidates
from nexus_tui.core.sources.service import Sources
from nexus_tui.core.work.ledger import TRANSIENT_ERRORS
from nexus_tui.core.work.runner import launcher, runner
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.leases import Lease
from nexus_tui.core.work.store.transaction import Transaction

_POLL_SECONDS = 0.05
_ROUND_SECONDS = 1.0
"""How often a driver looks at the clock, the cost and the trackers while no run moves on."""
_SETTLE_SECONDS = 30.0
_UNREADABLE_SECONDS = 5.0
_NEWS = "SELECT (SELECT state FROM graphs WHERE id = ?), (SELECT max(seq) FROM events)"
"""Its result changes when a run or a landing moves on, and not with the many writes in between."""


class Driver:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._work, self._ledger = sources, sources.work, sources.work.ledger

    def is_interrupted(self, graph: GraphRun) -> bool:
        return graph.state == "running" and not self._ledger.drivers.is_held(graph.workspace, graph.id)

    def change(self, change: Callable[[Transaction], GraphRun]) -> tuple[GraphRun, Lease | None]:
        """Changes a graph run and takes a step. The lease comes back if it now needs a driver and has none."""
        if not self._ledger.database.path.exists():
            self._work.rehearse(change)  # A refusal should not leave a database behind.
        with self._ledger.writing("system") as tx:
            graph = change(tx)
            if graph.open:
                graph = tx.put(step.take_step(tx, graph, self._candidates(tx, graph)))
            return graph, self._ledger.drivers.take(graph.workspace, graph.id) if graph.driven else None

    def wake(self, graph_id: str) -> None:
        """Lets a graph run that waited for the user go on, if it now can."""
        graph, look = self._look(graph_id)
        if look and (look.acts or look.graph != graph):
            self.detach(*self.change(lambda tx: tx.get(GraphRun, graph_id)))

    def drive(
        self, graph_id: str, lease: Lease | None, hurry: Callable[[], bool] = lambda: False
    ) -> Generator[GraphRun, None, None]:
        """Yields the graph run whenever it may have changed, until it is at rest.

        Without the lease it only helps, and takes the lease if the driver dies. If the caller leaves early, a
        detached process takes over. `hurry` can cut the wait for the next change short.
        """
        graph, unreadable_since, served = self._get(graph_id), None, -_ROUND_SECONDS
        news: tuple[object, ...] = ()
        base = BaseCheck(self._ledger)
        try:
            while True:
                with log.surviving(*TRANSIENT_ERRORS):
                    news, landed = self._news(graph_id), graph.landed
                    now, (graph, look) = time.monotonic(), self._look(graph_id)
                    # Another program may be halfway through writing a source's file, which is no reason to give up.
                    unreadable_since = (unreadable_since or now) if look and look.unreadable else None
                    waits = unreadable_since and now - unreadable_since < _UNREADABLE_SECONDS
                    stepped = not waits and self._follow(graph, look)
                    graph = self._get(graph_id)
                    # A supervisor takes its own result to the merge queue, sooner than another process could.
                    if stepped or graph.landed != landed or now - served >= _ROUND_SECONDS:
                        self._serve()
                        graph, served = self._get(graph_id), now
                    if not graph.driven or (lease is None and self.is_interrupted(graph)):
                        graph, lease = self._take_or_give_up(graph_id, lease)
                    yield graph
                    if not graph.driven:
                        return
                if lease:
                    lease.beat()
                    base.begin_if_due(graph)
                self._await_news(graph_id, news, hurry)
        except GeneratorExit:
            self.detach(self._get(graph_id), lease)
            raise
        finally:
            base.close()

    def detach(self, graph: GraphRun, lease: Lease | None) -> None:
        if lease:
            launcher.detach(self._ledger.home, graph.workspace, graph.id, lease)

    def settle(self, graph: GraphRun) -> None:
        """Waits until the supervisors of its ended runs have stored their agents' work and updated the originals."""
        deadline = time.monotonic() + _SETTLE_SECONDS
        ended = self._work.read(
            lambda tx: [run for entry in graph.entries for run in entry.runs(tx)[-1:] if not run.active]
        )
        for run in ended:
            while self._ledger.leases.is_held(run.workspace, run.id) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
        self._serve()

    def _take_or_give_up(self, graph_id: str, lease: Lease | None) -> tuple[GraphRun, Lease | None]:
        """Leases change hands only in a write transaction, so a graph run that is woken now gets a driver."""
        with self._ledger.writing("system") as tx:
            graph = tx.get(GraphRun, graph_id)
            if graph.driven:
                return graph, lease or self._ledger.drivers.take(graph.workspace, graph_id)
            if lease:
                lease.release()
            return graph, None

    def _news(self, graph_id: str) -> tuple[object, ...]:
        return tuple(self._work.read(lambda tx: tx.rows(_NEWS, graph_id))[0])

    def _await_news(self, graph_id: str, news: tuple[object, ...], hurry: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _ROUND_SECONDS
        while time.monotonic() < deadline and not hurry():
            time.sleep(_POLL_SECONDS)
            with log.surviving(*TRANSIENT_ERRORS):
                if self._news(graph_id) != news:
                    return

    def _serve(self) -> None:
        with log.surviving(Error):
            self._sources.update_originals()
        self._work.serve()

    def _get(self, graph_id: str) -> GraphRun:
        return self._work.read(lambda tx: tx.get(GraphRun, graph_id))

    def _candidates(self, tx: Transaction, graph: GraphRun) -> Candidates:
        return Candidates(tx, replace(self._sources, start=Path(graph.start)))

    def _look(self, graph_id: str) -> tuple[GraphRun, step.Look | None]:
        """It takes no write lock."""
        with self._ledger.reading() as tx:
            graph = tx.get(GraphRun, graph_id)
            return graph, step.look(tx, graph, self._candidates(tx, graph)) if graph.open else None

    def _follow(self, graph: GraphRun, look: step.Look | None) -> bool:
        """Takes a step if one is due, and says so. Mere progress is noted without holding up the supervisors."""
        if look and look.acts:
            self._step(graph.id)
            return True
        if look and look.graph != graph:
            with self._ledger.writing("system") as tx:
                if tx.get(GraphRun, graph.id) == graph:
                    tx.put(look.graph)
        runner.serve(self._ledger)
        return False

    def _step(self, graph_id: str) -> None:
        with runner.starting_runs(self._ledger) as tx:
            graph = tx.get(GraphRun, graph_id)
            if graph.open and (after := step.take_step(tx, graph, self._candidates(tx, graph))) != graph:
                tx.put(after)

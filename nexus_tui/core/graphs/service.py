"""The named operations on a workspace's graph runs, and the loop that drives one."""

import time
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from nexus_tui.core.base.config.saving import save_settings
from nexus_tui.core.base.errors import BadFile, InvalidInput, NotFound, ReadOnly
from nexus_tui.core.graphs import step
from nexus_tui.core.graphs.candidates import Candidates
from nexus_tui.core.graphs.plan import (
    GraphPlan,
    Request,
    make_plan,
    refuse_impossible,
    refuse_inside_a_run,
    with_options,
)
from nexus_tui.core.graphs.report import Report, make_report
from nexus_tui.core.linked_tasks import LinkedTasks
from nexus_tui.core.work.ledger import PASSING
from nexus_tui.core.work.runner import launcher
from nexus_tui.core.work.runner.runner import is_orphaned
from nexus_tui.core.work.store.graphs import GraphRun, current_graph, open_graphs
from nexus_tui.core.work.store.leases import Lease
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.store.transaction import Transaction

_POLL_SECONDS = 0.015
_ROUND_SECONDS = 1.0
"""How often a driver looks at the clock and at the trackers while `work.db` stays the same."""
_SETTLE_SECONDS = 30.0
_UNREADABLE_SECONDS = 5.0


class Graphs:
    """A graph run that is running has a *driver*: a process that holds its lease and takes its steps."""

    def __init__(self, linked: LinkedTasks) -> None:
        self._linked, self._work, self._ledger = linked, linked.work, linked.work.ledger

    def current(self) -> GraphRun | None:
        return self._work.read(current_graph)

    def is_interrupted(self, graph: GraphRun) -> bool:
        return graph.state == "running" and not self._ledger.drivers.is_held(graph.workspace, graph.id)

    def plan(self, request: Request) -> GraphPlan:
        return self._work.read(
            lambda tx: make_plan(
                tx, request, Candidates(tx, self._linked), self._linked.start, self._work.landing.target
            )
        )

    def use_as_judge(self, agent: str) -> None:
        if self._ledger.readonly:
            raise ReadOnly
        save_settings(
            self._ledger.home.config_file, ("judge",), {"provider": "agent", "agent": agent}, new=True
        )

    def start(self, plan: GraphPlan) -> GraphRun:
        """A detached process drives it."""
        graph, lease = self.begin(plan)
        self.detach(graph, lease)
        return graph

    def begin(self, plan: GraphPlan) -> tuple[GraphRun, Lease | None]:
        """Takes the first step. With the lease, the caller must `drive` or `detach` it."""

        def store(tx: Transaction) -> GraphRun:
            if plan.graph.id:
                return self._resumed(tx, with_options(tx.get(GraphRun, plan.graph.id), plan.request, tx.now))
            keys = {entry.key for entry in plan.graph.entries}
            for other in open_graphs(tx):
                if other.id in plan.replaces:
                    tx.put(
                        other.but(
                            state="stopped",
                            stop_reason="A later graph run took over",
                            ended_at=tx.now,
                            seen=True,
                        )
                    )
                elif keys & other.unfinished:
                    raise InvalidInput("Someone has just started a graph run with some of the same tasks")
            return with_options(plan.graph, plan.request, tx.now).but(
                id=tx.next_id(GraphRun), created_at=tx.now
            )

        if not plan.graph.entries:
            raise InvalidInput("There is nothing to run")
        return self._change(store)

    def pause(self) -> GraphRun:
        """Nothing new starts. What has started goes on, and lands."""
        return self._control(lambda tx: _open(tx).but(state="paused"))

    def resume(self, request: Request | None = None) -> GraphRun:
        """Carries on after a pause, a stop or an interruption."""
        graph, lease = self.begin_again(request or Request())
        self.detach(graph, lease)
        return graph

    def begin_again(self, request: Request) -> tuple[GraphRun, Lease | None]:
        refuse_inside_a_run()

        def resumed(tx: Transaction) -> GraphRun:
            graph = current_graph(tx)
            if graph is None or graph.state == "finished":
                raise NotFound("There is no graph run to carry on")
            graph = with_options(graph, request, tx.now)
            refuse_impossible(graph, tx.config)
            spent = graph.usage.cost_usd if graph.usage else None
            if graph.budget_usd is not None and (spent or 0) >= graph.budget_usd:
                raise InvalidInput(
                    "Its budget is spent. Start a new graph run, or resume it with a larger --budget"
                )
            if graph.deadline is not None and tx.now >= graph.deadline:
                raise InvalidInput("Its time is up. Start a new graph run, or resume it with --for")
            return self._resumed(tx, graph)

        return self._change(resumed)

    def stop(self, graph_id: str | None = None) -> GraphRun:
        """Ends the agents that are at work, and keeps what they have written."""
        return self._control(
            lambda tx: (tx.get(GraphRun, graph_id) if graph_id else _open(tx)).but(
                stop_reason="You stopped it", stopped_by_user=True
            )
        )

    def set_slots(self, slots: int) -> GraphRun:
        """With fewer slots, the agents that are at work still finish."""

        def resized(tx: Transaction) -> GraphRun:
            graph = _open(tx)
            if slots < 1 or (slots > 1 and not graph.branch):
                raise InvalidInput(
                    "It needs at least one slot"
                    if slots < 1
                    else "In your own folder, agents work one at a time"
                )
            return graph.but(slots=slots)

        return self._control(resized)

    def mark_seen(self) -> None:
        graph = self.current()
        if graph and graph.ended_at and not (graph.seen or self._ledger.readonly):
            with self._ledger.writing("user") as tx:
                tx.put(tx.get(GraphRun, graph.id).but(seen=True))

    def report(self, since: int | None = None) -> Report:
        def read(tx: Transaction) -> Report:
            graph = current_graph(tx)
            return make_report(
                tx,
                since,
                self._linked.cycle_tasks(tx),
                self._ledger.leases,
                bool(graph and self.is_interrupted(graph)),
            )

        return self._work.read(read)

    def wake(self, graph_id: str) -> None:
        """Lets a graph run that waited for the user go on, if it now can."""
        if self._has_work(graph_id):
            self.detach(*self._change(lambda tx: tx.get(GraphRun, graph_id)))

    # Driving

    def drive(
        self, graph_id: str, lease: Lease | None, hurry: Callable[[], bool] = lambda: False
    ) -> Generator[GraphRun, None, None]:
        """Yields the graph run whenever it may have changed, until it is at rest.

        Without the lease it only helps, and takes the lease if the driver dies. If the caller leaves early, a
        detached process takes over. `hurry` can cut the wait for the next change short.
        """
        workspace, unreadable_since = str(self._ledger.root), None
        try:
            while True:
                stamp = self._ledger.database.stamp()
                with suppress(*PASSING):
                    # Another program may be halfway through writing a tracker, which is no reason to give up.
                    if self._trackers_readable(graph_id):
                        unreadable_since = None
                    else:
                        unreadable_since = unreadable_since or time.monotonic()
                    if unreadable_since is None or time.monotonic() - unreadable_since > _UNREADABLE_SECONDS:
                        self._step(graph_id)
                    self._work.serve()
                    graph = self._get(graph_id)
                    if not graph.driven or (lease is None and self.is_interrupted(graph)):
                        # Leases change hands only in a write transaction, so a run that is woken now gets a driver.
                        with self._ledger.writing("system") as tx:
                            graph = tx.get(GraphRun, graph_id)
                            if graph.driven:
                                lease = lease or self._ledger.drivers.take(workspace, graph_id)
                            elif lease:
                                lease.release()
                                lease = None
                    yield graph
                    if not graph.driven:
                        return
                if lease:
                    lease.beat()
                self._await_change(stamp, hurry)
        except GeneratorExit:
            self.detach(self._get(graph_id), lease)
            raise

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
        self._work.serve()

    def _await_change(self, stamp: tuple[int, int], hurry: Callable[[], bool]) -> None:
        began = time.monotonic()
        while (
            time.monotonic() - began < _ROUND_SECONDS
            and self._ledger.database.stamp() == stamp
            and not hurry()
        ):
            time.sleep(_POLL_SECONDS)

    def _trackers_readable(self, graph_id: str) -> bool:
        if any(entry.key.startswith("nexus/") for entry in self._get(graph_id).entries):
            try:
                self._linked.board()
            except BadFile:
                return False
        return True

    def _get(self, graph_id: str) -> GraphRun:
        return self._work.read(lambda tx: tx.get(GraphRun, graph_id))

    def _candidates(self, tx: Transaction, graph: GraphRun) -> Candidates:
        return Candidates(tx, replace(self._linked, start=Path(graph.start)))

    def _has_work(self, graph_id: str) -> bool:
        """Finding out takes no write lock."""
        with self._ledger.reading() as tx:
            graph = tx.get(GraphRun, graph_id)
            if not graph.open:
                return False
            after, decision = step.look(tx, graph, self._candidates(tx, graph))
            return bool(decision.start or decision.cancel) or after != graph

    def _step(self, graph_id: str) -> None:
        if self._has_work(graph_id):
            with self._ledger.writing("system") as tx:
                if (graph := tx.get(GraphRun, graph_id)).open:
                    step.take_step(tx, graph, self._candidates(tx, graph))

    def _control(self, change: Callable[[Transaction], GraphRun]) -> GraphRun:
        refuse_inside_a_run()
        graph, lease = self._change(change)
        self.detach(graph, lease)
        return graph

    def _change(self, change: Callable[[Transaction], GraphRun]) -> tuple[GraphRun, Lease | None]:
        """Changes a graph run and takes a step. The lease comes back if it now needs a driver and has none."""
        if not self._ledger.database.path.exists():
            self._work.rehearse(change)  # A refusal should not leave a database behind.
        with self._ledger.writing("system") as tx:
            graph = change(tx)
            if graph.open:
                graph = step.take_step(tx, graph, self._candidates(tx, graph))
            return graph, self._ledger.drivers.take(graph.workspace, graph.id) if graph.driven else None

    def _resumed(self, tx: Transaction, graph: GraphRun) -> GraphRun:
        cut_short: list[Run] = []
        if not self._ledger.drivers.is_held(graph.workspace, graph.id):
            runs = (run for entry in graph.entries for run in entry.runs(tx)[-1:])
            cut_short = [
                run
                for run in runs
                if run.terminal_code in ("execution_interrupted", "budget_reached")
                or is_orphaned(run, self._ledger.leases)
            ]
        return graph.but(
            state="running",
            stop_reason=None,
            stopped_by_user=False,
            resumed_at=tx.now,
            ended_at=None,
            seen=False,
            excused_runs=(*graph.excused_runs, *(run.id for run in cut_short)),
            entries=tuple(entry.but(refusal=None) for entry in graph.entries),
        )


def _open(tx: Transaction) -> GraphRun:
    graph = current_graph(tx)
    if graph is None or not graph.open:
        raise NotFound("No graph run is going")
    return graph

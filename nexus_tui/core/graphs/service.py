"""The named operations on a workspace's graph runs."""

from collections.abc import Callable

from nexus_tui.core.base import log
from nexus_tui.core.base.config.settings import Deliver
from nexus_tui.core.base.errors import BadFile, InvalidInput, NotFound, ReadOnly
from nexus_tui.core.base.home import refuse_inside_a_run
from nexus_tui.core.graphs import branches
from nexus_tui.core.graphs.driver import Driver
from nexus_tui.core.graphs.plan import (
    GraphPlan,
    GraphRequest,
    make_plan,
    refuse_impossible,
    with_options,
)
from nexus_tui.core.graphs.report import Report, make_report
from nexus_tui.core.sources.candidates import Candidates
from nexus_tui.core.sources.service import Sources
from nexus_tui.core.work.runner.runner import is_orphaned
from nexus_tui.core.work.store.graphs import GraphRun, current_graph, open_graphs
from nexus_tui.core.work.store.leases import Lease
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.store.transaction import Transaction


class Graphs:
    def __init__(self, sources: Sources) -> None:
        self._sources, self._work, self._ledger = sources, sources.work, sources.work.ledger
        self.driver = Driver(sources)

    def current(self) -> GraphRun | None:
        return self._work.read(current_graph)

    def plan(self, request: GraphRequest) -> GraphPlan:
        topic = ""
        with log.surviving(BadFile):
            topic = plan.topic if (plan := self._sources.plans.current()) else ""
        return self._work.read(
            lambda tx: make_plan(tx, request, Candidates(tx, self._sources), self._sources.start, topic)
        )

    def offered_first(self) -> Deliver | None:
        """Where the dashboard proposes that work lands. None if agents work in the user's folder."""
        return self._work.read(branches.offered_first)

    def start(self, plan: GraphPlan) -> GraphRun:
        """A detached process drives it."""
        graph, lease = self.begin(plan)
        self.driver.detach(graph, lease)
        return graph

    def begin(self, plan: GraphPlan) -> tuple[GraphRun, Lease | None]:
        """Takes the first step. With the lease, the caller must have the `driver` drive or detach it."""

        def store(tx: Transaction) -> GraphRun:
            keys = {entry.key for entry in plan.graph.entries}
            # Someone may have started the same tasks since the plan was made.
            newer = (
                each for each in open_graphs(tx) if each.id not in plan.replaces and not each.stop_reason
            )
            same = (each.id for each in newer if keys <= {entry.key for entry in each.entries})
            if joined := plan.graph.id or next(same, None):
                return self._resumed(tx, with_options(tx.get(GraphRun, joined), plan.request, tx.now))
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
            return with_options(prepared, plan.request, tx.now).but(
                id=tx.next_id(GraphRun), created_at=tx.now
            )

        if not plan.graph.entries:
            raise InvalidInput("There is nothing to run")
        if self._ledger.readonly:
            raise ReadOnly
        prepared = plan.graph if plan.graph.id else branches.prepare(plan.graph)
        return self.driver.change(store)

    def pause(self) -> GraphRun:
        """Nothing new starts. What has started goes on, and lands."""
        return self._control(lambda tx: _open(tx).but(state="paused"))

    def resume(self, request: GraphRequest | None = None) -> GraphRun:
        """Carries on after a pause, a stop or an interruption."""
        graph, lease = self.begin_again(request or GraphRequest())
        self.driver.detach(graph, lease)
        return graph

    def begin_again(self, request: GraphRequest) -> tuple[GraphRun, Lease | None]:
        refuse_inside_a_run("Starting or steering a graph run")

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

        return self.driver.change(resumed)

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
                    "At least one agent must work"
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
                self._sources.nexus.cycle_tasks(tx),
                self._ledger.leases,
                bool(graph and self.driver.is_interrupted(graph)),
            )

        return self._work.read(read)

    def _control(self, change: Callable[[Transaction], GraphRun]) -> GraphRun:
        refuse_inside_a_run("Starting or steering a graph run")
        graph, lease = self.driver.change(change)
        self.driver.detach(graph, lease)
        return graph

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

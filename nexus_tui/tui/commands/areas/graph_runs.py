"""Keys for a graph run: starting it, steering it, and reading its report."""

from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.needs.kinds import Kind
from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import InPalette, InTab, Item, OnNeed, OnRow
from nexus_tui.tui.subjects.graph_run import GraphRunSubject
from nexus_tui.tui.subjects.work import Runnable

_graph = Group("Graph run", "work.graph_runs")


def _is_over(row: Item[GraphRunSubject]) -> str:
    return "" if row.subject.graph.open else "This graph run has ended."


def _in_state(paused: bool) -> OnRow[GraphRunSubject]:
    def reason(row: Item[GraphRunSubject]) -> str:
        return _is_over(row) or (
            "" if (row.subject.graph.state == "paused") == paused else "It is not paused."
        )

    return OnRow(GraphRunSubject, reason)


def _nothing_to_run(row: Item) -> str:
    snapshot = row.scene.snapshot
    tasks = len(snapshot.board.tasks) > len(snapshot.board.by_state["done"]) or snapshot.durable.open
    changes = snapshot.specs and any(not change.finished for change in snapshot.specs.changes)
    graph = snapshot.work and snapshot.work.graph and snapshot.work.graph.open
    return "" if tasks or changes or graph else "There is no open task to run."


def _none_is_running(snapshot: Snapshot) -> bool:
    return not (snapshot.work and snapshot.work.graph and snapshot.work.graph.state == "running")


def _is_closed(row: Item[Runnable]) -> str:
    return "" if row.subject.durable_task(row.scene) else row.subject.why_no_run(row.scene)


_ON_OPEN_GRAPH = OnRow(GraphRunSubject, _is_over)

CARRY_ON = _graph.command(
    "graph.carry_on",
    "a",
    "carry on",
    "Carry on after an interruption",
    OnNeed(Kind.INTERRUPTED),
    rank=135,
    settles=(Kind.INTERRUPTED,),
)
REPORT = _graph.command(
    "graph.report",
    "a",
    "report",
    "Read what landed, what failed and what it cost",
    OnNeed(Kind.REPORT),
    InPalette(),
    module="delivery.report",
    writes=False,
    rank=136,
    settles=(Kind.REPORT,),
)
RUN_GRAPH = _graph.command(
    "graph.run",
    "S",
    "run all",
    "Run all tasks, or steer the graph run that is going",
    OnRow(Runnable, _is_closed),
    InTab("now", "plan", "tasks", "runs", "specs", unless=_nothing_to_run),
    InPalette(_nothing_to_run),
    many=True,
    rank=425,
    in_footer=_none_is_running,
)
PAUSE_GRAPH = _graph.command("graph.pause", "p", "pause", "Start nothing new", _in_state(False), rank=200)
RESUME_GRAPH = _graph.command("graph.resume", "p", "resume", "Let it go on", _in_state(True), rank=200)
STOP_GRAPH = _graph.command("graph.stop", "x", "stop", "Stop it, and keep the work", _ON_OPEN_GRAPH, rank=210)
MORE_SLOTS = _graph.command(
    "graph.more", "+ =", "more", "Run one more agent at once", _ON_OPEN_GRAPH, rank=220
)
FEWER_SLOTS = _graph.command(
    "graph.fewer", "-", "fewer", "Run one agent fewer at once", _ON_OPEN_GRAPH, rank=230
)

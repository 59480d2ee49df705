"""The morning's report: what landed, what failed and why, what waits for the user, and what it cost."""

from dataclasses import replace
from functools import partial

from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.runner.runner import is_orphaned
from nexus_tui.core.work.store.graphs import GraphEntry, GraphRun, current_graph
from nexus_tui.core.work.store.leases import Leases
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.store.usage import Usage, total
from nexus_tui.core.work.tasks import queries
from nexus_tui.core.work.tasks.graph_status import as_it_stands, with_status
from nexus_tui.core.work.tasks.state import TaskState
from nexus_tui.core.work.tasks.status import Surroundings

DEFAULT_MS = 24 * 3600 * 1000


@immutable
class Report:
    since: int
    graph: GraphRun | None
    """The latest graph run as it stands now, if it was open at some time since then."""
    interrupted: bool
    items: tuple[GraphEntry, ...]
    cycle_usage: Usage | None = None
    """Of every run on the current cycle's Nexus tasks, however long ago."""

    @property
    def usage(self) -> Usage | None:
        return total(item.usage for item in self.items)


def make_report(
    tx: Transaction, since: int | None, cycle: list[Task], leases: Leases, interrupted: bool
) -> Report:
    """With no time given, it covers the latest graph run if the user has not yet seen its end, else a day."""
    graph = current_graph(tx)
    if since is None:
        since = tx.now - DEFAULT_MS
        since = min(since, graph.created_at) if graph and not graph.seen else since
    recent = Where(
        "phase IN ('active', 'review') OR id IN (SELECT task_id FROM runs WHERE completed_at >= ?) "
        "OR (json_extract(body, '$.closedAt') >= ? AND id IN (SELECT task_id FROM runs))",
        (since, since),
    )
    states = {task.id: queries.state_of(tx, task) for task in tx.all(Task, recent, workspace=tx.workspace)}
    active = (state.active_run for state in states.values())
    orphaned = {run.id for run in active if run and is_orphaned(run, leases)}
    around = Surroundings(partial(tx.find, Task), graph, interrupted, orphaned)
    if graph and (graph.open or (graph.ended_at or 0) >= since):
        others = (tx.find(Task, each) for each in around.entries if each and each not in states)
        graph = as_it_stands(
            graph, states | {each.id: queries.state_of(tx, each) for each in others if each}, around
        )
        around = replace(around, graph=graph)
    else:
        graph = None
    entries = {entry.task_id or entry.key: entry for entry in (graph.entries if graph else ())}
    items = {key: entry for key, entry in entries.items() if entry.state != "landed" or key in states}
    unstarted = {entry.ref: entry for entry in items.values() if not entry.task_id}
    for task_id, state in states.items():
        if (entry := unstarted.get(state.name)) and entry.stands_for(state.task):
            items.pop(entry.key, None)
        items[task_id] = with_status(_item(tx, state, graph, since), state, around)
    spent = total(run.usage for task in cycle for run in tx.all(Run, task_id=task.id))
    return Report(since, graph, interrupted, tuple(items.values()), spent)


def _item(tx: Transaction, state: TaskState, graph: GraphRun | None, since: int) -> GraphEntry:
    task, last = state.task, state.run
    runs = [run for run in tx.all(Run, task_id=task.id) if (run.completed_at or tx.now) >= since]
    return GraphEntry(
        key=task.id,
        ref=state.name,
        title=task.title,
        agent=(last and last.executor.agent_id) or "",
        task_id=task.id,
        attempts=len(graph.counted(runs) if graph else runs),
        usage=total(run.usage for run in runs),
    )

"""The morning's report: what landed, what failed and why, what waits for the user, and what it cost."""

from dataclasses import dataclass

from nexus_tui.core.graphs import progress
from nexus_tui.core.work.runner.runner import is_orphaned
from nexus_tui.core.work.store.graphs import BUSY, Entry, EntryState, GraphRun, current_graph
from nexus_tui.core.work.store.leases import Leases
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.store.usage import Usage, total
from nexus_tui.core.work.tasks import queries
from nexus_tui.core.work.tasks.state import TaskState

DEFAULT_MS = 24 * 3600 * 1000


@dataclass(frozen=True, slots=True)
class Report:
    since: int
    graph: GraphRun | None
    """The latest graph run, if it was open at some time since then."""
    interrupted: bool
    items: tuple[Entry, ...]
    cycle_usage: Usage | None = None
    """Of every run on the current cycle's Nexus tasks, however long ago."""

    @property
    def landed(self) -> list[Entry]:
        return self._in("landed")

    @property
    def failed(self) -> list[Entry]:
        return self._in("failed")

    @property
    def waiting(self) -> list[Entry]:
        return self._in("review", "waiting")

    @property
    def going(self) -> list[Entry]:
        return self._in("pending", *BUSY)

    @property
    def not_done(self) -> list[Entry]:
        return self._in("blocked", "stopped")

    @property
    def usage(self) -> Usage | None:
        return total(item.usage for item in self.items)

    def _in(self, *states: EntryState) -> list[Entry]:
        return [item for item in self.items if item.state in states]


def make_report(
    tx: Transaction, since: int | None, cycle: list[Task], leases: Leases, interrupted: bool
) -> Report:
    """With no time given, it covers the latest graph run if the user has not yet seen its end, else a day."""
    graph = current_graph(tx)
    if since is None:
        since = tx.now - DEFAULT_MS
        since = min(since, graph.created_at) if graph and not graph.seen else since
    if graph and not graph.open and (graph.ended_at or 0) < since:
        graph = None
    recent = Where(
        "phase IN ('active', 'review') OR id IN (SELECT task_id FROM runs WHERE completed_at >= ?) "
        "OR (json_extract(body, '$.closedAt') >= ? AND id IN (SELECT task_id FROM runs))",
        (since, since),
    )
    entries = {entry.task_id or entry.key: entry for entry in (graph.entries if graph else ())}
    items = {key: entry for key, entry in entries.items() if entry.state != "landed"}
    for task in tx.all(Task, recent, workspace=tx.workspace):
        items.pop(task.origin.key if task.origin else "", None)
        state = queries.state_of(tx, task)
        items[task.id] = _item(tx, state, entries.get(task.id), graph, since)
        if state.active_run and is_orphaned(state.active_run, leases):
            items[task.id] = items[task.id].but(
                state="stopped", reason="The process in charge of its run died"
            )
    place = {key: at for at, key in enumerate(entries)}
    ordered = sorted(items, key=lambda key: place.get(key, len(place)))
    spent = total(run.usage for task in cycle for run in tx.all(Run, task_id=task.id))
    return Report(since, graph, interrupted, tuple(items[key] for key in ordered), spent)


def _item(
    tx: Transaction, state: TaskState, entry: Entry | None, graph: GraphRun | None, since: int
) -> Entry:
    """The task as it is now, which for a graph run that has ended may differ from what that recorded."""
    task, last = state.task, state.run
    runs = [run for run in tx.all(Run, task_id=task.id) if (run.completed_at or tx.now) >= since]
    found = progress.under_way(state)
    if (
        found is None
        and entry
        and graph
        and (graph.open or not last or last.updated_at <= (graph.ended_at or 0))
    ):
        found = entry.state, entry.reason
    if found is None or (state.result and state.result.state == "discarded" and not state.closed):
        found = _at_rest(tx, state)
    return Entry(
        key=task.id,
        ref=task.origin.ref if task.origin else task.ref,
        title=task.title,
        agent=(last and last.executor.agent_id) or "",
        state=found[0],
        reason=found[1],
        task_id=task.id,
        attempts=len(graph.counted(runs) if graph else runs),
        commit=state.result.commit if state.result and task.done else None,
        usage=total(run.usage for run in runs),
    )


def _at_rest(tx: Transaction, state: TaskState) -> tuple[EntryState, str | None]:
    if state.result and state.result.state == "discarded":
        return "stopped", "It was discarded"
    if short := progress.shortfall(state, judged=False):
        return "failed", short
    if state.task.phase == "review":
        return "review", progress.why_in_review(tx, state)
    return "stopped", state.run.terminal_message if state.run else None

"""Reads `work.db` again and again for a live display, taking only the tasks that were touched."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from nexus_tui.core.base.dag.board import TaskBoard
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.errors import BadFile, Error
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.live import disk_use
from nexus_tui.core.work.live.catalogue import read_catalogue
from nexus_tui.core.work.live.pulls import PullReader
from nexus_tui.core.work.live.spending import Spent, read_spending
from nexus_tui.core.work.live.state import Catalogue, Durable, TaskNode, WorkState
from nexus_tui.core.work.runner.runner import is_orphaned
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.graphs import GraphRun, current_graph
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import queries
from nexus_tui.core.work.tasks.graph_status import as_it_stands
from nexus_tui.core.work.tasks.state import TaskState

_MEASURE_EVERY = 10 * 60_000
_RECENT = 50
_OUTPUT_BYTES = 6000
_OPEN_WITH_LINKS = (
    "SELECT task_id FROM edges JOIN tasks ON tasks.id = task_id WHERE workspace = ? AND phase != 'closed'"
)
_OPEN_ELSEWHERE = """
SELECT workspace, group_concat(id, ' ') FROM tasks WHERE workspace != ? AND phase != 'closed' GROUP BY workspace
"""
_FIX = "Restore it from a backup, or move it aside to begin afresh. Until then nothing is written to it."


class WorkReader:
    """For one thread at a time. Its ledger must have a connection of its own, or it would miss our own writes."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._state = ledger, WorkState()
        self._stamp, self._tick = (0, 0), 0
        self._states: dict[str, TaskState] = {}
        self._damaged: dict[str, Diagnostic] = {}
        self._wanted: set[str] = set()
        self._open_in: dict[str, str] = {}
        self._disk_use: tuple[Diagnostic, ...] = ()
        self._measured_at = 0
        self._graph: GraphRun | None = None
        self._pulls = PullReader(ledger)
        self._spent: dict[str, Spent] = {}

    def want(self, task_id: str) -> None:
        """Has the next reading take this task with all its attempts, however old it is."""
        self._wanted.add(task_id)

    def read(self) -> WorkState:
        try:
            tasks, catalogue = self._changed() or (self._state.tasks, self._state.catalogue)
        except BadFile as error:
            fix = (
                "Upgrade nexus-tui, or set NEXUS_TUI_HOME to another folder."
                if error.trouble == "foreign"
                else _FIX
            )
            return replace(self._state, problem=error.diagnostic("work", "work", fix))
        except Error as error:
            file = self._ledger.database.path
            return replace(
                self._state, problem=Diagnostic("error", "work_unreadable", str(error), "work", None, file)
            )
        active = [run for node in tasks.active if (run := node.state.active_run)]
        output = {
            run.id: logs.tail(logs.log_path(self._ledger.logs, run), _OUTPUT_BYTES)
            for run in active
            if run.started_at
        }
        orphaned = frozenset(run.id for run in active if is_orphaned(run, self._ledger.leases))
        graph = self._graph
        interrupted = bool(
            graph and graph.state == "running" and not self._ledger.drivers.is_held(graph.workspace, graph.id)
        )
        if (orphaned or interrupted) and self._ledger.database.stamp() != self._stamp:
            # The process may have ended properly between the two looks.
            orphaned &= self._state.orphaned
            interrupted &= self._state.graph_interrupted
        self._state = WorkState(
            tasks,
            catalogue,
            output,
            orphaned,
            stranded=(*self._stranded(), *self._disk_use),
            graph=graph,
            graph_interrupted=interrupted,
            pulls=self._pulls.read(self._stamp),
            printed_at={
                run.id: found.modified
                for run in active
                if (found := files.stamp(logs.log_path(self._ledger.logs, run)))
            },
        )
        if graph:
            self._state = replace(
                self._state, graph=as_it_stands(graph, self._states, self._state.surroundings)
            )
        return self._state

    def _stranded(self) -> Iterator[Diagnostic]:
        """No workspace lists these tasks any more."""
        for folder in self._open_in:
            if not os.path.isdir(folder):
                message = f"{folder} is gone, but has open tasks: {self._open_in[folder]}"
                fix = "Put the folder back, or close each task after `nexus-tui open ID`."
                yield Diagnostic("warning", "work_stranded", message, "work", fix)

    def _changed(self) -> tuple[Durable, Catalogue] | None:
        stamp = self._ledger.database.stamp()
        if stamp == self._stamp and not self._wanted:
            return None
        afresh = stamp[0] != self._stamp[0]
        # If this reading fails half-way, the next one begins afresh.
        self._stamp = (0, 0)
        with self._ledger.reading() as tx:
            self._open_in = dict(tx.rows(_OPEN_ELSEWHERE, tx.workspace))
            self._graph = current_graph(tx)
            if tx.now - self._measured_at > _MEASURE_EVERY:
                self._disk_use, self._measured_at = tuple(disk_use.findings(tx)), tx.now
            found = (
                self._tasks(tx, afresh),
                read_catalogue(tx, Catalogue() if afresh else self._state.catalogue),
            )
        self._stamp = stamp
        return found

    def _tasks(self, tx: Transaction, afresh: bool) -> Durable:
        before = dict(self._states)
        if afresh:
            self._begin(tx)
            self._spent = read_spending(tx)
        else:
            touched = tx.rows("SELECT task_id FROM touches WHERE tick > ?", self._tick)
            self._load(tx, (each for (each,) in touched), detailed=len(touched) <= _RECENT, only_ours=True)
            self._spent = self._spent | read_spending(
                tx, (each for (each,) in touched if each in self._states)
            )
        wanted, self._wanted = self._wanted, set()
        self._load(tx, wanted, detailed=True)
        self._tick = tx.rows("SELECT coalesce(max(tick), 0) FROM touches")[0][0]
        findings = tuple(self._damaged.values())
        if not afresh and before == self._states and findings == self._state.tasks.findings:
            return self._state.tasks
        ordered = sorted(self._states.values(), key=lambda each: (len(each.task.id), each.task.id))
        shown = sum(each.closed and each.task.workspace == tx.workspace for each in ordered)
        older = tx.count(Task, workspace=tx.workspace, phase="closed") - shown
        return Durable(
            TaskBoard(tuple(TaskNode(at, each) for at, each in enumerate(ordered))),
            older,
            findings,
            self._spent,
        )

    def _begin(self, tx: Transaction) -> None:
        self._states, self._damaged = {}, {}
        recent = {run.task_id for run in tx.latest(Run, _RECENT, workspace=tx.workspace)}
        recent.update(each for (each,) in tx.rows(_OPEN_WITH_LINKS, tx.workspace))
        closed = tx.ids(Task, most=_RECENT, workspace=tx.workspace, phase="closed")
        self._load(tx, recent, detailed=True)
        others = (*tx.ids(Task, Where("phase != 'closed'"), workspace=tx.workspace), *closed)
        # A task that the graph run left unfinished may have been closed long ago.
        entries = self._graph.entries if self._graph else ()
        others += tuple(each.task_id for each in entries if each.task_id and each.state != "landed")
        self._load(tx, (each for each in dict.fromkeys(others) if each not in recent), detailed=False)

    def _load(self, tx: Transaction, ids: Iterable[str], *, detailed: bool, only_ours: bool = False) -> None:
        needed = [each for task_id in ids for each in self._take(tx, task_id, detailed, only_ours)]
        while needed:
            if (task_id := needed.pop()) not in self._states and task_id not in self._damaged:
                needed += self._take(tx, task_id, detailed=False, only_ours=False)

    def _take(self, tx: Transaction, task_id: str, detailed: bool, only_ours: bool) -> list[str]:
        """Returns the tasks that it needs."""
        known = self._states.pop(task_id, None)
        self._damaged.pop(task_id, None)
        try:
            task = tx.find(Task, task_id)
            if task and (known or not only_ours or task.workspace == tx.workspace):
                found = self._states[task_id] = queries.state_of(
                    tx, task, detailed=detailed or bool(known and known.detailed)
                )
                return [*task.depends_on_task_ids, *found.awaited]
        except BadFile as error:
            self._damaged[task_id] = error.diagnostic("work", "work", "Restore it from a backup.")
        return []

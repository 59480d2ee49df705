"""Reads tasks together with what belongs to them."""

from typing import NamedTuple

from nexus_tui.core.base.dag.graph import Graph
from nexus_tui.core.work.projects import Milestone, Project
from nexus_tui.core.work.store.errors import Loop
from nexus_tui.core.work.store.models import (
    Contract,
    Edge,
    Grant,
    PastContract,
    Receipt,
    Run,
    Task,
    TaskEvent,
    Wait,
)
from nexus_tui.core.work.store.records import Listing
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction, Where, matching
from nexus_tui.core.work.tasks.requests import RunFilter, TaskFilter
from nexus_tui.core.work.tasks.state import Attempt, TaskState

ATTEMPTS_SHOWN = 50
MAY_BE_OUTLIVED = Where("phase IN ('backlog', 'ready', 'active', 'review') AND origin NOT NULL")
"""The linked tasks whose originals may have been finished or put away without them."""
# What one task needs, directly or not, and what that needs. An open wait for a task counts as a need.
_UPSTREAM = """
WITH RECURSIVE edges (task_id, needs) AS (
    VALUES (NULL, ?), (?, ?)
    UNION SELECT d.task_id, d.needs FROM edges JOIN dependencies AS d ON d.task_id = edges.needs
    UNION SELECT w.task_id, w.needs FROM edges JOIN waits AS w ON w.task_id = edges.needs
    WHERE +w.status = 'active' AND json_extract(w.body, '$.kind') = 'dependency'
)
SELECT task_id, needs FROM edges WHERE task_id NOT NULL AND needs NOT NULL
"""


class TaskDetails(NamedTuple):
    state: TaskState
    dependencies: list[TaskState]
    dependents: list[TaskState]


class RunDetails(NamedTuple):
    attempt: Attempt
    task: TaskState


def task_details(tx: Transaction, task_id: str) -> TaskDetails:
    task = tx.get(Task, task_id)
    return TaskDetails(
        state_of(tx, task, detailed=True),
        [state_of(tx, each) for each in dependencies(tx, task)],
        [state_of(tx, each) for each in dependents(tx, task)],
    )


def run_details(tx: Transaction, run_id: str) -> RunDetails:
    run = tx.get(Run, run_id)
    return RunDetails(attempt(tx, run), state_of(tx, tx.get(Task, run.task_id)))


def list_runs(tx: Transaction, wanted: RunFilter) -> tuple[Listing[Attempt], list[Wait]]:
    """The runs, and the open waits of their tasks."""
    task_id = wanted.task_id and tx.get(Task, wanted.task_id).id
    found = tx.page(
        Run, wanted, task_id=task_id, workspace=None if task_id else tx.workspace, status=wanted.status
    )
    task_ids = [task_id] if task_id else dict.fromkeys(run.task_id for run in found.items)
    return (
        Listing([attempt(tx, run, with_events=False) for run in found.items], found.total),
        [wait for each in task_ids for wait in open_waits(tx, each)],
    )


def list_tasks(tx: Transaction, wanted: TaskFilter) -> Listing[TaskState]:
    anywhere = wanted.all_workspaces or wanted.project_id or wanted.milestone_id
    found = tx.page(
        Task,
        wanted,
        matching(wanted.search, "id", "title", "contract.objective"),
        workspace=None if anywhere else tx.workspace,
        phase=wanted.phase,
        priority=wanted.priority,
        project_id=wanted.project_id and tx.get(Project, wanted.project_id).id,
        milestone_id=wanted.milestone_id and tx.get(Milestone, wanted.milestone_id).id,
    )
    return Listing([state_of(tx, task) for task in found.items], found.total)


def state_of(tx: Transaction, task: Task, *, detailed: bool = False) -> TaskState:
    waits = tuple(open_waits(tx, task.id))
    runs = tx.latest(Run, ATTEMPTS_SHOWN if detailed else 1, task_id=task.id)
    attempts = tuple(attempt(tx, run, with_events=detailed) for run in runs)
    context = tx.all(Edge, task_id=task.id) if detailed else ()
    grants = tx.all(Grant, task_id=task.id) if detailed or task.approvals else ()
    result = tx.last(Result, task_id=task.id) if runs else None
    return TaskState(task, waits, attempts, detailed, tuple(context), tuple(grants), result)


def attempt(tx: Transaction, run: Run, *, with_events: bool = True) -> Attempt:
    events = tuple(tx.all(TaskEvent, run_id=run.id)) if with_events else ()
    return Attempt(run, None if run.active else tx.find(Receipt, run.id), events)


def open_waits(tx: Transaction, task_id: str) -> list[Wait]:
    return [wait for wait in tx.all(Wait, task_id=task_id) if wait.status == "active"]


def waits_for_originals(tx: Transaction) -> list[tuple[Wait, str]]:
    """The open waits for a Nexus task, each with its workspace."""
    waits = tx.all(Wait, Where("json_extract(body, '$.condition.original') NOT NULL"), status="active")
    return [(wait, tx.get(Task, wait.task_id).workspace) for wait in waits if wait.kind == "dependency"]


def active_run(tx: Transaction, task_id: str) -> Run | None:
    run = tx.last(Run, task_id=task_id)
    return run if run and run.active else None


def answers(tx: Transaction, run: Run) -> list[Wait]:
    """The run's resolved waits, in the order of their answers."""
    resolved = (wait for wait in tx.all(Wait, run_id=run.id) if wait.status == "resolved")
    return sorted(resolved, key=lambda wait: wait.resolved_at or 0)


def contract_of(tx: Transaction, run: Run) -> Contract:
    past = tx.last(PastContract, task_id=run.task_id, version=run.contract_version)
    return past.contract if past else tx.get(Task, run.task_id).contract


def dependencies(tx: Transaction, task: Task) -> list[Task]:
    return [tx.get(Task, needed) for needed in task.depends_on_task_ids]


def dependents(tx: Transaction, task: Task) -> list[Task]:
    return tx.all(Task, Where("id IN (SELECT task_id FROM dependencies WHERE needs = ?)", (task.id,)))


def refuse_loop(tx: Transaction, task_id: str, also_needs: str | None = None) -> None:
    edges = tx.rows(_UPSTREAM, task_id, task_id, also_needs)
    if any(needed == task_id for _, needed in edges):
        ids = list(dict.fromkeys([task_id, *(each for edge in edges for each in edge)]))
        node = {each: at for at, each in enumerate(ids)}
        needs: list[list[int]] = [[] for _ in ids]
        for each, needed in edges:
            needs[node[each]].append(node[needed])
        raise Loop([ids[at] for at in Graph(needs).loop_through(0)])


def related_runs(tx: Transaction, task_id: str) -> list[Run]:
    """Those that may share its agent's conversation, the latest first. A follow-up goes on with an earlier one."""
    if (first := tx.get(Task, task_id).follows) is None:
        return tx.latest(Run, 100, task_id=task_id)
    ours = "task_id = ? OR task_id IN (SELECT id FROM tasks WHERE json_extract(body, '$.follows') = ?)"
    return tx.latest(Run, 100, Where(ours, (first, first)))

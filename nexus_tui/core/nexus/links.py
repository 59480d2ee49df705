"""Which issue of the plan a task follows from, and which task is still the one that was seen."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from nexus_tui.core.base.clock import from_iso
from nexus_tui.core.base.dag.board import Id
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.nexus.models import Board, Issue, Plan, Task, TaskList


def stems_from(task: Task, plan: Plan) -> bool:
    """False for a task made before the plan: its `plan_issue` means an issue of an earlier one."""
    made, started = from_iso(task.created_at), from_iso(plan.created_at)
    return task.plan_issue is not None and (made is None or started is None or made >= started)


def issue_of(task: Task, plan: Plan | None) -> Issue | None:
    issues = plan.issues if plan and stems_from(task, plan) else ()
    return next((issue for issue in issues if issue.id == task.plan_issue), None)


def awaited_issue(task: Task, plan: Plan | None) -> Issue | None:
    """Its issue, while that is undecided and the task is still to be done."""
    # Comparing the times is slow, and few tasks come from an undecided issue.
    if task.done or plan is None or task.plan_issue not in plan.pending_ids:
        return None
    issue = issue_of(task, plan)
    return issue if issue and not issue.decided else None


def tasks_of(issue: Issue, plan: Plan, board: Board) -> Iterator[Task]:
    return (task for task in _by_issue(board).get(issue.id, ()) if stems_from(task, plan))


@lru_cache(maxsize=2)
def _by_issue(board: Board) -> dict[Id | None, list[Task]]:
    groups = defaultdict(list)
    for task in board.tasks:
        groups[task.plan_issue].append(task)
    return groups


def same_task(seen: Task, work: TaskList) -> Task:
    twins = [task for task in work.tasks if (task.key, task.title) == (seen.key, seen.title)]
    if not twins:
        raise Conflict(f"Task {seen.id} is no longer the one that was on screen")
    return min(twins, key=lambda twin: twin.index != seen.index)

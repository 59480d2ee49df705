"""Adds to a task's status what the scheduler must know of its attempts."""

from dataclasses import replace
from itertools import takewhile

from nexus_tui.core.graphs.scheduler import Job
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.models import Receipt, Run, TerminalCode
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks.failing import gist
from nexus_tui.core.work.tasks.state import TaskState
from nexus_tui.core.work.tasks.status import Surroundings, status_of

_BACK_OFF_MS = 5_000
_LONGEST_BACK_OFF_MS = 30 * 60_000
_MOST_RATE_LIMITS = 40
"""In a row. With the back-off, that is about 16 hours."""
_NO_USE_RETRYING: tuple[TerminalCode, ...] = ("agent_unavailable", "worktree_unavailable")


def observe(
    tx: Transaction, graph: GraphRun, job: Job, state: TaskState, runs: list[Run], around: Surroundings
) -> Job:
    """`runs` are those that the task has had in this graph run, oldest first."""
    job = replace(job, attempts=len(graph.counted(runs)), ended_at=state.task.closed_at or 0)
    (status, reason), run = status_of(state, around, scheduled=False), state.run
    if state.closed or status.state not in ("pending", "failed", "stopped"):
        return replace(job, state=status.state, reason=reason, asking=bool(run and run.active and run.asking))
    # What happened before this graph run, or was cut short by a stop or a reboot, gets a fresh start.
    if run is None or not runs or run.id in graph.excused_runs:
        return job
    if status.state != "failed" or run.terminal_code == "budget_reached":
        return replace(job, state="stopped", reason=reason or "It was reopened")
    if run.terminal_code == "rate_limited":
        return _after_rate_limit(job, runs)
    unchanged = _left_the_same_tree(tx, state, runs)
    return replace(
        job,
        state="failed",
        reason=f"{reason}. The last attempt changed nothing" if unchanged else reason,
        hopeless=unchanged or state.fails_like_base or run.terminal_code in _NO_USE_RETRYING,
        failure=_kind_of_failure(run, state.receipt),
        ended_at=run.completed_at or 0,
    )


def _after_rate_limit(job: Job, runs: list[Run]) -> Job:
    last = runs[-1]
    agent = last.executor.agent_id or job.agent
    limited = takewhile(lambda run: run.terminal_code == "rate_limited", reversed(runs))
    in_a_row = sum(run.executor.agent_id == last.executor.agent_id for run in limited)
    if in_a_row >= _MOST_RATE_LIMITS:
        reason = f"{agent} met its rate limit {in_a_row} times in a row"
        return replace(
            job,
            state="failed",
            reason=reason,
            hopeless=True,
            failure="rate_limited",
            ended_at=last.completed_at or 0,
        )
    back_off = min(_BACK_OFF_MS * 2 ** (in_a_row - 1), _LONGEST_BACK_OFF_MS)
    return replace(job, limit=(agent, last.limit_resets_at or (last.completed_at or 0) + back_off))


def _left_the_same_tree(tx: Transaction, state: TaskState, runs: list[Run]) -> bool:
    """Only finished turns have a tree. An agent that crashed before it wrote anything may do better next time."""
    worked = [run for run in runs if run.turns and run.terminal_code != "rate_limited"]
    trees = [receipt.tree for run in worked[-2:] if (receipt := tx.find(Receipt, run.id))]
    if len(trees) < 2 or None in trees:
        return False
    return trees[0] in (trees[1], state.result and state.result.tree_before_merge)


def _kind_of_failure(run: Run, receipt: Receipt | None) -> str | None:
    text = run.terminal_message if run.status == "failed" else None
    if receipt and receipt.verification.status == "failed":
        text = receipt.check_output
    return gist(text) if text else None

"""Reads where a graph run's task is from its runs, its waits and its result."""

import re
from dataclasses import replace
from itertools import takewhile

from nexus_tui.core.base.text import one_line
from nexus_tui.core.graphs.scheduler import Job
from nexus_tui.core.work.store.graphs import EntryState, GraphRun
from nexus_tui.core.work.store.models import Receipt, Run, RunStatus, Task
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries
from nexus_tui.core.work.tasks.state import TaskState

_BACK_OFF_MS = 5_000
_LONGEST_BACK_OFF_MS = 30 * 60_000
_MOST_RATE_LIMITS = 40
"""In a row. With the back-off, that is about 16 hours."""
_NO_USE_RETRYING = ("agent_unavailable", "worktree_unavailable")
_REASON_CHARS = 300
_FROM_MAKE = re.compile(r"make(\[\d+\])?: (\*\*\*|Leaving)|\s*$")
_RUNNING: dict[RunStatus, EntryState] = {"queued": "queued", "running": "working", "verifying": "checking"}


def observe(tx: Transaction, graph: GraphRun, job: Job, state: TaskState, runs: list[Run]) -> Job:
    """`runs` are those that the task has had in this graph run, oldest first."""
    job = replace(job, attempts=len(graph.counted(runs)), ended_at=state.task.closed_at or 0)
    if now := under_way(state):
        return replace(
            job, state=now[0], reason=now[1], asking=bool(state.active_run and state.active_run.asking)
        )
    run, receipt, result = state.run, state.receipt, state.result
    if run is None or receipt is None or run.id in graph.excused_runs:
        return job
    discarded = bool(result and result.state == "discarded")
    short = shortfall(state, judged=graph.accept == "judge")
    if not runs:
        # What happened before this graph run gets a fresh start, unless it only waits for the user.
        waits = state.task.phase == "review" and not (short or discarded)
        return replace(job, state="review", reason=why_in_review(tx, state)) if waits else job
    if discarded or run.status == "cancelled" or run.terminal_code == "budget_reached":
        return replace(job, state="stopped", reason="It was discarded" if discarded else run.terminal_message)
    if run.terminal_code == "rate_limited":
        return _after_rate_limit(job, runs)
    if short is None:
        return replace(job, state="review", reason=why_in_review(tx, state))
    unchanged = _left_the_same_tree(tx, graph.counted(runs))
    return replace(
        job,
        state="failed",
        reason=f"{short}. The last attempt changed nothing" if unchanged else short,
        hopeless=unchanged or run.terminal_code in _NO_USE_RETRYING,
        failure=_kind_of_failure(run, receipt),
        ended_at=run.completed_at or 0,
    )


def under_way(state: TaskState) -> tuple[EntryState, str | None] | None:
    """Where the task is, unless it is open and nothing is happening to it."""
    task, run, result = state.task, state.active_run, state.result
    if task.resolution:
        return (
            ("landed", None)
            if task.done
            else ("stopped", f"It was closed as {task.resolution.replace('_', ' ')}")
        )
    if state.waits and all(wait.resume_at for wait in state.waits):
        return "queued", _short(state.waits[0].reason)
    if state.waits:
        return "waiting", _short(state.waits[0].question)
    if run and run.asking:
        return "waiting", "Its agent is asking you something"
    if run and not run.supervised:
        return "waiting", "An agent is working on it elsewhere"
    if run:
        return _RUNNING.get(run.status, "waiting"), None
    if result and (result.accepted or result.state == "undoing"):
        return ("waiting", result.reason) if result.state == "waiting" else ("landing", None)
    return None


def shortfall(state: TaskState, *, judged: bool) -> str | None:
    """Why the last attempt was not good enough. Unless it is `judged`, the judge's opinion is only advice."""
    run, receipt, result = state.run, state.receipt, state.result
    if run is None or receipt is None:
        return None
    if run.status == "failed":
        return _short(run.terminal_message or "The run failed")
    if receipt.verification.status == "failed":
        # The last lines of make say only that something before them failed.
        *_, last = "", *(line for line in _check_output(receipt).splitlines() if not _FROM_MAKE.match(line))
        return _short(f"The check failed: {last}")
    if result and result.state == "open" and result.reason and (result.conflicts or result.check_failed):
        return _short(result.reason)
    if judged and receipt.completion_verdict == "partial" and not receipt.unjudged:
        return _short(f"The judge found no proof of: {'; '.join(receipt.remaining_work)}")
    return None


def why_in_review(tx: Transaction, state: TaskState) -> str:
    result = state.result
    overlaps = (
        f"It overlaps {queries.state_of(tx, tx.get(Task, each.task_id)).name} in {', '.join(each.paths)}"
        for each in (result.overlaps if result else ())
    )
    return _short(". ".join([(result and result.reason) or "It waits for your review", *overlaps]))


def _after_rate_limit(job: Job, runs: list[Run]) -> Job:
    last = runs[-1]
    in_a_row = len([*takewhile(lambda run: run.terminal_code == "rate_limited", reversed(runs))])
    if in_a_row >= _MOST_RATE_LIMITS:
        reason = f"{job.agent} met its rate limit {in_a_row} times in a row"
        return replace(
            job,
            state="failed",
            reason=reason,
            hopeless=True,
            failure="rate_limited",
            ended_at=last.completed_at or 0,
        )
    back_off = min(_BACK_OFF_MS * 2 ** (in_a_row - 1), _LONGEST_BACK_OFF_MS)
    return replace(job, not_before=last.limit_resets_at or (last.completed_at or 0) + back_off)


def _left_the_same_tree(tx: Transaction, attempts: list[Run]) -> bool:
    """Only finished turns have a tree. An agent that crashed before it wrote anything may do better next time."""
    trees = [receipt.tree for run in attempts[-2:] if (receipt := tx.find(Receipt, run.id))]
    return len(trees) == 2 and trees[0] is not None and trees[0] == trees[1]


def _kind_of_failure(run: Run, receipt: Receipt) -> str | None:
    """Times, ids and slot numbers differ between failures that are really the same, so digits are left out."""
    text = run.terminal_message if run.status == "failed" else _check_output(receipt)
    failed = run.status == "failed" or receipt.verification.status == "failed"
    return re.sub(r"\d+", "", text[-_REASON_CHARS:]) if failed and text else None


def _check_output(receipt: Receipt) -> str:
    return next((each.summary for each in receipt.evidence if each.kind == "test"), "It printed nothing")


def _short(text: str) -> str:
    text = one_line(text).rstrip(".")
    return text if len(text) <= _REASON_CHARS else f"{text[: _REASON_CHARS - 1]}…"

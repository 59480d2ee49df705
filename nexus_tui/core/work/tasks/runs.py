"""The states of a run. Each step is an event, and the last one leaves the run's only receipt."""

from typing import Any, cast

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.work.store.errors import InvalidTransition
from nexus_tui.core.work.store.models import (
    Check,
    EventType,
    Executor,
    Receipt,
    Run,
    RunStatus,
    Task,
    TaskEvent,
    TerminalCode,
    Turn,
    Verification,
    Wait,
)
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries
from nexus_tui.core.work.tasks.waits import end_wait

_ENDS: tuple[RunStatus, ...] = ("succeeded", "failed", "cancelled")
NEXT: dict[RunStatus, tuple[RunStatus, ...]] = {
    "queued": ("running", "waiting", *_ENDS),
    "running": ("waiting", "verifying", "queued", *_ENDS),
    "waiting": ("running", "queued", *_ENDS),
    "verifying": ("waiting", *_ENDS),
}


def open_run(
    tx: Transaction, task: Task, executor: Executor, note: str | None = None, review_of: str | None = None
) -> Run:
    earlier = tx.last(Run, task_id=task.id)
    ticked = {each for evidence in task.evidence or () for each in evidence.verifies}
    elsewhere = executor.kind == "external" and review_of is None
    # A run that a limit cut short has not acted on what it was told.
    cut_short = earlier if earlier and earlier.terminal_code in ("rate_limited", "graph_stopped") else None
    run = tx.add(
        Run,
        task_id=task.id,
        workspace=task.workspace,
        attempt=earlier.attempt + 1 if earlier else 1,
        status="running" if elsewhere else "queued",
        started_at=tx.now if elsewhere else None,
        executor=executor,
        contract_version=task.contract.version,
        note=note or (cut_short.note if cut_short else None),
        resolves=cut_short.resolves if cut_short else None,
        confirmed=tuple(each for each in task.contract.acceptance_criteria if each in ticked) or None,
        review_of=review_of,
    )
    what = f"to judge {review_of} again" if review_of else f"for {executor.agent_id or 'an agent elsewhere'}"
    record(tx, run, cast(EventType, f"run.{run.status}"), f"{'Started' if elsewhere else 'Queued'} {what}")
    return run


def record(tx: Transaction, run: Run, kind: EventType, summary: str, payload: Raw | None = None) -> None:
    tx.add(
        TaskEvent,
        task_id=run.task_id,
        run_id=run.id,
        sequence=tx.count(TaskEvent, run_id=run.id) + 1,
        type=kind,
        summary=summary,
        actor=tx.actor,
        payload=payload,
    )


def move(tx: Transaction, run: Run, status: RunStatus, summary: str, **changes: Any) -> Run:
    if status not in NEXT.get(run.status, ()):
        raise InvalidTransition(f"Run {run.id} is {run.status}, so it cannot become {status}")
    started = run.started_at or (tx.now if status == "running" else None)
    run = tx.revise(run, status=status, started_at=started, **changes)
    record(tx, run, cast(EventType, f"run.{status}"), summary)
    return run


def hold(tx: Transaction, run: Run, wait: Wait) -> None:
    record(tx, run, "wait.added", wait.question, {"waitId": wait.id, "kind": wait.kind})
    if run.status != "waiting":
        move(tx, run, "waiting", f"Waits ({wait.kind})")


def finish(
    tx: Transaction, run: Run, status: RunStatus, code: TerminalCode | None, message: str, **receipt: Any
) -> Run:
    run = move(
        tx, run, status, message, completed_at=tx.now, terminal_code=code, terminal_message=code and message
    )
    tx.add(Receipt, id=run.id, run_id=run.id, task_id=run.task_id, status=status, **receipt)
    for wait in queries.open_waits(tx, run.task_id):
        if wait.run_id == run.id:
            end_wait(tx, wait, "cancelled")
    return run


def abandon(tx: Transaction, run: Run, status: RunStatus, code: TerminalCode, message: str) -> Run:
    """Ends a run that failed or was cancelled: nothing in it counts as proven."""
    contract, turn = queries.contract_of(tx, run), tx.find(Turn, run.id)
    checks = tuple(Check(criterion=each, status="unverified") for each in contract.acceptance_criteria)
    return finish(
        tx,
        run,
        status,
        code,
        message,
        summary=message,
        changes=turn.changes if turn else (),
        verification=Verification(status="unverified", checks=checks),
        remaining_work=contract.acceptance_criteria or (contract.objective,),
        completion_verdict="not_achieved",
    )


def cancel(tx: Transaction, run_id: str, version: int | None, reason: str | None = None) -> Run:
    run = tx.expect(Run, run_id, version)
    if not run.active:
        raise InvalidTransition(f"Run {run.id} has already ended: its status is {run.status}")
    code = cast(TerminalCode, f"cancelled_by_{tx.actor}")
    return abandon(tx, run, "cancelled", code, reason or f"Cancelled by the {tx.actor}")

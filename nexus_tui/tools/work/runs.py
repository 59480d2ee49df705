"""The mode `task_run`."""

from typing import Any

from nexus_tui.core.work.store.models import Run, RunStatus, Task
from nexus_tui.core.work.store.records import Paging, Record, Text, Whole
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries, runs
from nexus_tui.tools.documents import present
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.tasks import model
from nexus_tui.tools.work.verb import Verb, documents, listed, opening


class RunFilter(Paging):
    task_id: Text | None = None
    status: RunStatus | None = None


class OneRun(Record):
    run_id: Text


class Cancelling(OneRun):
    expected_version: Whole
    reason: Text | None = None


def outcome(tx: Transaction, run_id: str) -> Result:
    """What a caller wants to know after it has changed a run."""
    attempt = queries.attempt(tx, tx.get(Run, run_id), with_events=False)
    state = queries.state_of(tx, tx.get(Task, attempt.run.task_id))
    return present(
        run=attempt.run.document(),
        receipt=attempt.receipt and attempt.receipt.document(),
        model=model(tx, state),
        activeWaits=documents(state.waits),
        **opening(attempt.run),
    )


def _list(tx: Transaction, args: RunFilter) -> Result:
    task_id = args.task_id and tx.get(Task, args.task_id).id
    found = tx.page(
        Run, args, task_id=task_id, workspace=None if task_id else tx.workspace, status=args.status
    )
    receipts = (queries.attempt(tx, run, with_events=False).receipt for run in found.items)
    tasks = [task_id] if task_id else dict.fromkeys(run.task_id for run in found.items)
    return {
        **listed(found),
        "receipts": documents(filter(None, receipts)),
        "activeWaits": documents(wait for each in tasks for wait in queries.open_waits(tx, each)),
    }


def _get(tx: Transaction, args: OneRun) -> Result:
    attempt = queries.attempt(tx, tx.get(Run, args.run_id))
    return present(
        run=attempt.run.document(),
        receipt=attempt.receipt and attempt.receipt.document(),
        events=documents(attempt.events),
        activeWaits=documents(queries.open_waits(tx, attempt.run.task_id)),
    )


def _cancel(tx: Transaction, args: Cancelling) -> Result:
    return outcome(tx, runs.cancel(tx, args.run_id, args.expected_version, args.reason).id)


VERBS: dict[str, Verb[Any]] = {
    "list": Verb(RunFilter, _list),
    "get": Verb(OneRun, _get),
    "cancel": Verb(Cancelling, _cancel, "cancel_task_run"),
}

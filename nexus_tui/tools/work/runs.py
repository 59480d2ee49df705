"""The mode `task_run`."""

from typing import Any

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.records import Record, Text, Whole
from nexus_tui.core.work.tasks.queries import RunDetails
from nexus_tui.core.work.tasks.requests import RunFilter
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.tasks import model
from nexus_tui.tools.work.verb import Verb, documents, opening

_FILES_LISTED = 100


class OneRun(Record):
    run_id: Text


class Cancelling(OneRun):
    expected_version: Whole
    reason: Text | None = None


def outcome(details: RunDetails, now: int) -> Result:
    """What a caller wants to know after it has changed a run."""
    return {**_run(details), "model": model(details.task, now), **opening(details.attempt.run)}


def _run(details: RunDetails) -> Result:
    attempt = details.attempt
    return present(
        run=attempt.run.document(),
        receipt=attempt.receipt and attempt.receipt.document(),
        usage=attempt.run.usage and attempt.run.usage.document(),
        activeWaits=documents(details.task.waits),
    )


def _list(work: Work, args: RunFilter) -> Result:
    found, waits = work.list_runs(args)
    return {
        "items": documents(each.run for each in found.items),
        "total": found.total,
        "receipts": documents(each.receipt for each in found.items if each.receipt),
        "activeWaits": documents(waits),
    }


def _get(work: Work, args: OneRun) -> Result:
    details = work.run(args.run_id)
    return {**_run(details), **present(diff=_diff(details)), "events": documents(details.attempt.events)}


def _diff(details: RunDetails) -> Result | None:
    """The task's code as of its latest snapshot, unless the task has started afresh since this run."""
    result, run = details.task.result, details.attempt.run
    if result is None or result.created_at > (run.completed_at or result.created_at):
        return None
    return present(
        files=[file.summary() for file in result.files[:_FILES_LISTED]],
        totalFiles=len(result.files),
        added=result.added,
        removed=result.removed,
        isolated=result.isolated,
        state=result.state if result.isolated else None,
        branch=result.branch,
        worktree=result.worktree if result.unlanded else None,
        commit=result.commit if result.state == "landed" else None,
        reason=result.reason,
    )


def _cancel(work: Work, args: Cancelling) -> Result:
    return outcome(work.cancel_run(args.run_id, args.expected_version, args.reason).value, work.now)


VERBS: dict[str, Verb[Any]] = {
    "list": Verb(RunFilter, _list),
    "get": Verb(OneRun, _get),
    "cancel": Verb(Cancelling, _cancel, "cancel_task_run"),
}

"""The mode `task`."""

from collections.abc import Iterator
from typing import Any

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.models import Link
from nexus_tui.core.work.store.records import Json, Record, Text, Texts, Whole
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.queries import TaskDetails
from nexus_tui.core.work.tasks.requests import NewTask, TaskFilter, read_command
from nexus_tui.core.work.tasks.state import TaskState
from nexus_tui.tools.in_a_run import PROPOSED
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.verb import Verb, documents, opening


class OneTask(Record):
    task_id: Text


class Dependencies(OneTask):
    expected_version: Whole
    depends_on_task_ids: Texts


class Linking(OneTask):
    expected_version: Whole | None = None


class NewLink(Linking, Link):
    pass


class OneLink(Linking):
    edge_id: Text


class Commanding(OneTask):
    expected_version: Whole
    type: Text
    command_args: Json


_ATTENTION = {"input": "input_required", "approval": "approval_required", "dependency": "dependency_blocked"}


def model(state: TaskState, now: int) -> Result:
    attention = (
        {"kind": kind, "summary": summary, "sourceId": source}
        for kind, summary, source in _attention(state, now)
    )
    return {
        "task": state.task.document(),
        "operationalState": state.operational_state,
        "attention": list(attention),
        "allowedCommands": state.allowed_commands,
    }


def _attention(state: TaskState, now: int) -> Iterator[tuple[str, str, str]]:
    """The contract lists every reason at once, where a status names the one that counts most."""
    task, run = state.task, state.run
    if state.closed:
        return
    yield from (
        (_ATTENTION[wait.kind], wait.question, wait.id) for wait in state.waits if wait.kind in _ATTENTION
    )
    if state.reviewable:
        yield "review_required", "The result is ready for review", task.id
    moved_on = task.pending_start or (state.result and state.result.accepted)
    if run and not run.active and task.phase in ("active", "review") and not moved_on:
        if run.status == "failed":
            yield "run_failed", run.terminal_message or "The run failed", run.id
        elif state.check_failed:
            yield "verification_failed", "The workspace's check failed", run.id
    if task.due_at is not None and task.due_at < now:
        yield "overdue", "The task is past its due time", task.id


def _relations(details: TaskDetails) -> Result:
    def brief(other: TaskState) -> Result:
        task = other.task
        known = present(id=task.id, title=task.title, phase=task.phase, resolution=task.resolution)
        return known | {"operationalState": other.operational_state}

    return {
        "dependencies": [brief(other) for other in details.dependencies],
        "dependents": [brief(other) for other in details.dependents],
    }


def _list(work: Work, args: TaskFilter) -> Result:
    found = work.list_tasks(args)
    items = [each.task.document() | {"operationalState": each.operational_state} for each in found.items]
    return {"items": items, "total": found.total}


def _get(work: Work, args: OneTask) -> Result:
    details = work.task(args.task_id)
    state, projected = details.state, model(details.state, work.now)
    return {
        **projected,
        "model": projected,
        **_relations(details),
        "context": documents(state.context),
        "authorityGrants": documents(state.grants),
        "runs": documents(each.run for each in state.attempts),
        "receipts": documents(each.receipt for each in state.attempts if each.receipt),
        "waits": documents(state.waits),
    }


def _commanded(done: Commanded) -> Result:
    return present(
        task=done.task.document(),
        operationalState=done.state.operational_state,
        runId=done.run and done.run.id,
        waits=documents(done.blocked_by) or None,
        **opening(done.task),
    )


def _create(work: Work, args: NewTask) -> Result:
    return {**_commanded(work.create_task(args).value), "createMode": args.create_mode}


def _propose(work: Work, args: NewTask) -> Result:
    done = work.create_task(args, as_proposal=True).value
    return {**_commanded(done), "createMode": "capture", "warning": PROPOSED}


def _update_dependencies(work: Work, args: Dependencies) -> Result:
    details = work.set_dependencies(args.task_id, args.expected_version, args.depends_on_task_ids).value
    return {"task": details.state.task.document(), **_relations(details), **opening(details.state.task)}


def _add_context(work: Work, args: NewLink) -> Result:
    edge, context = work.add_context(args.task_id, args.expected_version, args).value
    return {"edge": edge.document(), "context": documents(context), **opening(f"task:{edge.task_id}")}


def _remove_context(work: Work, args: OneLink) -> Result:
    edge, context = work.remove_context(args.task_id, args.expected_version, args.edge_id).value
    return {"edgeId": edge.id, "context": documents(context), **opening(f"task:{edge.task_id}")}


def _command(work: Work, args: Commanding) -> Result:
    asked = read_command(args.type, args.command_args)
    done = work.command(args.task_id, args.expected_version, asked).value
    result = {**_commanded(done), "command": {"type": asked.type, **asked.document()}}
    if done.blocked_by:
        reasons = "; ".join(f"{wait.kind}: {wait.reason}" for wait in done.blocked_by)
        error_text = f"The task starts by itself once it no longer waits for {reasons}"
        return {"ok": False, "error": error_text, "reason": "blocked", **result}
    return result


PROPOSING = Verb(NewTask, _propose, "create_task")
"""It takes the place of `create` inside a run."""
VERBS: dict[str, Verb[Any]] = {
    "list": Verb(TaskFilter, _list),
    "get": Verb(OneTask, _get),
    "create": Verb(NewTask, _create, "create_task"),
    "update_dependencies": Verb(Dependencies, _update_dependencies, "update_task_dependencies"),
    "add_context": Verb(NewLink, _add_context, "add_task_context"),
    "remove_context": Verb(OneLink, _remove_context, "remove_task_context"),
    "command": Verb(Commanding, _command, "execute_task_command"),
}

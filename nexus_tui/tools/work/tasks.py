"""The mode `task`."""

from typing import Any

from nexus_tui.core.work.store.models import Edge, Link, Task
from nexus_tui.core.work.store.records import Json, Record, Text, Texts, Whole
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import editing, lifecycle, queries
from nexus_tui.core.work.tasks.requests import NewTask, TaskFilter, read_command
from nexus_tui.core.work.tasks.status import TaskState
from nexus_tui.tools.documents import present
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


def model(tx: Transaction, state: TaskState) -> Result:
    attention = (
        {"kind": each.kind, "summary": each.summary, "sourceId": each.source_id}
        for each in state.attention(tx.now)
    )
    return {
        "task": state.task.document(),
        "operationalState": state.operational_state,
        "attention": list(attention),
        "allowedCommands": state.allowed_commands,
    }


def _state(tx: Transaction, task: Task) -> Result:
    return {"operationalState": queries.state_of(tx, task).operational_state}


def _relations(tx: Transaction, task: Task) -> Result:
    def brief(other: Task) -> Result:
        known = present(id=other.id, title=other.title, phase=other.phase, resolution=other.resolution)
        return known | _state(tx, other)

    return {
        "dependencies": [brief(other) for other in queries.dependencies(tx, task)],
        "dependents": [brief(other) for other in queries.dependents(tx, task)],
    }


def _list(tx: Transaction, args: TaskFilter) -> Result:
    found = queries.list_tasks(tx, args)
    return {"items": [task.document() | _state(tx, task) for task in found.items], "total": found.total}


def _get(tx: Transaction, args: OneTask) -> Result:
    state = queries.state_of(tx, tx.get(Task, args.task_id), detailed=True)
    projected = model(tx, state)
    return {
        **projected,
        "model": projected,
        **_relations(tx, state.task),
        "context": documents(state.context),
        "authorityGrants": documents(state.grants),
        "runs": documents(each.run for each in state.attempts),
        "receipts": documents(each.receipt for each in state.attempts if each.receipt),
        "waits": documents(state.waits),
    }


def _commanded(tx: Transaction, done: lifecycle.Commanded) -> Result:
    rest = present(runId=done.run and done.run.id, waits=documents(done.blocked_by) or None)
    return {"task": done.task.document(), **_state(tx, done.task), **rest, **opening(done.task)}


def _create(tx: Transaction, args: NewTask) -> Result:
    return {**_commanded(tx, editing.create(tx, args)), "createMode": args.create_mode}


def _update_dependencies(tx: Transaction, args: Dependencies) -> Result:
    task = editing.set_dependencies(tx, args.task_id, args.expected_version, args.depends_on_task_ids)
    return {"task": task.document(), **_relations(tx, task), **opening(task)}


def _context(tx: Transaction, edge: Edge) -> Result:
    return {"context": documents(tx.all(Edge, task_id=edge.task_id)), **opening(tx.get(Task, edge.task_id))}


def _add_context(tx: Transaction, args: NewLink) -> Result:
    edge = editing.add_context(tx, tx.expect(Task, args.task_id, args.expected_version).id, args)
    return {"edge": edge.document(), **_context(tx, edge)}


def _remove_context(tx: Transaction, args: OneLink) -> Result:
    edge = editing.remove_context(tx, tx.expect(Task, args.task_id, args.expected_version).id, args.edge_id)
    return {"edgeId": edge.id, **_context(tx, edge)}


def _command(tx: Transaction, args: Commanding) -> Result:
    asked = read_command(args.type, args.command_args)
    done = lifecycle.command(tx, args.task_id, args.expected_version, asked)
    result = {**_commanded(tx, done), "command": {"type": asked.type, **asked.document()}}
    if done.blocked_by:
        reasons = "; ".join(f"{wait.kind}: {wait.reason}" for wait in done.blocked_by)
        error_text = f"The task starts by itself once it no longer waits for {reasons}"
        return {"ok": False, "error": error_text, "reason": "blocked", **result}
    return result


VERBS: dict[str, Verb[Any]] = {
    "list": Verb(TaskFilter, _list),
    "get": Verb(OneTask, _get),
    "create": Verb(NewTask, _create, "create_task"),
    "update_dependencies": Verb(Dependencies, _update_dependencies, "update_task_dependencies"),
    "add_context": Verb(NewLink, _add_context, "add_task_context"),
    "remove_context": Verb(OneLink, _remove_context, "remove_task_context"),
    "command": Verb(Commanding, _command, "execute_task_command"),
}

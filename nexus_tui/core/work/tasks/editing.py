"""Makes tasks, and ties them to each other and to their context."""

from collections.abc import Sequence

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict, NotFound
from nexus_tui.core.work import projects
from nexus_tui.core.work.store.errors import InvalidDependency, InvalidTransition
from nexus_tui.core.work.store.graphs import open_graphs
from nexus_tui.core.work.store.models import Edge, Executor, Link, Origin, Task
from nexus_tui.core.work.store.records import refuse_seconds
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import lifecycle, queries
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.requests import (
    MarkReady,
    NewTask,
    ReviseContract,
    Start,
    Urgency,
    refuse_if_revised,
)
from nexus_tui.core.work.tasks.waits import end_wait


def create(tx: Transaction, new: NewTask, origin: Origin | None = None) -> Commanded:
    if new.idempotency_key and (
        made := tx.last(Task, workspace=tx.workspace, idempotency_key=new.idempotency_key)
    ):
        return Commanded(queries.state_of(tx, made), queries.active_run(tx, made.id))
    milestone = projects.milestone_of(tx, new.project_id, new.milestone_id) if new.milestone_id else None
    project = projects.chosen(tx, milestone.project_id if milestone else new.project_id)
    needs, task_id = _existing(tx, new.depends_on_task_ids), tx.next_id(Task)
    task = tx.add(
        Task,
        id=task_id,
        title=new.title or lifecycle.title_for(new),
        workspace=tx.workspace,
        priority=new.priority,
        due_at=new.due_at and refuse_seconds(new.due_at, tx.now),
        project_id=project.id if project else None,
        milestone_id=milestone.id if milestone else None,
        delegate_agent_id=new.agent_id,
        contract=lifecycle.next_contract(tx, task_id, new),
        depends_on_task_ids=needs,
        origin=origin,
        idempotency_key=new.idempotency_key,
    )
    if new.create_mode == "capture":
        return Commanded(queries.state_of(tx, task))
    return lifecycle.command(tx, task.id, None, Start(executor=new.executor or Executor()))


def add(tx: Transaction, new: NewTask, *, as_proposal: bool = False) -> Commanded:
    """What is only captured while a graph run takes every open task is a proposal too. Nobody asked to run it."""
    key = new.idempotency_key
    is_new = not (key and tx.count(Task, workspace=tx.workspace, idempotency_key=key))
    done = create(tx, new.but(create_mode="capture", executor=None) if as_proposal else new)
    would_run = new.create_mode == "capture" and any(not graph.refs for graph in open_graphs(tx))
    if is_new and (as_proposal or would_run):
        return Commanded(queries.state_of(tx, tx.put(done.task.but(proposed=True))))
    return done


def add_ready(tx: Transaction, new: NewTask) -> Task:
    """The user's own task can start at once, like one that they add to the plan."""
    return lifecycle.command(tx, create(tx, new).task.id, None, MarkReady()).task


def remove(tx: Transaction, seen: Task) -> Task:
    """Its record stays, as cancelled, and its original is left alone. The tasks that needed it stop waiting."""
    state = queries.state_of(tx, tx.get(Task, seen.id))
    if state.closed or state.unfinished:
        raise Conflict(f"Task {seen.name} was started or closed meanwhile")
    lifecycle.close(tx, state.task, "cancelled", tx.actor)
    task = tx.put(tx.get(Task, seen.id).but(origin=state.task.origin))
    for other in queries.dependents(tx, task):
        if other.phase != "closed":
            set_dependencies(
                tx, other.id, None, [each for each in other.depends_on_task_ids if each != task.id]
            )
    return task


def edit(tx: Transaction, seen: Task, changes: Raw, needs: Sequence[str] | None) -> Task:
    """Changes the priority, the due time and the contract's fields, and the dependencies if `needs` is given."""
    refuse_if_revised(seen, tx.get(Task, seen.id))
    urgency = {key: value for key, value in changes.items() if key in ("priority", "dueAt")}
    if urgency:
        tx.patch(tx.get(Task, seen.id), Urgency, urgency)
    if needs is not None:
        set_dependencies(tx, seen.id, None, needs)
    if terms := {key: value for key, value in changes.items() if key not in urgency}:
        revised = ReviseContract.parse({"contract": seen.contract.document() | terms})
        lifecycle.command(tx, seen.id, None, revised)
    return tx.get(Task, seen.id)


def set_dependencies(tx: Transaction, task_id: str, version: int | None, needed: Sequence[str]) -> Task:
    task = tx.expect(Task, task_id, version)
    if task.phase == "closed":
        raise InvalidTransition(f"Task {task.id} is closed. Reopen it to change what it needs")
    dropped = [each for each in task.depends_on_task_ids if each not in needed]
    task = tx.revise(task, depends_on_task_ids=_existing(tx, needed))
    for wait in queries.open_waits(tx, task.id):
        if wait.kind == "dependency" and wait.condition.get("taskId") in dropped:
            end_wait(tx, wait, "cancelled")
    queries.refuse_loop(tx, task.id)
    lifecycle.proceed(tx, task)
    return tx.get(Task, task.id)


def add_context(tx: Transaction, task_id: str, link: Link) -> Edge:
    """Linking the same thing in the same role again only updates the link."""
    task = tx.get(Task, task_id)
    fields = link.only(Link)
    for edge in tx.all(Edge, task_id=task.id):
        if (edge.target_kind, edge.target_id, edge.role) == (link.target_kind, link.target_id, link.role):
            return tx.put(edge.but(**fields))
    return tx.add(Edge, task_id=task.id, **fields)


def remove_context(tx: Transaction, task_id: str, edge_id: str) -> Edge:
    task, edge = tx.get(Task, task_id), tx.get(Edge, edge_id)
    if edge.task_id != task.id:
        raise NotFound(f"Task {task.id} has no context edge {edge.id}")
    tx.remove(edge)
    return edge


def _existing(tx: Transaction, ids: Sequence[str]) -> tuple[str, ...]:
    try:
        return tuple(dict.fromkeys(tx.get(Task, each).id for each in ids))
    except NotFound as error:
        raise InvalidDependency(f"{error} to depend on") from error

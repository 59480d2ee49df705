"""The commands that move a task through its phases, and all that follows from each."""

from collections.abc import Callable
from typing import Any

from nexus_tui.core.base.errors import InvalidInput, NotFound
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.agents.presets import choose_agent
from nexus_tui.core.work.projects import Project
from nexus_tui.core.work.store.errors import Blocked, InvalidDependency, InvalidTransition, Unsupported
from nexus_tui.core.work.store.models import (
    Actor,
    Contract,
    Executor,
    Grant,
    Origin,
    PastContract,
    Resolution,
    Run,
    Task,
    Terms,
    Wait,
)
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries, requests, results, runs
from nexus_tui.core.work.tasks.state import PHASES_FOR, CommandName, TaskState
from nexus_tui.core.work.tasks.waits import answer_text, end_wait, is_approved, open_wait


@immutable
class Commanded:
    """What came of a command."""

    state: TaskState
    run: Run | None = None
    """The run that the command began."""
    blocked_by: tuple[Wait, ...] = ()
    """What keeps a start from happening yet."""

    @property
    def task(self) -> Task:
        return self.state.task


def command(tx: Transaction, task_id: str, version: int | None, asked: requests.Command) -> Commanded:
    task = tx.expect(Task, task_id, version)
    if task.phase not in PHASES_FOR[asked.type]:
        phases = " or ".join(PHASES_FOR[asked.type])
        advice = "Reopen it first" if task.phase == "closed" else f"{asked.type} applies in {phases}"
        raise InvalidTransition(
            f"{task.id} is {'in ' if task.phase in ('backlog', 'review') else ''}{task.phase}. {advice}"
        )
    before = queries.active_run(tx, task.id)
    _HANDLERS[asked.type](tx, task, asked)
    state = queries.state_of(tx, tx.get(Task, task.id))
    blocked = state.waits if asked.type == "start" and state.task.pending_start else ()
    return Commanded(state, None if before else state.active_run, blocked)


def start_again(tx: Transaction, task_id: str, version: int | None, note: str | None = None) -> Commanded:
    """The work goes to the agent that the task is delegated to, else to whoever had it last."""
    task = tx.get(Task, task_id)
    last = tx.last(Run, task_id=task.id)
    executor = last.executor if last else Executor()
    if (result := results.unfinished(tx, task.id)) and result.branch:
        executor = executor.but(branch=result.branch)
    if task.delegate_agent_id or (executor.kind == "agent" and executor.agent_id not in tx.config.agents):
        executor = executor.but(kind="agent", agent_id=None)
    return command(tx, task.id, version, requests.Start(executor=executor, note=note))


def accept(tx: Transaction, task: Task, by: Actor) -> None:
    """Work in a worktree joins the merge queue, and only its landing closes the task. Any other closes now."""
    result = results.unfinished(tx, task.id)
    if result and result.holds and by != "user":
        results.back_to_review(tx, result, result.held)
    elif not result or not result.isolated:
        close(tx, task, "done", by)
    elif run := queries.active_run(tx, task.id):
        raise InvalidTransition(f"Run {run.id} is still {run.status}. Let it finish, or cancel it")
    elif result.edited and by == "system":
        tx.revise(task, phase="review")
    else:
        results.enqueue(tx, result, by)
        tx.revise(withdraw_start(tx, task), phase="active")


def close(tx: Transaction, task: Task, resolution: Resolution, by: Actor) -> None:
    if result := results.unfinished(tx, task.id):
        results.refuse_while_landing(result)
        if resolution == "done" and result.isolated and (result.files or result.ticks or result.unsaved):
            raise InvalidTransition(
                f"Task {task.id} has work that has not landed on {result.branch}, so it is not done. "
                "The user or the judge accepts it, and its landing then closes the task"
            )
        results.finish(tx, result, landed=resolution == "done")
    if run := queries.active_run(tx, task.id):
        runs.abandon(
            tx, run, "cancelled", "task_closed", f"The task was closed as {resolution.replace('_', ' ')}"
        )
    for wait in queries.open_waits(tx, task.id):
        end_wait(tx, wait, "cancelled")
    origin = _flagged_for_update(task)
    tx.revise(
        task,
        phase="closed",
        resolution=resolution,
        closed_at=tx.now,
        closed_by=by,
        pending_start=None,
        origin=origin,
    )
    for wait in tx.all(Wait, needs=task.id) if resolution == "done" else ():
        if wait.kind == "dependency" and wait.status == "active":
            settle(tx, wait, {"answer": f"Task {task.id} is done."})


def settle(tx: Transaction, wait: Wait, resolution: dict[str, Any]) -> None:
    """Resolves a wait, and lets the task go on if it was the last."""
    wait = end_wait(tx, wait, "resolved", resolution)
    if run := queries.active_run(tx, wait.task_id):
        runs.record(
            tx, run, "wait.resolved", answer_text(wait), {"waitId": wait.id, "resolution": resolution}
        )
    proceed(tx, tx.get(Task, wait.task_id))


def proceed(tx: Transaction, task: Task) -> None:
    """Resumes a waiting run, or makes a start that was asked for, unless something is still in the way."""
    if task.pending_start:
        _wait_for_what_is_missing(tx, task)
    if queries.open_waits(tx, task.id):
        return
    run = queries.active_run(tx, task.id)
    if run and run.status == "waiting":
        # The agent must act on an answer, even if this run began only to have a result judged again.
        if any(wait.kind == "input" for wait in queries.answers(tx, run)):
            run = run.but(review_of=None)
        runs.move(tx, run, "queued" if run.supervised else "running", "Resumes")
    elif task.pending_start and not run:
        runs.open_run(tx, task, task.pending_start, task.pending_note)
        tx.revise(
            task,
            phase="active",
            pending_start=None,
            pending_note=None,
            evidence=None,
            origin=_flagged_for_update(task),
        )


def preferred_agent(tx: Transaction, task: Task) -> str | None:
    project = tx.find(Project, task.project_id) if task.project_id else None
    return task.delegate_agent_id or (project.default_agent_id if project else None)


def next_contract(tx: Transaction, task_id: str, terms: Terms) -> Contract:
    contract = Contract(**terms.only(Terms), version=tx.count(PastContract, task_id=task_id) + 1)
    return tx.add(PastContract, task_id=task_id, contract=contract).contract


def _flagged_for_update(task: Task) -> Origin | None:
    """The next process to run sees the flag, and updates the linked Nexus task or checkbox."""
    return task.origin and task.origin.but(due=True, remark=None)


def _wait_for_what_is_missing(tx: Transaction, task: Task) -> None:
    waits = queries.open_waits(tx, task.id)
    awaited = [wait.condition.get("taskId") for wait in waits if wait.kind == "dependency"]
    for needed in queries.dependencies(tx, task):
        if not needed.done and needed.id not in awaited:
            open_wait(
                tx, task.id, "dependency", f"Needs {needed.name}: {needed.title}", {"taskId": needed.id}
            )
    asked = {_capability(wait) for wait in waits if wait.kind == "approval"}
    granted = {grant.capability for grant in tx.all(Grant, task_id=task.id)}
    # An approval whose wait was cancelled by anyone but the user is asked for again.
    latest = {_capability(wait): wait for wait in tx.all(Wait, task_id=task.id) if wait.kind == "approval"}
    unanswered = (
        each for each, wait in latest.items() if wait.status == "cancelled" and wait.resolved_by != "user"
    )
    for capability in dict.fromkeys((*task.approvals, *unanswered)):
        if capability not in asked | granted:
            open_wait(tx, task.id, "approval", capability, {"capability": capability})


def _capability(wait: Wait) -> str:
    # A grant is named by the words that the user saw, so an agent cannot show one thing and be granted another.
    return wait.question


def _start(tx: Transaction, task: Task, asked: requests.Start) -> None:
    if run := queries.active_run(tx, task.id):
        raise InvalidTransition(f"Task {task.id} already has a run: {run.id} is {run.status}")
    executor = results.for_start(tx, task.id, asked.executor)
    if executor.kind == "agent":
        wanted = executor.agent_id or preferred_agent(tx, task)
        executor = executor.but(agent_id=choose_agent(tx.config, wanted))
    # A blocked start is reported to the caller as a failure, so it must not raise the task's version.
    proceed(tx, tx.put(task.but(pending_start=executor, pending_note=asked.note, proposed=None)))


def _close(tx: Transaction, task: Task, asked: requests.Close) -> None:
    result = results.unfinished(tx, task.id)
    if asked.resolution == "done" and tx.actor == "user" and not (result and result.check_failed):
        accept(tx, task, "user")
    else:
        close(tx, task, asked.resolution, tx.actor)


def _reopen(tx: Transaction, task: Task, asked: requests.Reopen) -> None:
    origin = task.origin and task.origin.but(due=False, remark=None)
    tx.revise(
        task, phase=asked.phase, resolution=None, closed_at=None, closed_by=None, origin=origin, evidence=None
    )


def _add_wait(tx: Transaction, task: Task, asked: requests.AddWait) -> None:
    run, new = queries.active_run(tx, task.id), asked.wait
    needed = new.condition.get("taskId") if new.kind == "dependency" else None
    other = tx.find(Task, needed.removeprefix("task:")) if isinstance(needed, str) else None
    if needed is not None and other is None:
        raise InvalidDependency(f"There is no task {str(needed)[:60]} to wait for")
    if other and not other.done:
        queries.refuse_loop(tx, task.id, other.id)
    condition = new.condition | ({"taskId": other.id} if other else {})
    wait = open_wait(tx, task.id, new.kind, new.reason, condition, run.id if run else None)
    tx.revise(task)
    if run:
        runs.hold(tx, run, wait)
    if other and other.done:
        settle(tx, wait, {"answer": f"Task {other.id} is done."})


def _resolve_wait(tx: Transaction, task: Task, asked: requests.ResolveWait) -> None:
    wait = tx.get(Wait, asked.wait_id)
    if wait.task_id != task.id:
        raise NotFound(f"Task {task.id} has no wait {wait.id}")
    if wait.status != "active":
        raise InvalidTransition(f"Wait {wait.id} is already {wait.status}")
    if wait.kind == "dependency" and (needed := wait.condition.get("taskId")) in task.depends_on_task_ids:
        raise Blocked(f"Task {needed} is not done. Finish it, or take it out with update_dependencies")
    if wait.kind == "approval" and tx.actor != "user":
        raise Unsupported("Only the user can give an approval, in the dashboard. Tell them that it waits")
    if wait.kind == "approval" and not isinstance(asked.resolution.get("approved"), bool):
        raise InvalidInput('An approval needs the resolution {"approved": true} or {"approved": false}')
    task = tx.revise(task)
    if wait.kind == "approval" and is_approved(asked.resolution):
        tx.add(Grant, task_id=task.id, capability=_capability(wait), granted_by=tx.actor)
    elif wait.kind == "approval":
        withdraw_start(tx, task, but=wait)
    settle(tx, wait, asked.resolution)


def withdraw_start(tx: Transaction, task: Task, but: Wait | None = None) -> Task:
    """Forgets a start that is blocked, with the waits that were made for it."""
    for wait in queries.open_waits(tx, task.id) if task.pending_start else ():
        needed = wait.kind == "dependency" and (
            "original" in wait.condition or wait.condition.get("taskId") in task.depends_on_task_ids
        )
        asked = _capability(wait) in task.approvals or wait.condition == {"capability": wait.reason}
        if wait != but and (needed or (wait.kind == "approval" and asked)):
            end_wait(tx, wait, "cancelled")
    return tx.put(task.but(pending_start=None))


def _revise_contract(tx: Transaction, task: Task, asked: requests.ReviseContract) -> None:
    contract = next_contract(tx, task.id, asked.contract)
    needed = dict.fromkeys(task.approvals)
    dropped = tuple(each for each in needed if each not in contract.approval_required)
    for wait in queries.open_waits(tx, task.id) if tx.actor == "user" else ():
        if wait.kind == "approval" and _capability(wait) in dropped:
            end_wait(tx, wait, "cancelled")
    kept = None if tx.actor == "user" else dropped or None
    title = title_for(contract) if task.title == title_for(task.contract) else task.title
    proceed(tx, tx.revise(task, contract=contract, kept_approvals=kept, title=title))


def title_for(terms: Terms) -> str:
    return terms.objective.splitlines()[0]


_HANDLERS: dict[CommandName, Callable[[Transaction, Task, Any], object]] = {
    "mark_ready": lambda tx, task, _: tx.revise(task, phase="ready", proposed=None),
    "start": _start,
    "request_review": lambda tx, task, _: tx.revise(task, phase="review"),
    "close": _close,
    "reopen": _reopen,
    "add_wait": _add_wait,
    "resolve_wait": _resolve_wait,
    "delegate": lambda tx, task, asked: tx.revise(task, delegate_agent_id=asked.agent_id),
    "revise_contract": _revise_contract,
}

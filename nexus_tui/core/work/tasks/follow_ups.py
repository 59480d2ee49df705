"""A follow-up goes on with work that has landed. It is a task of its own, so the first one stays done."""

from collections.abc import Sequence
from typing import NamedTuple

from nexus_tui.core.work.store.models import Executor, Run, Task
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import editing, lifecycle
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.requests import NewTask, Start


class FollowUp(NamedTuple):
    task_id: str | None
    """The task whose agent gets it. None for lines that no task wrote."""
    branch: str
    note: str
    criteria: Sequence[str]
    title: str = ""
    """Without one it is named after that task, and builds on it."""


def start(tx: Transaction, asked: FollowUp) -> Commanded:
    landed = tx.get(Task, asked.task_id) if asked.task_id else None
    first = tx.get(Task, landed.follows) if landed and landed.follows else landed
    title, objective, needs = asked.title or f"Follow up on {asked.branch}", asked.note, []
    if landed and first and not asked.title:
        title, needs = f"Follow up on: {first.title}", [landed.id]
        objective = (
            f"This task has landed on {asked.branch}, so its code is in your folder already:\n\n"
            f"{first.contract.objective}\n\nNow change what follows, and nothing else.\n\n{asked.note}"
        )
    new = NewTask(
        title=title,
        objective=objective,
        acceptance_criteria=tuple(asked.criteria),
        constraints=first.contract.constraints if first else (),
        acceptance_policy=first.contract.acceptance_policy if first else "verified_auto",
        project_id=first.project_id if first else None,
        depends_on_task_ids=tuple(needs),
    )
    task = editing.create(tx, new).task
    tx.put(task.but(follows=(first or task).id, graph_id=landed.graph_id if landed else None))
    run = tx.last(Run, task_id=landed.id) if landed else None
    agent = run.executor.agent_id if run and run.executor.agent_id in tx.config.agents else None
    executor = Executor(agent_id=agent, isolation="worktree", branch=asked.branch)
    return lifecycle.command(tx, task.id, None, Start(executor=executor))


def open_one(tx: Transaction, task_id: str) -> Task | None:
    """The task's latest follow-up that is not closed."""
    found = Where("phase != 'closed' AND json_extract(body, '$.follows') = ?", (task_id,))
    return next(iter(tx.latest(Task, 1, found, workspace=tx.workspace)), None)

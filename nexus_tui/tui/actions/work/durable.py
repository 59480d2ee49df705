"""What the commands on durable work share: finding their task, and writing as the user."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.base.written import Final, Written, combine
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.requests import Command
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.tasks import AnyTask, TaskSubject
from nexus_tui.tui.subjects.work import Runnable
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui

T = TypeVar("T")


def task_of(target: Target[Runnable]) -> TaskNode:
    """As the user saw it. Only for a command whose rule requires a durable task."""
    node = target.subject.durable_task(target.items[0].scene)
    assert node
    return node


def task_now(scene: Scene, seen: TaskNode) -> TaskNode:
    node = scene.snapshot.durable.board.find(seen.id)
    if node is None or (node.state.closed and not seen.state.closed):
        raise Conflict(f"Task {seen.name} was closed meanwhile")
    return node


async def perform(ui: Ui, target: Target, label: str, operation: Callable[[Work], Written[T]]) -> T:
    return await ui.write(target, label, partial(operation, target.workspace.work), "work")


async def on_record(
    ui: Ui, target: Target[AnyTask], label: str, operation: Callable[[Work, Task], Written[T]]
) -> T:
    """Writes to the task as it is now in `work.db`. A task of the plan gets its linked task first."""
    subject, scene, workspace = target.subject, target.scene, target.workspace
    if not isinstance(subject, TaskSubject):
        task = task_now(scene, subject.task).state.task
        return await perform(ui, target, label, lambda work: operation(work, task))
    original = subject.as_it_is(scene).task

    def linked(work: Work) -> Written[T]:
        record = workspace.sources.nexus.record_for(original, scene.snapshot.plan)
        done = operation(work, record.value)
        return (
            done if isinstance(done.edit, Final) else Written(done.value, combine([record.edit, done.edit]))
        )

    return await perform(ui, target, label, linked)


async def command(ui: Ui, target: Target, node: TaskNode, asked: Command, label: str) -> Commanded:
    """Refused unless the task is still at the version that `node` shows."""
    return await perform(
        ui, target, label, lambda work: work.command(node.id, node.state.task.version, asked)
    )

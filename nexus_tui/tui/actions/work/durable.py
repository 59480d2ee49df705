"""What the commands on durable work share: finding their task, and writing as the user."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import lifecycle
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.requests import Command
from nexus_tui.tui.actions.writing import write
from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.present.scene import Scene

T = TypeVar("T")


def aimed_card(desk: Desk) -> TaskNode | None:
    return desk.target.durable_task(desk.scene) if desk.target else None


def task_now(scene: Scene, seen: TaskNode) -> TaskNode:
    node = scene.snapshot.durable.board.find(seen.id)
    if node is None or (node.state.closed and not seen.state.closed):
        raise Conflict(f"Task {seen.id} was closed meanwhile")
    return node


async def write_work(desk: Desk, label: str, change: Callable[[Transaction], T]) -> T:
    return await write(desk, label, partial(desk.workspace.work.write, change, "user"), "work")


async def command(desk: Desk, node: TaskNode, asked: Command, label: str) -> Commanded:
    """Refused unless the task is still at the version that `node` shows."""
    return await write_work(
        desk, label, lambda tx: lifecycle.command(tx, node.id, node.state.task.version, asked)
    )

"""What has happened since the user last looked."""

from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.status import Attempt
from nexus_tui.tui.present.scene import Scene


def has_news(scene: Scene) -> bool:
    return bool(scene.snapshot.activity.unseen or ended_unseen(scene) or closed_unseen(scene))


def closed_unseen(scene: Scene) -> list[TaskNode]:
    """The tasks that an agent closed, so that neither the judge nor the user has checked them."""
    looked = (scene.snapshot.activity.looked_at or 0) * 1000
    closed = scene.snapshot.durable.closed_by_agents
    return [node for node in closed if (node.state.task.closed_at or 0) > looked]


def ended_unseen(scene: Scene) -> list[tuple[TaskNode, Attempt]]:
    looked = (scene.snapshot.activity.looked_at or 0) * 1000
    return [
        (node, attempt)
        for node, attempt in scene.snapshot.durable.attempts
        if (attempt.run.completed_at or 0) > looked and attempt.run.terminal_code != "cancelled_by_user"
    ]

"""What has happened since the user last looked."""

from collections.abc import Sequence

from nexus_tui.core.live.activity import ActivityEvent
from nexus_tui.core.sources.keys import task_origin
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.state import Attempt
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.now.pulls import pulls_ended_unseen


def has_news(scene: Scene) -> bool:
    return bool(
        events_unseen(scene) or ended_unseen(scene) or closed_unseen(scene) or pulls_ended_unseen(scene)
    )


def closed_unseen(scene: Scene) -> list[TaskNode]:
    """The tasks that an agent closed, so that neither the judge nor the user has checked them."""
    looked = (scene.snapshot.activity.looked_at or 0) * 1000
    closed = scene.snapshot.durable.closed_by_agents
    return [node for node in closed if (node.state.task.closed_at or 0) > looked]


def ended_unseen(scene: Scene) -> list[tuple[TaskNode, Attempt]]:
    """The latest attempt of each task that has come to rest, unless the task has a row higher up in Now."""
    looked = (scene.snapshot.activity.looked_at or 0) * 1000
    needing = with_a_need(scene)
    return [
        (node, attempt)
        for node, attempt in scene.snapshot.durable.latest_attempts
        if max(attempt.run.completed_at or 0, node.state.task.closed_at or 0) > looked
        and attempt.run.terminal_code != "cancelled_by_user"
        and (node.done or node.state.task.closed_by != "user")
        and not (node.under_way or node.id in needing or node.state.task.closed_by == "agent")
    ]


def events_unseen(scene: Scene) -> Sequence[ActivityEvent]:
    """Without those about a Nexus task whose run tells the same."""
    snapshot = scene.snapshot
    events, durable = snapshot.activity.unseen, snapshot.durable
    if not durable.latest_for:
        return events
    tasks, looked = snapshot.board.by_key, (snapshot.activity.looked_at or 0) * 1000

    def is_told(event: ActivityEvent) -> bool:
        node = durable.latest_for.get(task_origin(tasks[event.about])) if event.about in tasks else None
        if node is None or event.kind not in ("started", "done", "reopened"):
            return False
        if event.kind != "started" and (event.kind == "done") != tasks[event.about].done:
            # It no longer holds, as after a landing that was taken back.
            return True
        # Someone else may have moved the original on after its run.
        same = node.done == (event.kind == "done") if node.state.closed else event.kind != "done"
        return (node.state.task.closed_at or looked + 1) > looked and (same or event.kind == "started")

    return [event for event in events if not is_told(event)]


def with_a_need(scene: Scene) -> set[str]:
    """The ids of the durable tasks that have a row under NEEDS YOU."""
    return {need.about.id for need in scene.needs if isinstance(need.about, TaskNode)}

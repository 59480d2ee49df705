"""Walking, focusing and folding a task graph."""

from typing import Any

from nexus_tui.tui.actions.navigation import to_object
from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.subjects.graph import NodeSubject
from nexus_tui.tui.views.graph import GraphView


async def to_blocker(desk: Desk) -> None:
    if isinstance(subject := desk.subject, NodeSubject):
        await _go(desk, subject, subject.board.needs(subject.task))


async def to_dependent(desk: Desk) -> None:
    if isinstance(subject := desk.subject, NodeSubject):
        await _go(desk, subject, subject.board.feeds(subject.task))


async def focus(desk: Desk) -> None:
    if isinstance(subject := desk.subject, NodeSubject):
        view = await _graph_view(desk, subject)
        view.focus = None if view.focus == subject.task.key else subject.task.key
        desk.rebuild()


async def fold(desk: Desk) -> None:
    if isinstance(desk.view, GraphView):
        desk.view.toggle_fold(desk.scene)
        desk.rebuild()


async def _go(desk: Desk, subject: NodeSubject[Any], linked: list[Any]) -> None:
    """Goes to the first linked task that is unfinished, else to the first."""
    if others := [task for task in linked if task.index != subject.task.index]:
        target = subject.of(min(others, key=lambda task: task.done))
        (await _graph_view(desk, subject)).reveal(target.key, desk.scene)


async def _graph_view(desk: Desk, subject: NodeSubject[Any]) -> GraphView:
    if not isinstance(desk.view, GraphView):
        await to_object(desk, "tasks", subject.key)
    assert isinstance(desk.view, GraphView)
    return desk.view

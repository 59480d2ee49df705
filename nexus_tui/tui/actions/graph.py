"""Walking, focusing and folding a task graph."""

from nexus_tui.core.nexus.models import Task
from nexus_tui.tui.actions.move import to_object
from nexus_tui.tui.desk import Desk
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.views.graph import GraphView


async def to_blocker(desk: Desk) -> None:
    if isinstance(subject := desk.subject, TaskSubject):
        await _go(desk, subject, subject.board.needs(subject.task))


async def to_dependent(desk: Desk) -> None:
    if isinstance(subject := desk.subject, TaskSubject):
        await _go(desk, subject, subject.board.feeds(subject.task))


async def focus(desk: Desk) -> None:
    if isinstance(subject := desk.subject, TaskSubject):
        view = await _graph_view(desk, subject)
        view.focus = None if view.focus == subject.task.key else subject.task.key
        desk.rebuild()


async def fold(desk: Desk) -> None:
    if isinstance(desk.view, GraphView):
        desk.view.toggle_fold(desk.scene.snapshot.board)
        desk.rebuild()


async def _go(desk: Desk, subject: TaskSubject, linked: list[Task]) -> None:
    """Goes to the first linked task that is unfinished, else to the first."""
    if others := [task for task in linked if task.index != subject.task.index]:
        target = TaskSubject(min(others, key=lambda task: task.done), subject.board)
        (await _graph_view(desk, subject)).reveal(target.key, desk.scene)


async def _graph_view(desk: Desk, subject: TaskSubject) -> GraphView:
    if not isinstance(desk.view, GraphView):
        await to_object(desk, "tasks", subject.key)
    assert isinstance(desk.view, GraphView)
    return desk.view

"""Walking, focusing and folding a task graph."""

from typing import Any

from nexus_tui.tui.actions.navigation import to_object
from nexus_tui.tui.commands.areas import tasks
from nexus_tui.tui.subjects.graph import NodeSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.graph import GraphView


@handles(tasks.TO_BLOCKER)
async def to_blocker(ui: Ui, target: Target[NodeSubject[Any]]) -> None:
    _go(ui, target.subject, target.subject.board.needs(target.subject.task))


@handles(tasks.TO_DEPENDENT)
async def to_dependent(ui: Ui, target: Target[NodeSubject[Any]]) -> None:
    _go(ui, target.subject, target.subject.board.feeds(target.subject.task))


@handles(tasks.FOCUS)
async def focus(ui: Ui, target: Target[NodeSubject[Any]]) -> None:
    view, key = _graph_view(ui, target.subject), target.subject.task.key
    view.focus = None if view.focus == key else key
    ui.rebuild()


@handles(tasks.FOLD)
async def fold(ui: Ui, target: Target) -> None:
    if isinstance(ui.browser.view, GraphView):
        ui.browser.view.toggle_fold(target.scene)
        ui.rebuild()


def _go(ui: Ui, subject: NodeSubject[Any], linked: list[Any]) -> None:
    """Goes to the first linked task that is unfinished, else to the first."""
    if others := [task for task in linked if task.index != subject.task.index]:
        wanted = subject.of(min(others, key=lambda task: task.done))
        _graph_view(ui, subject).reveal(wanted.key, ui.browser.scene)


def _graph_view(ui: Ui, subject: NodeSubject[Any]) -> GraphView:
    if not isinstance(ui.browser.view, GraphView):
        to_object(ui, "tasks", subject.key)
    assert isinstance(ui.browser.view, GraphView)
    return ui.browser.view

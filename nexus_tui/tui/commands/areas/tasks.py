"""Keys for a Nexus task, and for moving through any graph of tasks."""

from typing import Any

from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import InPalette, InTab, Item, OnRow
from nexus_tui.tui.subjects.graph import NodeSubject
from nexus_tui.tui.subjects.other_workspaces import WorkspaceSubject
from nexus_tui.tui.subjects.tasks import TaskSubject

_task = Group("Task", "nexus.tasks")
_editing = Group("Task", "nexus.task_edits")
_graph = Group("Task", "graph", writes=False)


def _archived(row: Item[TaskSubject]) -> str:
    return "This task belongs to a closed plan." if row.subject.cycle else ""


def _has_only_changes(row: Item) -> str:
    return "Tasks are added in Tasks." if row.scene.snapshot.only_openspec else ""


def _not_removable(row: Item[TaskSubject]) -> str:
    if row.scene.snapshot.work is None:
        return "The runs have not been read yet."
    return _archived(row) or ("Its run is still open." if row.subject.durable_task(row.scene) else "")


def _needs_nothing(row: Item[NodeSubject[Any]]) -> str:
    return "" if row.subject.board.needs(row.subject.task) else "This task needs no other."


def _feeds_nothing(row: Item[NodeSubject[Any]]) -> str:
    return "" if row.subject.board.feeds(row.subject.task) else "No other task needs this one."


def _stands_alone(row: Item[NodeSubject[Any]]) -> str:
    return "This task is in no chain." if _needs_nothing(row) and _feeds_nothing(row) else ""


def _nothing_done(row: Item) -> str:
    boards = (row.scene.snapshot.board, row.scene.snapshot.durable.board)
    return "" if any(board.by_state["done"] for board in boards) else "No task is done yet."


_ON_TASK = OnRow(TaskSubject, _archived)

NEXT_STATUS = _task.command(
    "task.status", "space", "status", "Give the task its next status", _ON_TASK, rank=410, many=True
)
NEW_TASK = _task.command(
    "task.new",
    "n",
    "new task",
    "Add a task",
    _ON_TASK,
    OnRow(WorkspaceSubject),
    InTab("tasks"),
    InTab("now", unless=_has_only_changes),
    InPalette(),
    opens_text_box=True,
)
EDIT_TASK = _editing.command("task.edit", "e", "edit", "Edit its title, texts, owner and issue", _ON_TASK)
CHOOSE_NEEDS = _editing.command("task.needs", "b", "", "Choose the tasks that come before it", _ON_TASK)
REMOVE_TASK = _editing.command(
    "task.remove",
    "x",
    "remove",
    "Remove the task, after a preview",
    OnRow(TaskSubject, _not_removable),
    many=True,
)
TO_BLOCKER = _graph.command(
    "task.blocker",
    "h left",
    "blocker",
    "Go to a task that it needs",
    OnRow(NodeSubject, _needs_nothing),
    needs_its_workspace=True,
)
TO_DEPENDENT = _graph.command(
    "task.dependent",
    "l right",
    "dependent",
    "Go to a task that needs it",
    OnRow(NodeSubject, _feeds_nothing),
    needs_its_workspace=True,
)
FOCUS = _graph.command(
    "task.focus",
    "f",
    "focus",
    "Show only its chain, or all again",
    OnRow(NodeSubject, _stands_alone),
    needs_its_workspace=True,
)
FOLD = _graph.command(
    "task.fold", "z", "fold", "Fold or show done tasks", InTab("tasks", unless=_nothing_done)
)

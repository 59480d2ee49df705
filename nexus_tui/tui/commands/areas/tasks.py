"""Keys for a task, wherever it is stored, and for moving through any graph of tasks."""

from collections.abc import Callable
from typing import Any

from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import InPalette, InTab, Item, OnRow, Rule
from nexus_tui.tui.subjects.graph import NodeSubject
from nexus_tui.tui.subjects.other_workspaces import WorkspaceSubject
from nexus_tui.tui.subjects.tasks import AnyTask, TaskSubject
from nexus_tui.tui.subjects.work import ContextLinkSubject, DurableTaskSubject
from nexus_tui.tui.views.tasks import has_done_rows

_forms = Group("Task", "tasks.forms")
_status = Group("Task", "tasks.status")
_lifecycle = Group("Task", "work.lifecycle")
_contract = Group("Task", "work.contracts")
_graph = Group("Task", "graph", writes=False)


def _on_task(unless: Callable[[Item[AnyTask]], str] = lambda _: "") -> tuple[Rule[AnyTask], ...]:
    def in_plan(row: Item[TaskSubject]) -> str:
        return "This task belongs to a closed plan." if row.subject.archived else unless(row)

    return OnRow(TaskSubject, in_plan), OnRow(DurableTaskSubject, unless)


def _is_closed(row: Item[AnyTask]) -> bool:
    node = row.subject.durable_task(row.scene)
    return node.state.closed if node else row.subject.task.done


def _closed(row: Item[AnyTask]) -> str:
    return (
        "This task is closed." + row.scene.offer(" {} reopens it.", "work.reopen") if _is_closed(row) else ""
    )


def _open(row: Item[AnyTask]) -> str:
    return "" if row.subject.task.done or _is_closed(row) else "This task is still open."


def _not_editable(row: Item[AnyTask]) -> str:
    return _closed(row) if isinstance(row.subject, DurableTaskSubject) else ""


def _cannot_advance(row: Item[AnyTask]) -> str:
    at_work = isinstance(row.subject, DurableTaskSubject) and row.subject.task.working
    return "An agent is working on this task." if at_work else ""


def _not_active(row: Item[AnyTask]) -> str:
    node = row.subject.durable_task(row.scene)
    if node and node.state.task.phase in ("active", "review"):
        return "It is already in review." if node.state.task.phase == "review" else ""
    return _closed(row) or "No agent has been started on it, so there is nothing to review."


def _not_removable(row: Item[AnyTask]) -> str:
    if row.scene.snapshot.work is None:
        return "The runs have not been read yet."
    node = row.subject.durable_task(row.scene)
    if node and node.state.closed:
        return "This task is closed, and stays on record."
    busy = node and (node.under_way or node.state.unfinished)
    return "An agent is working on it, or its work has not landed." if busy else ""


def _has_only_changes(row: Item) -> str:
    return "Tasks are added in Tasks." if row.scene.snapshot.only_openspec else ""


def _needs_nothing(row: Item[NodeSubject[Any]]) -> str:
    return "" if row.subject.board.needs(row.subject.task) else "This task waits for no other."


def _feeds_nothing(row: Item[NodeSubject[Any]]) -> str:
    return "" if row.subject.board.feeds(row.subject.task) else "No other task waits for this one."


def _stands_alone(row: Item[NodeSubject[Any]]) -> str:
    return "This task is in no chain." if _needs_nothing(row) and _feeds_nothing(row) else ""


def _nothing_done(row: Item) -> str:
    return "" if has_done_rows(row.scene.snapshot) else "No task is done yet."


NEW_TASK = _forms.command(
    "task.new",
    "n",
    "new task",
    "Add a task",
    *_on_task(),
    OnRow(WorkspaceSubject),
    InTab("tasks"),
    InTab("now", unless=_has_only_changes),
    InPalette(),
    opens_text_box=True,
)
NEXT_STATUS = _status.command(
    "task.status",
    "space",
    "status",
    "Give the task its next status",
    *_on_task(_cannot_advance),
    rank=410,
    many=True,
)
EDIT_TASK = _forms.command("task.edit", "e", "edit", "Edit the task", *_on_task(_not_editable))
CHOOSE_NEEDS = _forms.command(
    "task.needs",
    "b",
    "",
    "Choose the tasks that it waits for",
    *_on_task(_not_editable),
    module="tasks.needs",
)
REMOVE_TASK = _status.command(
    "task.remove",
    "x",
    "remove",
    "Remove the task, after a preview",
    *_on_task(_not_removable),
    module="tasks.removal",
    many=True,
)
CLOSE_TASK = _status.command("work.close", "X", "", "Close it, as done or otherwise", *_on_task(_closed))
REOPEN_TASK = _status.command("work.reopen", "o", "reopen", "Reopen it", *_on_task(_open), rank=425)
REQUEST_REVIEW = _lifecycle.command(
    "work.request_review", "v", "", "Send it to review", *_on_task(_not_active)
)
ADD_WAIT = _lifecycle.command("work.wait", "W", "", "Make it wait for a time or an event", *_on_task(_closed))
DELEGATE = _lifecycle.command("work.delegate", "@", "", "Choose its agent", *_on_task(_closed))
LINK = _contract.command(
    "work.link", "L", "", "Link a file or URL, for its agent to read", *_on_task(_closed)
)
UNLINK = _contract.command("work.unlink", "x", "unlink", "Remove the link", OnRow(ContextLinkSubject))
TO_BLOCKER = _graph.command(
    "task.blocker",
    "h left",
    "blocker",
    "Go to a task that it waits for",
    OnRow(NodeSubject, _needs_nothing),
    needs_its_workspace=True,
)
TO_DEPENDENT = _graph.command(
    "task.dependent",
    "l right",
    "dependent",
    "Go to a task that waits for it",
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

# These ids are released. The commands above come first, so only `t` or a remapped key reaches one of them.
CREATE_TASK = _contract.command(
    "work.create",
    "t",
    "",
    "Add a task outside the plan",
    InTab("now", "tasks"),
    opens_text_box=True,
    listed=False,
)
ANOTHER_TASK = _forms.command(
    "work.new", "n", "", "As `task.new`, on a task outside the plan", OnRow(DurableTaskSubject), listed=False
)
NEXT_PHASE = _status.command(
    "work.status",
    "space",
    "",
    "As `task.status`, on a task outside the plan",
    OnRow(DurableTaskSubject, _cannot_advance),
    listed=False,
)
EDIT_CONTRACT = _forms.command(
    "work.edit",
    "e",
    "",
    "As `task.edit`, on a task outside the plan",
    OnRow(DurableTaskSubject, _closed),
    listed=False,
)

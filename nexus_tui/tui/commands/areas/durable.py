"""Keys for a durable task."""

from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import InPalette, InTab, Item, OnRow
from nexus_tui.tui.subjects.work import ContextLinkSubject, DurableTaskSubject

_lifecycle = Group("Task", "work.lifecycle")
_contract = Group("Task", "work.contracts")


def _closed(row: Item[DurableTaskSubject]) -> str:
    return "This task is closed. Reopen it first." if row.subject.task.state.closed else ""


def _open(row: Item[DurableTaskSubject]) -> str:
    return "" if row.subject.task.state.closed else "This task is still open."


def _cannot_advance(row: Item[DurableTaskSubject]) -> str:
    return _closed(row) or ("An agent is working on this task." if row.subject.task.working else "")


def _not_active(row: Item[DurableTaskSubject]) -> str:
    return (
        "" if row.subject.task.state.task.phase == "active" else "Only an active task can be sent to review."
    )


_ON_OPEN_TASK = OnRow(DurableTaskSubject, _closed)

CREATE_TASK = _contract.command(
    "work.create",
    "t",
    "",
    "Add a private task, kept outside the project",
    InTab("now", "tasks"),
    InPalette(),
    opens_text_box=True,
)
ANOTHER_TASK = _contract.command(
    "work.new", "n", "new task", "Add another private task", OnRow(DurableTaskSubject)
)
NEXT_PHASE = _lifecycle.command(
    "work.status",
    "space",
    "status",
    "Give the task its next status",
    OnRow(DurableTaskSubject, _cannot_advance),
    rank=430,
)
EDIT_CONTRACT = _contract.command(
    "work.edit", "e", "edit", "Edit its criteria, dependencies and due time", _ON_OPEN_TASK
)
CLOSE_TASK = _lifecycle.command(
    "work.close", "x X", "close", "Close it, as done or otherwise", _ON_OPEN_TASK, rank=429
)
REOPEN_TASK = _lifecycle.command(
    "work.reopen", "o space", "reopen", "Reopen it", OnRow(DurableTaskSubject, _open), rank=440
)
REQUEST_REVIEW = _lifecycle.command(
    "work.request_review", "v", "", "Send it to review", OnRow(DurableTaskSubject, _not_active)
)
ADD_WAIT = _lifecycle.command("work.wait", "W", "", "Make it wait for a time or an event", _ON_OPEN_TASK)
DELEGATE = _lifecycle.command("work.delegate", "@", "", "Choose its agent", _ON_OPEN_TASK)
LINK = _contract.command("work.link", "L", "", "Link a file or URL as context", _ON_OPEN_TASK)
UNLINK = _contract.command("work.unlink", "x", "unlink", "Remove the context link", OnRow(ContextLinkSubject))

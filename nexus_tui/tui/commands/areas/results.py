"""Keys for the code that a task's runs wrote: reading it, changing it, and taking it back."""

from nexus_tui.core.needs.kinds import Kind
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.tui.commands.areas.runs import on_open_task, on_task_need
from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import Item, OnRow
from nexus_tui.tui.subjects.openspec.specs import ChangeSubject
from nexus_tui.tui.subjects.work import Runnable

_code = Group("A run's code", "work.code")
_landing = Group("A run's code", "work.landing")
_NOTHING_TO_UNDO = "This task has no accepted, landed or discarded work."
_NO_CODE = "This task has no diff: no agent has worked on it in a git repository."


def _no_diff(row: Item[Runnable]) -> str:
    if isinstance(row.subject, ChangeSubject) and row.subject.change.edits:
        return "Here D compares the change with its specs."
    node = row.subject.latest_task(row.scene)
    return "" if node and node.state.result else _NO_CODE


def _no_worktree(node: TaskNode, _: Item[Runnable]) -> str:
    result = node.state.result
    return "" if result and result.unlanded else "This task has no worktree of its own."


def _not_at_rest(node: TaskNode, row: Item[Runnable]) -> str:
    return _no_worktree(node, row) or ("An agent is still working on this." if node.working else "")


def _nothing_to_check(node: TaskNode, row: Item[Runnable]) -> str:
    return _not_at_rest(node, row) if node.state.task.phase != "review" else ""


def _nothing_to_take_back(row: Item[Runnable]) -> str:
    node = row.subject.latest_task(row.scene)
    result = node.state.result if node else None
    accepted = result and result.isolated and (result.accepted or result.state == "landed")
    return "" if accepted else _NOTHING_TO_UNDO


def _nothing_to_bring_back(row: Item[Runnable]) -> str:
    node = row.subject.latest_task(row.scene)
    result = node.state.result if node else None
    return "" if result and result.isolated and result.state == "discarded" else _NOTHING_TO_UNDO


DIFF = _code.command(
    "run.diff",
    "D",
    "diff",
    "Read its code, and comment on it",
    OnRow(Runnable, _no_diff),
    module="work.review",
    writes=False,
    rank=150,
)
EDIT_WORKTREE = _code.command("run.edit", "E", "", "Open its worktree in $EDITOR", on_open_task(_no_worktree))
SHELL = _code.command("run.shell", "$", "", "Open a shell in its worktree", on_open_task(_no_worktree))
CHECK_AGAIN = _code.command(
    "run.check", "C", "", "Have it checked and judged again", on_open_task(_nothing_to_check)
)
UNBLOCK = _landing.command(
    "run.landing",
    "a",
    "see why",
    "See what its landing waits for",
    on_task_need(Kind.LANDING),
    rank=125,
    settles=(Kind.LANDING,),
)
DISCARD = _landing.command(
    "run.discard", "x", "discard", "Discard its work", on_open_task(_not_at_rest), rank=405
)
TAKE_BACK = _landing.command(
    "run.take_back",
    "U",
    "take back",
    "Take its work back off the branch",
    OnRow(Runnable, _nothing_to_take_back),
    rank=620,
)
BRING_BACK = _landing.command(
    "run.bring_back",
    "U",
    "bring back",
    "Bring back its discarded work",
    OnRow(Runnable, _nothing_to_bring_back),
    rank=620,
)

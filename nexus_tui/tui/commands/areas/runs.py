"""Keys for starting a run and for responding to one. They work on every row that has, or can have, a run."""

from collections.abc import Callable

from nexus_tui.core.needs import attention
from nexus_tui.core.needs.kinds import Kind
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.tui.commands.command import Group, settler
from nexus_tui.tui.commands.rules import FirstNeed, Item, OnRow
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.runs import RunSubject
from nexus_tui.tui.subjects.work import Runnable, is_endable

_run = Group("Run", "work.runs")
_respond = Group("Run", "work.respond")


def on_open_task(unless: Callable[[TaskNode, Item[Runnable]], str]) -> OnRow[Runnable]:
    """The row is an open durable task, its latest run, or the thing that it was made from."""

    def reason(row: Item[Runnable]) -> str:
        node = row.subject.durable_task(row.scene)
        if node is None:
            return "No agent has been started on this."
        if isinstance(row.subject, RunSubject) and not row.subject.is_latest:
            return "This is an earlier attempt."
        return f"Task {node.name} is closed." if node.state.closed else unless(node, row)

    return OnRow(Runnable, reason)


def on_task_need(kind: Kind) -> OnRow[Runnable]:
    """The row's durable task has a need of this kind. A row in Now that stands for another of its needs is left out."""

    def reason(node: TaskNode, row: Item[Runnable]) -> str:
        kinds = [need.kind for need in attention.task_needs(row.scene.snapshot, node, row.scene.now)]
        if row.need and row.need.kind in kinds and row.need.kind not in (Kind.OVERDUE, Kind.QUIET):
            kinds = [row.need.kind]
        return "" if kind in kinds else "This task is not waiting for you."

    return on_open_task(reason)


def _not_reviewable(node: TaskNode, _: Item[Runnable]) -> str:
    return "" if node.state.reviewable else "This task is not waiting for you."


def _nothing_to_end(node: TaskNode, _: Item[Runnable]) -> str:
    return (
        ""
        if any(is_endable(node, wait) for wait in node.state.waits)
        else "This task is not waiting for you."
    )


def _cannot_start(row: Item[Runnable]) -> str:
    node = row.subject.durable_task(row.scene)
    if node is None:
        return row.subject.why_no_run(row.scene)
    if node.state.closed:
        return f"Task {node.name} is closed. Reopen it first."
    if node.state.result and node.state.result.accepted:
        return "It is accepted, and on its way to the branch."
    return "An agent is already working on this." if node.state.active_run else ""


def _not_running(node: TaskNode, _: Item[Runnable]) -> str:
    return "" if node.state.active_run else "No agent is working on this."


def _cannot_pause(node: TaskNode, row: Item[Runnable]) -> str:
    run = node.state.active_run
    return "This run is already waiting." if run and run.status == "waiting" else _not_running(node, row)


ANSWER = _respond.command(
    "work.answer",
    "a",
    "answer",
    "Answer its question",
    on_task_need(Kind.ANSWER),
    rank=100,
    settles=(Kind.ANSWER,),
    opens_text_box=True,
)
APPROVE = _respond.command(
    "work.approve",
    "a",
    "approve",
    "Give or refuse its approval",
    on_task_need(Kind.APPROVE),
    rank=110,
    settles=(Kind.APPROVE,),
)
REVIEW = _respond.command(
    "work.review",
    "a",
    "review",
    "Review its result",
    on_open_task(_not_reviewable),
    module="work.review",
    rank=120,
    settles=(Kind.REVIEW, Kind.FAILED),
)
RETRY = _respond.command(
    "work.retry",
    "a",
    "handle",
    "See why it failed, and run it again",
    on_task_need(Kind.FAILED),
    rank=130,
    settles=(Kind.FAILED,),
)
RESUME = _respond.command(
    "work.resume", "a", "resume", "End its wait", on_open_task(_nothing_to_end), rank=140
)
ATTEND = _run.command(
    "work.first",
    "a",
    "first need",
    "Deal with the first agent or result that needs you",
    FirstNeed(
        Subject,
        lambda item: settler(item) is not None,
        "now",
        "plan",
        "tasks",
        "runs",
        missing="No run is waiting for you.",
    ),
    module="general",
)
START_RUN = _run.command(
    "run.start",
    "s",
    "start",
    "Start an agent on it",
    OnRow(Runnable, _cannot_start),
    many=True,
    rank=420,
    settles=(Kind.PROPOSED,),
)
CANCEL_RUN = _run.command("run.cancel", "x", "cancel", "Cancel its run", on_open_task(_not_running), rank=400)
PAUSE_RUN = _run.command(
    "work.pause", "p", "pause", "Pause its run", on_open_task(_cannot_pause), module="work.lifecycle"
)

"""Tasks: the live cycle's tasks and the durable ones, as one graph."""

from collections.abc import Container, Hashable
from typing import Any

from nexus_tui.core.base.dag.board import TaskBoard
from nexus_tui.core.live.snapshot import Snapshot, per_snapshot
from nexus_tui.core.needs.attention import all_ready, original_of
from nexus_tui.core.nexus.models import Task
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.status import Status
from nexus_tui.tui.present.results import cycle_price
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.graph import name_of
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import DurableTaskSubject
from nexus_tui.tui.views.graph import GraphView, TaskList, draw
from nexus_tui.tui.views.list.base import View, trouble, work_trouble
from nexus_tui.tui.views.list.rows import Parts, heading, hint
from nexus_tui.tui.views.runs.work import graph_row, work_view


class TasksView(GraphView):
    tab = "tasks"

    _asked_for: Hashable = None

    def boards(self, scene: Scene) -> list[TaskBoard[Any]]:
        return [scene.snapshot.board, scene.snapshot.durable.board]

    def rows(self, scene: Scene) -> Parts:
        snapshot = scene.snapshot
        without = _shown_as_originals(snapshot).keys() | (() if self.words else _removed(snapshot))
        tasks = self.graph_rows(
            scene, *task_lists(snapshot, {key for key in without if ("task", key) != self._asked_for})
        )
        if self.words:
            return tasks
        price = cycle_price(snapshot)
        title = " · ".join(filter(None, (open_and_ready(snapshot), price and f"plan {price}")))
        rows = [
            *trouble(snapshot.state.tasks),
            *work_trouble(scene),
            *graph_row(scene),
            *([heading(title, self._badge(scene)), *tasks] if tasks else []),
        ]
        offers = scene.offer(" {} drafts a plan.", "plan.draft") + scene.offer(
            " {} adds one task.", "task.new"
        )
        return rows or [hint("No tasks." + offers)]

    @property
    def arrangement(self) -> Hashable:
        return (super().arrangement, self._asked_for)

    def reveal(self, key: Hashable, scene: Scene) -> bool:
        """A linked task is found as its original, if that is still in the cycle."""
        original = next(
            (task for each, task in _shown_as_originals(scene.snapshot).items() if ("task", each) == key),
            None,
        )
        self._asked_for = None if original else key
        return super().reveal(("task", original.key) if original else key, scene)

    def filtered(self, scene: Scene) -> Parts:
        return self.rows(scene)

    @classmethod
    def prepare(cls, snapshot: Snapshot, width: int) -> None:
        for board in (snapshot.board, snapshot.durable.board):
            draw(board, None, width)

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        return work_view(subject, scene)

    def _badge(self, scene: Scene) -> str:
        boards, older = self.boards(scene), scene.snapshot.durable.older
        if focused := next(filter(None, map(self.focused, boards)), None):
            return f"chain of {name_of(focused)} · esc shows all"
        if longest := max(len(board.longest_chain) for board in boards):
            return f"* longest chain: {longest}"
        return f"{older} older not shown" if older else ""


def task_lists(snapshot: Snapshot, without: Container[str]) -> tuple[TaskList, TaskList]:
    """The plan's tasks, and then the durable ones whose keys are not in `without`."""
    board, durable = snapshot.board, snapshot.durable.board
    return (
        TaskList(board, lambda task: TaskSubject(task, board)),
        TaskList(durable, lambda node: DurableTaskSubject(node, durable), without),
    )


def open_count(snapshot: Snapshot) -> int:
    board = snapshot.board
    return len(board.tasks) - len(board.by_state["done"]) + len(open_outside_plan(snapshot))


def open_and_ready(snapshot: Snapshot) -> str:
    return f"{open_count(snapshot)} open · {len(all_ready(snapshot))} ready"


def has_done_rows(snapshot: Snapshot) -> bool:
    outside = (
        node.key not in _shown_as_originals(snapshot) for node in snapshot.durable.board.by_state["done"]
    )
    return bool(snapshot.board.by_state["done"]) or any(outside)


def open_outside_plan(snapshot: Snapshot) -> list[TaskNode]:
    return [node for node in snapshot.durable.open if node.key not in _shown_as_originals(snapshot)]


@per_snapshot
def _shown_as_originals(snapshot: Snapshot) -> dict[str, Task | None]:
    """The durable tasks that need no row of their own, by key: a Nexus task stands for each, here or in History."""
    return {
        node.key: original
        for node in snapshot.durable.board.tasks
        if (origin := node.state.task.origin) and origin.kind == "nexus"
        if (original := original_of(snapshot, node)) or node.state.closed or node.state.dormant
    }


@per_snapshot
def _removed(snapshot: Snapshot) -> set[str]:
    """One keeps its row while it has discarded work to bring back, or another task is stuck behind it."""
    board = snapshot.durable.board
    return {
        node.key
        for node in board.by_state["held"]
        if node.state.task.closed_by == "user"
        and snapshot.status(node).status is Status.CANCELLED
        and all(other.state.closed for other in board.feeds(node))
    }

"""Tasks: the dependency graphs of the live cycle and of the durable tasks."""

from collections.abc import Hashable
from typing import Any

from nexus_tui.core.base.board import TaskBoard
from nexus_tui.core.live.snapshot import Snapshot, per_snapshot
from nexus_tui.core.needs.attention import ready_tasks
from nexus_tui.core.nexus.models import Task
from nexus_tui.core.sources.keys import task_origin
from nexus_tui.tui.present.results import cycle_price
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.graph import name_of
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import DurableTaskSubject
from nexus_tui.tui.views.graph import GraphView, draw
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
        board, durable = snapshot.board, snapshot.durable
        own = self.graph_rows(scene, board, lambda task: TaskSubject(task, board))
        linked = {key for key in _shown_as_originals(snapshot) if ("task", key) != self._asked_for}
        lasting = self.graph_rows(
            scene, durable.board, lambda node: DurableTaskSubject(node, durable.board), linked
        )
        still_open = sum(node.key not in linked for node in durable.open)
        if self.words:
            return [*own, *([heading("PRIVATE TASKS"), *lasting] if lasting else [])]
        states = board.by_state
        title = f"{len(board.tasks) - len(states['done'])} open · {len(ready_tasks(snapshot))} ready"
        title = " · ".join(filter(None, (title, cycle_price(snapshot))))
        older = f"{durable.older} older not shown" if durable.older else ""
        rows = [
            *trouble(snapshot.state.tasks),
            *graph_row(scene),
            *([heading(title, self._badge(board)), *own] if own else []),
            *work_trouble(scene),
            *(
                [
                    heading(
                        f"PRIVATE TASKS · {still_open} open" if own else f"{still_open} open",
                        self._badge(durable.board) or older,
                    ),
                    *lasting,
                ]
                if lasting
                else []
            ),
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

    def _badge(self, board: TaskBoard[Any]) -> str:
        if focused := self.focused(board):
            return f"chain of {name_of(focused)} · esc shows all"
        return f"* longest chain: {len(board.longest_chain)}" if board.longest_chain else ""


@per_snapshot
def _shown_as_originals(snapshot: Snapshot) -> dict[str, Task | None]:
    """The durable tasks that need no row of their own, by key: a Nexus task stands for each, here or in History."""
    linked = [(node, origin) for node in snapshot.durable.board.tasks if (origin := node.state.task.origin)]
    originals = {task_origin(task): task for task in snapshot.board.tasks} if linked else {}
    return {
        node.key: originals.get(origin.key)
        for node, origin in linked
        if origin.kind == "nexus" and (node.state.closed or origin.key in originals)
    }

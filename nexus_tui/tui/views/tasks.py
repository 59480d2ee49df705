"""Tasks: the dependency graphs of the live cycle and of the durable tasks."""

from typing import Any

from nexus_tui.core.base.board import TaskBoard
from nexus_tui.core.snapshot import Snapshot
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import DurableTaskSubject
from nexus_tui.tui.views.base import View, trouble, work_trouble
from nexus_tui.tui.views.graph import GraphView, draw
from nexus_tui.tui.views.rows import Parts, heading, hint
from nexus_tui.tui.views.work import work_view


class TasksView(GraphView):
    tab = "tasks"

    def boards(self, scene: Scene) -> list[TaskBoard[Any]]:
        return [scene.snapshot.board, scene.snapshot.durable.board]

    def rows(self, scene: Scene) -> Parts:
        snapshot = scene.snapshot
        board, durable = snapshot.board, snapshot.durable
        own = self.graph_rows(scene, board, lambda task: TaskSubject(task, board))
        lasting = self.graph_rows(scene, durable.board, lambda node: DurableTaskSubject(node, durable.board))
        if self.words:
            return [*own, *([heading("DURABLE"), *lasting] if lasting else [])]
        states = board.by_state
        title = f"{len(board.tasks) - len(states['done'])} open · {len(states['ready'])} ready"
        older = f"{durable.older} older not shown" if durable.older else ""
        rows = [
            *trouble(snapshot.state.tasks),
            *([heading(title, self._badge(board)), *own] if own else []),
            *work_trouble(scene),
            *(
                [
                    heading(f"DURABLE · {len(durable.open)} open", self._badge(durable.board) or older),
                    *lasting,
                ]
                if lasting
                else []
            ),
        ]
        return rows or [hint("No tasks. Agents add them" + scene.offer(", or press {}", "task.new") + ".")]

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
            return f"chain of {focused.id} · esc shows all"
        return f"* longest chain: {len(board.longest_chain)}" if board.longest_chain else ""

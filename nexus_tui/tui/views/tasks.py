"""Tasks: the live cycle's dependency graph."""

from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.views.base import cycle_commands, trouble
from nexus_tui.tui.views.graph import GraphView
from nexus_tui.tui.views.rows import Row, heading, hint


class TasksView(GraphView):
    def rows(self, scene: Scene) -> list[Row]:
        board, problem = scene.snapshot.board, trouble(scene.snapshot.state.tasks)
        if not board.tasks:
            return problem or [
                hint("No tasks. Agents add them" + ("." if scene.readonly else ", or press n."))
            ]
        states, focused = board.by_state, self.focused(board)
        title = f"{len(board.tasks) - len(states['done'])} open · {len(states['ready'])} ready"
        chain = f"* longest chain: {len(board.longest_chain)}" if board.longest_chain else ""
        top = heading(title, f"chain of {focused.id} · esc shows all" if focused else chain)
        return [*problem, top, *self.graph_rows(scene, board)]

    def filtered(self, scene: Scene) -> list[Row]:
        return self.graph_rows(scene, scene.snapshot.board)

    def starts_on(self, subject: Subject | None) -> bool:
        return isinstance(subject, TaskSubject) and not subject.task.done

    def commands(self, scene: Scene) -> tuple[str, ...]:
        fold = ("task.fold",) if scene.snapshot.board.by_state["done"] else ()
        return ("task.new", *cycle_commands(scene), *fold)

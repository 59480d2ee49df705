"""A board of tasks as rows with rails, for the live cycle and for closed ones."""

from collections.abc import Hashable, Iterable
from functools import partial
from itertools import groupby

from rich.cells import cell_len

from nexus_tui.core.nexus.board import Board
from nexus_tui.core.nexus.models import Cycle, Id, Task
from nexus_tui.tui.present.lines import Line, Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets
from nexus_tui.tui.present.rails import MAX_LANES, gutter_spans, lay_rails
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Note
from nexus_tui.tui.subjects.tasks import TaskSubject, short_id
from nexus_tui.tui.views.base import View
from nexus_tui.tui.views.rows import Row


class GraphView(View):
    """A view that can fold done tasks and focus on one task's chain."""

    def __init__(self) -> None:
        super().__init__()
        self.focus: str | None = None
        # The tasks that were done when the user folded. One that finishes later stays where it is.
        self.folded: frozenset[str] = frozenset()

    def toggle_fold(self, board: Board) -> None:
        done = frozenset(task.key for task in board.by_state["done"])
        self.folded = frozenset() if self.folded & done else done

    @property
    def narrowed(self) -> bool:
        return super().narrowed or self.focus is not None

    def widen(self) -> None:
        self.focus = self.focus if self.query else None
        super().widen()

    def reveal(self, key: Hashable, scene: Scene) -> bool:
        self.folded = frozenset(folded for folded in self.folded if ("task", folded) != key)
        return super().reveal(key, scene)

    def focused(self, board: Board) -> Task | None:
        return next((task for task in board.tasks if task.key == self.focus), None) if self.focus else None

    def graph_rows(self, scene: Scene, board: Board, cycle: Cycle | None = None) -> list[Row]:
        focused = self.focused(board)
        tasks = board.chain(focused) if focused else list(board.tasks)
        if words := self.words:
            tasks = [task for task in tasks if Row((), (), TaskSubject(task, board)).matches(words)]
            return task_rows(scene, board, tasks, cycle)
        hidden = {task.index: task for task in tasks if task.done and task.key in self.folded}
        rows = task_rows(scene, board, [task for task in tasks if task.index not in hidden], cycle)
        if hidden:
            page = Page("Done", paras=tuple(bullets(f"{task.id} {task.title}" for task in hidden.values())))
            folded = line(Span("✓ ", "good"), dim(f"{len(hidden)} done, folded"))
            rows.insert(0, Row(folded, line(dim("z shows")), Note("folded", page)))
        return rows


def task_rows(scene: Scene, board: Board, tasks: list[Task], cycle: Cycle | None = None) -> list[Row]:
    whole = len(tasks) == len(board.tasks)
    graph = board.graph if whole else board.graph.only([board.node(task) for task in tasks])
    chain = set() if cycle else {task.index for task in board.longest_chain}
    id_width = max((cell_len(short_id(task.id)) for task in tasks), default=0)
    rows = []
    for node, gutter in lay_rails(graph, max(1, min(MAX_LANES, (scene.width - 30) // 3))):
        subject = TaskSubject(tasks[node], board, cycle)
        task = subject.task
        left = line(
            *gutter_spans(gutter, subject.glyph),
            dim(short_id(task.id).rjust(id_width)),
            Span("*" if task.index in chain else " ", "warn"),
            " " if chain else "",
            Span(task.title, "dim" if task.done and not cycle else ""),
        )
        rows.append(Row(left, partial(_remarks, scene, subject), subject))
    return rows


def _remarks(scene: Scene, subject: TaskSubject) -> Line:
    task, board, status = subject.task, subject.board, subject.status(scene)
    parts = []
    if board.in_loop(task):
        parts.append(Span("↻", "bad"))
    if status.text == "working":
        parts.append(Span(task.owner.role[:12] if task.owner.role else "working", "accent"))
    elif status.text not in ("done", "waiting"):
        parts.append(Span(status.text[:16], status.tone))
    if task.deps:
        missing = set(board.dangling(task))
        parts.append(Span(f"← {_ids(task.deps, missing, scene.width // 4)}", "bad" if missing else "dim"))
    return tuple(span for part in parts for span in (Span(" "), part))


def _ids(deps: Iterable[Id], missing: set[Id], room: int) -> str:
    """The ids, with runs as ranges and missing ones marked. Past `room` cells the rest is counted."""
    unique = list(dict.fromkeys(deps))
    numbers = sorted(dep for dep in unique if isinstance(dep, int) and dep not in missing)
    pieces = [(f"{short_id(dep)}?", 1) for dep in unique if dep in missing]
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        ids = [number for _, number in run]
        pieces += (
            [(f"{ids[0]}-{ids[-1]}", len(ids))] if len(ids) > 2 else [(short_id(each), 1) for each in ids]
        )
    pieces += [(short_id(dep), 1) for dep in unique if isinstance(dep, str) and dep not in missing]
    shown, left = "", len(unique)
    for name, covers in pieces:
        if shown and len(shown) + len(name) + (3 if left > covers else 0) > room:
            return f"{shown}+{left}"
        shown, left = f"{shown}{name} ", left - covers
    return shown.rstrip()

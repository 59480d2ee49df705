"""A board of tasks as rows with rails, for the live cycle and for closed ones."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from itertools import groupby
from typing import Any

from rich.cells import cell_len

from nexus_tui.core.base.board import Id, N, TaskBoard
from nexus_tui.tui.present.lines import Line, Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets
from nexus_tui.tui.present.rails import MAX_LANES, gutter_spans, lay_rails
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Note
from nexus_tui.tui.subjects.graph import NodeSubject, short_id
from nexus_tui.tui.views.base import View
from nexus_tui.tui.views.rows import Row


class GraphView(View):
    """A view that can fold done tasks and focus on one task's chain."""

    def __init__(self) -> None:
        super().__init__()
        self.focus: str | None = None
        # The tasks that were done when the user folded. One that finishes later stays where it is.
        self.folded: frozenset[str] = frozenset()

    def boards(self, scene: Scene) -> list[TaskBoard[Any]]:
        return []

    def toggle_fold(self, scene: Scene) -> None:
        done = frozenset(task.key for board in self.boards(scene) for task in board.by_state["done"])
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

    def focused(self, board: TaskBoard[N]) -> N | None:
        return next((task for task in board.tasks if task.key == self.focus), None) if self.focus else None

    def graph_rows(
        self, scene: Scene, board: TaskBoard[N], subject: Callable[[N], NodeSubject[N]]
    ) -> list[Row]:
        focused = self.focused(board)
        tasks = board.chain(focused) if focused else list(board.tasks)
        if words := self.words:
            return _task_rows(
                scene, board, [each for each in map(subject, tasks) if Row((), (), each).matches(words)]
            )
        hidden = {task.index: task for task in tasks if task.done and task.key in self.folded}
        rows = _task_rows(scene, board, [subject(task) for task in tasks if task.index not in hidden])
        if hidden:
            page = Page("Done", paras=tuple(bullets(f"{task.id} {task.title}" for task in hidden.values())))
            folded = line(Span("✓ ", "good"), dim(f"{len(hidden)} done, folded"))
            rows.insert(0, Row(folded, line(dim("z shows")), Note("folded", page)))
        return rows


def _task_rows(scene: Scene, board: TaskBoard[N], subjects: list[NodeSubject[N]]) -> list[Row]:
    whole = len(subjects) == len(board.tasks)
    graph = board.graph if whole else board.graph.only([board.node(each.task) for each in subjects])
    chain = {task.index for task in board.longest_chain} if subjects and not subjects[0].archived else set()
    id_width = max((cell_len(short_id(each.task.id)) for each in subjects), default=0)
    rows = []
    for node, gutter in lay_rails(graph, max(1, min(MAX_LANES, (scene.width - 30) // 3))):
        subject = subjects[node]
        task = subject.task
        left = line(
            *gutter_spans(gutter, subject.glyph(scene)),
            dim(short_id(task.id).rjust(id_width)),
            Span("*" if task.index in chain else " ", "warn"),
            " " if chain else "",
            Span(task.title, "dim" if task.done and not subject.archived else ""),
        )
        rows.append(Row(left, partial(_remarks, scene, subject), subject))
    return rows


def _remarks(scene: Scene, subject: NodeSubject[Any]) -> Line:
    task, board, status = subject.task, subject.board, subject.status(scene)
    parts = []
    if board.in_loop(task):
        parts.append(Span("↻", "bad"))
    if status.text == "working":
        parts.append(Span((subject.worker(scene) or "working")[:12], "accent"))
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

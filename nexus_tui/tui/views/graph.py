"""A board of tasks as rows with rails, for the live cycle and for closed ones."""

from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby, islice, pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from rich.cells import cell_len

from nexus_tui.core.base.dag.board import Id, N, Node, TaskBoard
from nexus_tui.core.base.text import searchable
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.status import Status
from nexus_tui.tui.present.lines import Line, Span, dim, line
from nexus_tui.tui.present.pages import Page, bullets
from nexus_tui.tui.present.rails import MAX_LANES, NODE, gutter_spans, lay_rails
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import StaticPage
from nexus_tui.tui.subjects.graph import NodeSubject, name_of, short_id
from nexus_tui.tui.subjects.work import Runnable
from nexus_tui.tui.views.list.base import View
from nexus_tui.tui.views.list.rows import Many, Part, Row

_LISTED = 200


class TaskList(NamedTuple):
    board: TaskBoard[Any]
    subject: Callable[[Any], NodeSubject[Any]]
    without: Container[str] = ()
    """The keys of the tasks that get no row."""


class GraphView(View):
    """A view that can fold done tasks and focus on one task's chain."""

    def __init__(self) -> None:
        super().__init__()
        self.focus: str | None = None
        # The tasks that were done when the user folded. One that finishes later stays where it is.
        self.folded: frozenset[str] = frozenset()
        self._texts: WeakKeyDictionary[TaskBoard[Any], dict[int, str]] = WeakKeyDictionary()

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

    @property
    def arrangement(self) -> Hashable:
        return (self.query, self.focus, self.folded)

    def focused(self, board: TaskBoard[N]) -> N | None:
        return board.by_key.get(self.focus) if self.focus else None

    def graph_rows(self, scene: Scene, *lists: TaskList) -> list[Part]:
        """The lists are drawn as one, in the same columns."""
        drawn, hidden = [], list[Node]()
        for each in [each for each in lists if self.focused(each.board)] or lists:
            tasks, folded = self._chosen(each)
            hidden += folded
            if tasks:
                nodes = None if len(tasks) == len(each.board.tasks) else tuple(map(each.board.node, tasks))
                drawn.append((draw(each.board, nodes, scene.width), each))
        return [*([_folded_row(scene, hidden)] if hidden else []), *_in_columns(scene, drawn, starts=True)]

    def _chosen(self, listed: TaskList) -> tuple[Sequence[Node], Sequence[Node]]:
        """The tasks that get a row, and those that are folded away."""
        board, subject, without = listed
        tasks: Sequence[Node] = board.chain(focused) if (focused := self.focused(board)) else board.tasks
        tasks = [task for task in tasks if task.key not in without] if without else tasks
        if words := self.words:
            texts = self._search_texts(board, subject)
            return [task for task in tasks if all(word in texts[task.index] for word in words)], ()
        if not self.folded:
            return tasks, ()
        hidden = [task for task in tasks if task.done and task.key in self.folded]
        return [task for task in tasks if not (task.done and task.key in self.folded)], hidden

    def _search_texts(self, board: TaskBoard[N], subject: Callable[[N], NodeSubject[N]]) -> dict[int, str]:
        if board not in self._texts:
            self._texts[board] = {task.index: searchable(subject(task).search_text) for task in board.tasks}
        return self._texts[board]


class Drawing(NamedTuple):
    rows: list[tuple[Any, str]]
    """Each task with its gutter."""
    id_width: int
    chain: frozenset[int]
    first_open: int | None


class Columns(NamedTuple):
    indent: int
    gutter_width: int
    id_width: int
    has_chain: bool


@lru_cache(maxsize=8)
def draw(board: TaskBoard[Any], nodes: tuple[int, ...] | None, width: int) -> Drawing:
    """The graph among `nodes`, or the whole of it."""
    tasks = board.tasks if nodes is None else [board.tasks[node] for node in nodes]
    rails = lay_rails(
        board.graph if nodes is None else board.graph.only(nodes), max(1, min(MAX_LANES, (width - 30) // 3))
    )
    rows = [(tasks[node], gutter) for node, gutter in rails]
    return Drawing(
        rows,
        max((cell_len(name_of(task)) for task in tasks), default=0),
        frozenset(task.index for task in board.longest_chain),
        next((at for at, (task, _) in enumerate(rows) if not task.done), None),
    )


def open_tasks_rows(scene: Scene, lists: Iterable[TaskList], most: int) -> list[Part]:
    """The graph of the open tasks that come first."""
    drawn = []
    for each in lists:
        tasks = each.board.tasks
        left = (at for at in each.board.graph.order if not (tasks[at].done or tasks[at].key in each.without))
        if first := sorted(islice(left, most)):
            drawn.append((draw(each.board, tuple(first), scene.width), each))
            most -= len(first)
    return _in_columns(scene, drawn, starts=False)


def _in_columns(scene: Scene, drawn: Sequence[tuple[Drawing, TaskList]], starts: bool) -> list[Part]:
    """With `starts`, the cursor starts on the first open task."""
    drawings = [drawing for drawing, _ in drawn]
    width = max((len(each.rows[0][1]) for each in drawings), default=0)
    for above, below in pairwise(drawings):
        (last, gutter), (_, next_gutter) = above.rows[-1], below.rows[0]
        # A task that is drawn right below the end of a chain would seem to belong to it.
        if last.deps and gutter.index(NODE) == next_gutter.rjust(width).index(NODE):
            width += 2
    shared = Columns(
        0, width, max((each.id_width for each in drawings), default=0), any(each.chain for each in drawings)
    )

    def rows(drawing: Drawing, listed: TaskList) -> Many[tuple[Any, str]]:
        columns = (
            shared if drawing is drawings[0] else shared._replace(indent=width - len(drawing.rows[0][1]))
        )
        return Many(
            drawing.rows,
            lambda row: _task_row(scene, drawing, columns, listed.subject(row[0]), row[1]),
            lambda row: ("task", row[0].key),
            drawing.first_open if starts else None,
        )

    return [rows(*each) for each in drawn]


def _folded_row(scene: Scene, hidden: Sequence[Node]) -> Row:
    page = Page("Done", paras=tuple(bullets(f"{name_of(task)} {task.title}" for task in hidden[:_LISTED])))
    left = line(Span("✓ ", "good"), dim(f"{len(hidden)} done, folded"))
    return Row(left, line(dim(f"{scene.keys.name('task.fold')} shows")), StaticPage("folded", page))


def _task_row(
    scene: Scene, drawing: Drawing, columns: Columns, subject: NodeSubject[Any], gutter: str
) -> Row:
    task, chain = subject.task, frozenset() if subject.archived else drawing.chain
    left = line(
        *gutter_spans((" " * columns.indent + gutter).ljust(columns.gutter_width), subject.glyph(scene)),
        dim(name_of(task).rjust(columns.id_width)),
        Span("*" if task.index in chain else " ", "warn"),
        " " if columns.has_chain and not subject.archived else "",
        Span(task.title, "dim" if task.done and not subject.archived else ""),
    )
    return Row(left, _remarks(scene, subject), subject)


def _remarks(scene: Scene, subject: NodeSubject[Any]) -> Line:
    task, board, look = subject.task, subject.board, subject.look(scene)
    parts = []
    if board.in_loop(task):
        parts.append(Span("↻", "bad"))
    node = subject.durable_task(scene) if isinstance(subject, Runnable) else None
    if node and node.state.result and node.state.result.unlanded and node.state.result.overlaps:
        parts.append(Span("&", "warn"))
    if look == Status.WORKING.look and node is None:
        parts.append(Span((subject.worker(scene) or "working")[:12], "accent"))
    elif look not in (Status.DONE.look, Status.LANDED.look, Status.AFTER_OTHERS.look):
        parts.append(Span(look.word[:16], look.tone))
    if task.deps:
        missing = set(board.dangling(task))
        durable = isinstance(task, TaskNode)
        deps = [scene.snapshot.durable.name_of(dep) for dep in task.deps] if durable else task.deps
        parts.append(Span(f"← {_ids(deps, missing, scene.width // 4)}", "bad" if missing else "dim"))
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

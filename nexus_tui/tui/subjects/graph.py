"""What a Nexus task and a durable task share: a place in a dependency graph."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, ClassVar, Generic, Self

from nexus_tui.core.base.dag.board import Id, N, Node, State, TaskBoard
from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.status import Look, Status
from nexus_tui.tui.present.lines import Para, Span, dim, line, middle_cut
from nexus_tui.tui.present.pages import field
from nexus_tui.tui.present.receipts import glyph_span, word_span
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class

LOOKS: dict[State, Look] = {
    "done": Status.DONE.look,
    "working": Status.WORKING.look,
    "ready": Status.READY.look,
    "waiting": Status.AFTER_OTHERS.look,
    "held": Status.BLOCKED.look,
}
GLYPHS = {state: glyph_span(look) for state, look in LOOKS.items()}
_LISTED, _LONGEST_NAME = 40, 18


def short_id(task_id: Id) -> str:
    """Some older ids are 25 characters long and differ only at the end."""
    name = str(task_id)
    return name if len(name) <= 8 else f"…{name[-6:]}"


def name_of(task: Node) -> str:
    """A durable task that was made from something else goes by that thing's name."""
    return middle_cut(task.name, _LONGEST_NAME) if isinstance(task, TaskNode) else short_id(task.id)


@subject_class
class NodeSubject(Subject, Generic[N]):
    noun = "a task"
    tabs: ClassVar[tuple[TabName, ...]] = ("now", "tasks", "runs")

    task: N
    board: TaskBoard[N]

    @property
    def key(self) -> Hashable:
        return ("task", self.task.key)

    @property
    def archived(self) -> bool:
        return False

    @property
    def needs(self) -> list[N]:
        return self.board.needs(self.task)

    @property
    def dependents(self) -> list[Self]:
        return [self.of(task) for task in self.board.feeds(self.task)]

    @property
    def heading(self) -> str:
        return f"{name_of(self.task)} {self.task.title}"

    def look(self, scene: Scene) -> Look:
        raise NotImplementedError

    def glyph(self, scene: Scene) -> Span:
        return glyph_span(self.look(scene))

    def status(self, scene: Scene) -> Span:
        return word_span(self.look(scene))

    def worker(self, scene: Scene) -> str | None:
        """Who works on it, or who it is assigned to."""
        raise NotImplementedError

    def of(self, task: N) -> Self:
        return replace(self, task=task)

    def relations(self, scene: Scene) -> Iterator[Para]:
        task, board = self.task, self.board

        def described(tasks: list[N]) -> str:
            shown = (f"{name_of(other)} ({self.of(other).status(scene).text})" for other in tasks[:_LISTED])
            return _listed([*shown, *[""] * (len(tasks) - _LISTED)])

        open_needs = [] if task.done else [other for other in board.needs(task) if not other.done]
        roots, held = board.root_blockers(task) if open_needs else [], board.holds_up(task)
        direct = [
            other for other in board.feeds(task) if other.index != task.index and not (held and other.done)
        ]
        further = f", then {held - len(direct)} more" if held > len(direct) else ""
        yield from field("Loop", Span(" → ".join(name_of(other) for other in board.loop(task)), "bad"))
        yield from field(
            "Missing", Span(_listed([f"{dep} (no such task)" for dep in board.dangling(task)]), "bad")
        )
        yield from field("Waits for", described(open_needs))
        if {other.index for other in roots} != {other.index for other in open_needs}:
            yield from field("Root cause", described(roots))
        finished = [name_of(other) for other in board.needs(task) if task.done or other.done]
        yield from field("After", _listed(finished))
        yield from field(
            "Holds up" if held else "Before", _listed([name_of(other) for other in direct]), further
        )


def task_para(subject: NodeSubject[Any], scene: Scene) -> Para:
    """The task as one item of a list on a page."""
    return Para(line(subject.task.title), line(subject.glyph(scene), dim(f" {name_of(subject.task)} ")))


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_LISTED]) + (f" and {len(items) - _LISTED} more" if len(items) > _LISTED else "")

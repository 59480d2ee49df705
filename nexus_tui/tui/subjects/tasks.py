"""A Nexus task, live or archived."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from nexus_tui.core import links
from nexus_tui.core.attention import quiet_since
from nexus_tui.core.base.clock import from_iso
from nexus_tui.core.links import Place
from nexus_tui.core.nexus.board import Board, State
from nexus_tui.core.nexus.models import Cycle, Id, Result, Task
from nexus_tui.tui.present.lines import Para, Span, dim
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject

GLYPHS: dict[State, Span] = {
    "done": Span("✓", "good"),
    "working": Span("●", "accent"),
    "ready": Span("○", "strong"),
    "waiting": Span("◇", "dim"),
    "held": Span("■", "warn"),
}
_LISTED = 40


def short_id(task_id: Id) -> str:
    """Some older ids are 25 characters long and differ only at the end."""
    name = str(task_id)
    return name if len(name) <= 8 else f"…{name[-6:]}"


def prose(task: Task) -> str:
    result = task.result.summary if task.result else None
    return " ".join(
        filter(None, (task.title, task.context, task.approach, task.acceptance, task.risk, result))
    )


def outcome(result: Result) -> Span:
    tone = {"success": "good", "failure": "bad", "partial": "warn"}.get(result.outcome, "")
    return Span(result.outcome or "result", tone)


@dataclass(frozen=True)
class TaskSubject(Subject):
    task: Task
    board: Board
    cycle: Cycle | None = None

    @property
    def key(self) -> Hashable:
        return ("task", self.task.key)

    @property
    def state(self) -> Hashable:
        return self.task.status

    @property
    def ref(self) -> str:
        # A bare reference would name the live task that has this id now.
        return f"{self.task.id} {self.task.title}" if self.cycle else self.task.ref

    @property
    def search_text(self) -> str:
        task = self.task
        return f"{task.id} {task.owner.role or ''} {self.board.state(task)} {prose(task)}"

    @property
    def glyph(self) -> Span:
        task = self.task
        if task.done and task.result and task.result.fell_short:
            return Span("✗" if task.result.outcome == "failure" else "!", outcome(task.result).tone)
        return GLYPHS[self.board.state(task)]

    def status(self, scene: Scene, task: Task | None = None) -> Span:
        """The state in a word or two."""
        task = task or self.task
        state = self.board.state(task)
        if not self.cycle and (since := quiet_since(scene.snapshot, task, scene.now)) is not None:
            return Span(f"quiet {scene.age(since)}", "warn")
        if self.cycle and not task.done:
            return Span(f"left {task.status.replace('_', ' ')}", "warn")
        if task.done and task.result and task.result.fell_short:
            return outcome(task.result)
        return Span(task.status if state == "held" else state, GLYPHS[state].tone)

    def place(self, scene: Scene) -> Place:
        if self.cycle:
            return Place(scene.snapshot.paths.history, key="cycles", entry=self.cycle.index)
        return Place(scene.snapshot.paths.tasks, key="tasks", entry=self.task.index)

    def commands(self, scene: Scene) -> tuple[str, ...]:
        moves = (
            ("task.blocker", self.board.needs(self.task)),
            ("task.dependent", self.board.feeds(self.task)),
        )
        linked = tuple(command for command, tasks in moves if tasks)
        return (
            *(() if self.cycle else ("task.status", "task.new")),
            *linked,
            *(("task.focus",) if linked else ()),
        )

    def page(self, scene: Scene) -> Page:
        task = self.task
        issue = links.issue_of(task, self.cycle.plan if self.cycle else scene.snapshot.plan)
        paras = (
            text(Span(task.title, "strong")),
            *self._relations(scene),
            *field("Owner", " · ".join(filter(None, (task.owner.role, task.owner.agent_id)))),
            *self._times(scene),
            *field("From", f"issue {issue.id}: {issue.title}" if issue else None),
            *self._result(scene),
            *section("Context", task.context),
            *section("Acceptance", task.acceptance),
            *section("Approach", task.approach),
            *section("Risk", task.risk),
        )
        return Page(f"Task {task.id}", (self.status(scene),), paras)

    def _relations(self, scene: Scene) -> Iterable[Para]:
        task, board = self.task, self.board

        def described(tasks: list[Task]) -> str:
            return _listed([f"{short_id(other.id)} ({self.status(scene, other).text})" for other in tasks])

        open_needs = [] if task.done else [other for other in board.needs(task) if not other.done]
        roots, held = board.root_blockers(task) if open_needs else [], board.holds_up(task)
        direct = [
            other for other in board.feeds(task) if other.index != task.index and not (held and other.done)
        ]
        further = f", then {len(held) - len(direct)} more" if len(held) > len(direct) else ""
        yield from field("Loop", Span(" → ".join(short_id(other.id) for other in board.loop(task)), "bad"))
        yield from field(
            "Missing", Span(_listed([f"{dep} (no such task)" for dep in board.dangling(task)]), "bad")
        )
        yield from field("Waits on", described(open_needs))
        if {other.index for other in roots} != {other.index for other in open_needs}:
            yield from field("Root cause", described(roots))
        finished = [short_id(other.id) for other in board.needs(task) if task.done or other.done]
        yield from field("After", _listed(finished))
        yield from field(
            "Holds up" if held else "Before", _listed([short_id(other.id) for other in direct]), further
        )

    def _times(self, scene: Scene) -> list[Para]:
        mark = None if self.cycle else scene.snapshot.activity.tasks.get(self.task.key)
        if not (mark and self.task.working):
            return []
        if mark.entered is None:
            return field("Since", f"{scene.time(mark.touched)} or earlier")
        return field("Since", f"{scene.time(mark.entered)} ({scene.age(mark.entered)})")

    def _result(self, scene: Scene) -> list[Para]:
        result = self.task.result
        if result is None:
            return []
        verdict = text(outcome(result), dim(f"  {scene.time(from_iso(result.recorded_at))}"))
        return section("Result", [verdict, text(result.summary), *bullets(result.artifacts)])


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_LISTED]) + (f" and {len(items) - _LISTED} more" if len(items) > _LISTED else "")

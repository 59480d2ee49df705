"""History: every closed cycle and archived change, and any one cycle with its decisions and graph."""

from datetime import datetime

from nexus_tui.core.base.text import count
from nexus_tui.core.nexus.models import Cycle
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.openspec.specs import ArchivedSubject
from nexus_tui.tui.subjects.plans import CycleSubject
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.views.graph import GraphView, TaskList
from nexus_tui.tui.views.list.base import View, trouble
from nexus_tui.tui.views.list.rows import Many, Parts, Row, group, heading, hint, keep_matching
from nexus_tui.tui.views.plan import issue_rows
from nexus_tui.tui.views.specs.archived_rows import archived_changes, archived_rows, matching
from nexus_tui.tui.views.specs.change import ChangeView


class HistoryView(View):
    tab = "history"

    def rows(self, scene: Scene) -> Parts:
        snapshot, words = scene.snapshot, tuple(self.words)
        if snapshot.history is None:
            return [hint("Reading the history…")]
        problem, cycles, changes = trouble(snapshot.history), snapshot.cycles, archived_changes(scene)
        if not (cycles or changes):
            return problem or [hint("Nothing yet. Finished plans and archived changes show here.")]
        found = [cycle for cycle in cycles if all(map(cycle.matches, words))] if words else cycles
        archived = matching(changes, self.words)

        def title(shown: int, total: int, noun: str) -> str:
            return f"{shown} of {count(total, noun)}" if words else count(total, noun)

        return [
            *problem,
            *(
                [heading(title(len(found), len(cycles), "closed plan"), "decisions · tasks")]
                if cycles
                else []
            ),
            Many(
                found[::-1], lambda each: _cycle_row(scene, each, words), lambda each: CycleSubject(each).key
            ),
            *([heading(title(len(archived), len(changes), "archived change"))] if changes else []),
            archived_rows(archived),
            *([] if found or archived else [hint("Nothing matches. Esc clears the filter.")]),
        ]

    def filtered(self, scene: Scene) -> Parts:
        return self.rows(scene)

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        if isinstance(subject, ArchivedSubject):
            return ChangeView(subject.path)
        return CycleView(subject.cycle, subject.words) if isinstance(subject, CycleSubject) else None


class CycleView(GraphView):
    def __init__(self, cycle: Cycle, found_by: tuple[str, ...] = ()) -> None:
        """The cursor starts on the issue or task that holds the most of the words `found_by`."""
        super().__init__()
        self._found_by = found_by
        self._cycle, self._board = cycle, cycle.work.board

    def update(self, scene: Scene) -> None:
        super().update(scene)
        if words := self._found_by:
            self._found_by = ()
            rows = (row for row in self.cursor.rows if row.subject)
            # With no match among them it is in the topic or the research, which the first row shows.
            best = max(rows, key=lambda row: sum(row.matches([word]) for word in words), default=None)
            self.cursor.select(best and best.key)

    def rows(self, scene: Scene) -> Parts:
        # A git merge can move a cycle within the file, so it is found by its closing time first.
        twins = [each for each in scene.snapshot.cycles if each.completed_at == self._cycle.completed_at]
        if not twins:
            return [hint("This plan is no longer in the history. Esc goes back.")]
        cycle = min(twins, key=lambda each: abs(each.index - self._cycle.index))
        if cycle is not self._cycle:
            self._cycle, self._board = cycle, cycle.work.board
        above = [
            heading(f"CLOSED PLAN {cycle.index + 1}", scene.time(cycle.closed)),
            Row(line(Span(cycle.title, "strong")), (), CycleSubject(cycle)),
            *(issue_rows(scene, cycle.plan, cycle) if cycle.plan else []),
        ]
        tasks = group(
            "TASKS",
            self.graph_rows(scene, TaskList(self._board, lambda task: TaskSubject(task, self._board, cycle))),
            f"{cycle.work.done}/{len(cycle.work.tasks)} done",
        )
        return [*(keep_matching(above, self.words) if self.words else above), *tasks]

    def filtered(self, scene: Scene) -> Parts:
        return self.rows(scene)


def _cycle_row(scene: Scene, cycle: Cycle, words: tuple[str, ...]) -> Row:
    date = "     ?"
    if cycle.closed is not None:
        closed = datetime.fromtimestamp(cycle.closed)
        date = closed.strftime(
            "%b %d" if closed.year == datetime.fromtimestamp(scene.now).year else "%Y-%m-%d"
        )
    decided = len(cycle.plan.decided) if cycle.plan else 0
    sizes = dim(f"{decided or len(cycle.work.decisions):>2} ·{len(cycle.work.tasks):>3}")
    return Row(line(dim(f"{date} "), cycle.title), (sizes,), CycleSubject(cycle, words))

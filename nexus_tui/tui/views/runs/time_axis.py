"""The timeline in Runs: each task's attempts as bars on one axis."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.state import Attempt
from nexus_tui.tui.present import timeline
from nexus_tui.tui.present.lines import dim, line, spread
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.list.rows import Row

_GAP_SECONDS = 30 * 60
_LEAST_WIDTH, _STATUS_WIDTH = 56, 17


class Axis:
    """It covers the latest spell of work: a graph run, or all that followed the last long pause."""

    def __init__(
        self, scene: Scene, attempts: Sequence[tuple[TaskNode, Attempt]], whole: bool = False
    ) -> None:
        """`attempts` are newest first. With `whole`, it covers them all."""
        self._scene, self.width = scene, scene.width // 4 - 1 if scene.width >= _LEAST_WIDTH else 0
        graph = scene.snapshot.work.graph if scene.snapshot.work else None
        spans = sorted((_span(scene, *each) for each in attempts), key=lambda each: -each[1])
        self.start, self.end = spans[0] if spans else (0.0, 0.0)
        for start, end in spans:
            in_graph = (
                graph
                and graph.created_at / 1000 <= end
                and self.end <= (graph.ended_at or self.end * 1000) / 1000 + 1
            )
            if whole or in_graph or self.start - end < _GAP_SECONDS:
                self.start = min(self.start, start)

    @property
    def label(self) -> str:
        scene = self._scene
        return f"{scene.time(self.start)} to {scene.time(self.end)}" if self.width and self.end else ""

    def on(self, row: Row, node: TaskNode, attempts: Sequence[Attempt]) -> Row:
        """The row with a bar for each of the attempts."""
        if not self.width:
            return row
        stretches = [
            each for attempt in attempts for each in timeline.stretches(node, attempt, self._scene.now)
        ]
        bars = timeline.bar(stretches, self.start, self.end, self.width)
        return replace(row, right=(*bars, *spread((), row.right, _STATUS_WIDTH)))

    def legend(self) -> Iterator[Row]:
        if self.width and self.end:
            keys = (span for name, stroke in timeline.STROKES.items() for span in (stroke, dim(f" {name}  ")))
            yield Row(line(*keys))


def _span(scene: Scene, node: TaskNode, attempt: Attempt) -> tuple[float, float]:
    return attempt.run.created_at / 1000, timeline.end_of(node, attempt, scene.now)

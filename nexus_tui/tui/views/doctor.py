"""Doctor: every finding, worst first."""

from itertools import groupby

from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import FindingSubject
from nexus_tui.tui.views.base import View, finding_row
from nexus_tui.tui.views.rows import Many, Part, Parts, group, hint

_TITLES = {"error": "ERRORS", "warning": "WARNINGS", "info": "NOTES"}


class DoctorView(View):
    tab = "doctor"

    def rows(self, scene: Scene) -> Parts:
        rows: list[Part] = []
        for severity, grouped in groupby(scene.findings, lambda each: each.severity):
            rows += group(
                _TITLES[severity], Many(list(grouped), finding_row, lambda each: FindingSubject(each).key)
            )
        if not scene.snapshot.complete:
            return [*rows, hint("Checking the history and specs…")]
        return rows or [hint("No findings. Damaged or left-over files show here.")]

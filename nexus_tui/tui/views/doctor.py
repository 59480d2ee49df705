"""Doctor: every finding, worst first."""

from nexus_tui.core.base.diagnostics import SEVERITIES
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.base import View, finding_row
from nexus_tui.tui.views.rows import Row, group, hint

_TITLES = {"error": "ERRORS", "warning": "WARNINGS", "info": "NOTES"}


class DoctorView(View):
    def rows(self, scene: Scene) -> list[Row]:
        rows = []
        for severity in SEVERITIES:
            rows += group(
                _TITLES[severity], [finding_row(each) for each in scene.findings if each.severity == severity]
            )
        if not scene.snapshot.complete:
            return [*rows, hint("Checking the history and specs…")]
        return rows or [hint("No findings. Damaged or left-over files show here.")]

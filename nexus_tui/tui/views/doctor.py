"""Doctor: every finding, worst first."""

from nexus_tui.core.base.diagnostics import SEVERITIES
from nexus_tui.tui.present.lines import line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import SEVERITY_MARKS, FindingSubject
from nexus_tui.tui.views.base import View
from nexus_tui.tui.views.rows import Row, group, hint

_TITLES = {"error": "ERRORS", "warning": "WARNINGS", "info": "NOTES"}


class DoctorView(View):
    def rows(self, scene: Scene) -> list[Row]:
        rows = []
        for severity in SEVERITIES:
            found = [finding for finding in scene.findings if finding.severity == severity]
            mark = SEVERITY_MARKS[severity]
            rows += group(
                _TITLES[severity],
                [Row(line(mark, " ", each.message), (), FindingSubject(each)) for each in found],
            )
        if not scene.snapshot.complete:
            return [*rows, hint("Checking the history and specs…")]
        return rows or [hint("No findings. Damaged or left-over files show here.")]

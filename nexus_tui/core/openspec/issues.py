"""One result of validation."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from nexus_tui.core.base.diagnostics import Diagnostic, Severity

Level = Literal["ERROR", "WARNING", "INFO"]
_SEVERITIES: dict[Level, Severity] = {"ERROR": "error", "WARNING": "warning", "INFO": "info"}


class Issue(NamedTuple):
    level: Level
    code: str
    message: str
    fix: str
    line: int | None = None
    path: str = "file"
    """Where it is, as `openspec` words that: a file within the change, or a part of the spec."""
    numbered: bool = False
    """Whether the JSON report gives the line. `openspec` does for some issues only."""
    file: Path | None = None

    def diagnostic(self, ref: str) -> Diagnostic:
        name = ref.partition(":")[2]
        return Diagnostic(
            _SEVERITIES[self.level], self.code, f"{name}: {self.message}", ref, self.fix, self.file, self.line
        )


def passes(issues: Iterable[Issue], *, strict: bool = False) -> bool:
    failing = ("ERROR", "WARNING") if strict else ("ERROR",)
    return not any(issue.level in failing for issue in issues)

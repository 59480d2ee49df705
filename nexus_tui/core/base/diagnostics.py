"""The one shape in which every finding is reported."""

from pathlib import Path
from typing import Literal

from nexus_tui.core.base.values import immutable

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info")
RUN_FIX = "run `nexus-tui doctor --fix`, or use the dashboard's fix key"


@immutable
class Diagnostic:
    severity: Severity
    code: str
    message: str
    target: str | None = None
    fix: str | None = None
    file: Path | None = None
    line: int | None = None
    urgent: bool = False
    """Data will be lost unless someone acts."""
    mendable: bool = False
    """`doctor --fix` has a safe repair for it."""

    def envelope(self) -> dict[str, str]:
        """The five keys of the OpenSpec envelope, without those that are unset."""
        keys = ("severity", "code", "message", "target", "fix")
        return {key: value for key in keys if (value := getattr(self, key)) is not None}

    def place(self, root: Path) -> str:
        """`file:line`, relative to `root` where possible."""
        if self.file is None:
            return ""
        name = self.file.relative_to(root) if self.file.is_relative_to(root) else self.file
        return f"{name}:{self.line}" if self.line else str(name)

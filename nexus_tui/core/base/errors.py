"""Every error that a service raises on purpose. Each message is fit to show to a person."""

from pathlib import Path
from typing import Literal

from nexus_tui.core.base.diagnostics import Diagnostic, Severity

Trouble = Literal["damaged", "foreign", "unreadable", "too_large"]


class Error(Exception):
    """The base of all expected failures."""


class InvalidInput(Error):
    """The request itself is wrong."""


class NotFound(Error):
    """The request names something that does not exist."""


class Conflict(Error):
    """Someone else changed the thing first. Nothing was written."""


class ReadOnly(Error):
    def __init__(self) -> None:
        super().__init__("This workspace is open read-only")


class LockBusy(Error):
    """Another program kept a lock for too long. Nothing was written."""


class WriteFailed(Error):
    """The system refused a write, or another program overwrote it at once."""

    @classmethod
    def because(cls, path: Path, error: OSError) -> "WriteFailed":
        return cls(f"Cannot write {path}: {error.strerror or error}")


class Refusal(Error):
    """A failure that has a code of its own in the OpenSpec contract."""

    def __init__(self, code: str, message: str, target: str | None = None, fix: str | None = None) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic("error", code, message, target, fix)


class BadFile(Error):
    """A file exists but cannot be used."""

    def __init__(self, path: Path, trouble: Trouble, cause: str, line: int | None = None) -> None:
        self.path, self.trouble, self.cause, self.line = path, trouble, cause, line
        super().__init__(f"{path} {cause}")

    def diagnostic(self, kind: str, target: str, fix: str = "", severity: Severity = "error") -> Diagnostic:
        """This error as a finding with the code `<kind>_<trouble>`."""
        message = f"{self.path.name} {self.cause}"
        fix = fix or _FIXES[self.trouble]
        return Diagnostic(severity, f"{kind}_{self.trouble}", message, target, fix, self.path, self.line)


_FIXES: dict[Trouble, str] = {
    "damaged": "Correct the file in an editor, or restore it from git or a backup.",
    "foreign": "Move the file aside if another program owns it; otherwise restore its usual shape.",
    "unreadable": "Make it an ordinary file that you have permission to read.",
    "too_large": "Split the file, or move its older content elsewhere.",
}

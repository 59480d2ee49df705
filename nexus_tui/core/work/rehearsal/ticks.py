"""What a step of the rehearsal finds."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Part = Literal["branch", "check", "agent", "judge"]
"""What a step tries."""
State = Literal["waiting", "running", "passed", "doubtful", "failed", "skipped"]
GLYPHS: dict[State, str] = {
    "waiting": "·",
    "running": "●",
    "passed": "✓",
    "doubtful": "!",
    "failed": "✗",
    "skipped": "-",
}


class Fix(NamedTuple):
    says: str
    """An order, with no full stop."""
    apply: Callable[[], object] | None = None
    """None if only the user can do it."""


class Tick(NamedTuple):
    state: State
    summary: str = ""
    fix: Fix | None = None
    output: str = ""
    """The end of what the command or the agent printed."""

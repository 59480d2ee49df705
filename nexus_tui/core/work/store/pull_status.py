"""Where a pull request stands. The first paint needs this, so it imports no model."""

from enum import Enum
from typing import Literal


class PullStatus(Enum):
    """Each has its glyph, its word and its tone."""

    def __init__(self, glyph: str, word: str, tone: Literal["good", "warn", "bad", "accent", "dim"]) -> None:
        self.glyph, self.word, self.tone = glyph, word, tone

    UNPUSHED = ("○", "not pushed", "warn")
    SENDING = ("●", "pushing", "accent")
    STOPPED = ("✗", "stopped", "bad")
    PUSHED = ("✓", "pushed", "good")
    OPEN = ("○", "open", "dim")
    CI_RUNNING = ("●", "CI running", "accent")
    CI_PASSED = ("✓", "CI passed", "good")
    CI_FAILED = ("✗", "CI failed", "bad")
    FAILURE_LEFT = ("✗", "CI failed", "dim")
    CHANGES_REQUESTED = ("?", "changes requested", "warn")
    AWAITING_REVIEW = ("◇", "awaits review", "dim")
    CONFLICT = ("✗", "in conflict", "bad")
    FIXING = ("●", "fixing", "accent")
    MERGED = ("✓", "merged", "good")
    CLOSED = ("-", "closed", "dim")

    @property
    def has_a_fix(self) -> bool:
        return self in (PullStatus.CI_FAILED, PullStatus.CHANGES_REQUESTED, PullStatus.CONFLICT)

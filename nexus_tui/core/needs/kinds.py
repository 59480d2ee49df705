"""What a need is, and every kind of need with all that is particular to it."""

from collections.abc import Hashable
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, Self

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.base.values import immutable


@immutable
class KindSpec:
    name: str
    """As `status --json` spells it."""
    label: str
    """What its row in Now starts with."""
    tone: Literal["good", "warn", "bad", "bad strong"]
    summary: str
    """What follows the count in the line that `status` prints."""
    tab: TabName
    """The tab that lists every need of this kind."""
    most: int = 3
    """With more needs of this kind than this, Now folds them into one row."""
    kept: int = 2
    """How many keep their own row beside the folded one."""
    folded_as: str = "more"
    """What follows the count on the folded row."""


class Kind(StrEnum):
    """The most pressing comes first. A member is equal to its name in JSON."""

    spec: KindSpec

    def __new__(cls, spec: KindSpec) -> Self:
        kind = str.__new__(cls, spec.name)
        kind._value_, kind.spec = spec.name, spec
        return kind

    URGENT = KindSpec("urgent", "✗ URGENT", "bad strong", "at risk", "doctor")
    PERMISSION = KindSpec("permission", "? Permit", "warn", "to permit", "now", most=6, kept=5)
    ANSWER = KindSpec("answer", "? Answer", "warn", "to answer", "runs", most=6, kept=5)
    APPROVE = KindSpec("approve", "? Approve", "warn", "to approve", "tasks", most=6, kept=5)
    DRAFT = KindSpec("draft", "? Draft", "warn", "to plan", "plan")
    DECIDE = KindSpec("decide", "? Decide", "warn", "to decide", "plan", most=6, kept=5)
    REVIEW = KindSpec("review", "? Review", "warn", "to review", "tasks", most=4, kept=3)
    IDLE = KindSpec("idle", "✓ Done", "good", "finished", "now", most=4, kept=3)
    LANDING = KindSpec("landing", "! Waits", "warn", "cannot land", "runs")
    UNTICKED = KindSpec("unticked", "? Left", "warn", "with tasks left", "specs")
    INTERRUPTED = KindSpec("interrupted", "✗ Halted", "bad", "interrupted", "runs")
    PROPOSED = KindSpec("proposed", "? Take", "warn", "proposed", "tasks", folded_as="more proposals")
    AUTOMATION = KindSpec("automation", "! Auto", "warn", "automated", "projects")
    FAILED = KindSpec(
        "failed",
        "✗ Failed",
        "bad",
        "failed",
        "runs",
    )
    PUSH_STOPPED = KindSpec("push_stopped", "✗ Push", "bad", "not pushed", "now")
    CONFLICT = KindSpec("conflict", "✗ Merge", "bad", "in conflict", "now")
    CI_FAILED = KindSpec("ci_failed", "✗ CI", "bad", "failed in CI", "now")
    CHANGES_REQUESTED = KindSpec("changes_requested", "? Change", "warn", "with comments", "now")
    REMOTE = KindSpec("remote", "! Remote", "warn", "out of reach", "now")
    STUCK = KindSpec("stuck", "✗ Stuck", "bad", "stuck", "tasks")
    OVERDUE = KindSpec("overdue", "! Late", "warn", "overdue", "tasks")
    QUIET = KindSpec("quiet", "! Quiet", "warn", "quiet", "runs")
    ERROR = KindSpec("error", "✗ Error", "bad", "to fix", "doctor", kept=0, folded_as="errors")
    INVALID = KindSpec(
        "invalid", "✗ Invalid", "bad", "invalid", "doctor", kept=0, folded_as="changes and specs"
    )
    BEHIND = KindSpec(
        "behind", "! Behind", "warn", "to rebase", "specs", kept=0, folded_as="changes need a rebase"
    )
    REPORT = KindSpec("report", "✓ Report", "good", "to read", "runs")
    UNPUSHED = KindSpec("unpushed", "✓ Push", "good", "to push", "now")
    CLOSE = KindSpec("close", "✓ Close", "good", "to close", "tasks", most=1, kept=1)
    FINISHED = KindSpec(
        "finished", "✓ Archive", "good", "to archive", "specs", kept=0, folded_as="changes can be archived"
    )


RANKS = {kind: rank for rank, kind in enumerate(Kind)}


class HasRef(Protocol):
    @property
    def ref(self) -> str | None: ...


class Need(NamedTuple):
    """One thing that waits for the user."""

    kind: Kind
    title: str
    about: HasRef | Diagnostic | None = None
    since: float | None = None
    identity: Hashable = None
    """With its kind and root, this tells it from every other need, even an earlier one about the same thing."""
    folded: tuple["Need", ...] = ()
    """The needs behind it, if it stands for a folded row."""
    root: Path | None = None
    source_id: str | None = None
    """For a durable task: the id of the wait or the run that raised it."""

    @property
    def ref(self) -> str | None:
        if isinstance(self.about, Diagnostic):
            return self.about.target
        return self.about.ref if self.about else None

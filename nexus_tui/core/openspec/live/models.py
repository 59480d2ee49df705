"""A root's changes and specs as immutable values, for a live display."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.values import immutable

# The dashboard imports these values before its first paint, which must not wait for the parsers.
if TYPE_CHECKING:
    from nexus_tui.core.openspec.changes import ArtifactState
    from nexus_tui.core.openspec.parse.deltas import Operation
    from nexus_tui.core.openspec.parse.tasks import Checkbox
    from nexus_tui.core.openspec.roots import Root

BEHIND_CODES = ("spec_drift", "scenario_dropped", "rename_pending")
REBASE_CODES = (*BEHIND_CODES, "archive_would_refuse", "removal_unmatched", "base_unreadable")
"""The findings that a rebase may clear."""


class Document(NamedTuple):
    name: str
    path: Path
    modified: float | None


class RequirementEdit(NamedTuple):
    """One operation of a delta, beside the text that the spec has now."""

    operation: Operation
    spec: str
    name: str
    old: str
    new: str
    file: Path
    line: int
    remark: str = ""
    rivals: tuple[str, ...] = ()
    """The other open changes that touch the same requirement."""


def _valid(findings: tuple[Diagnostic, ...]) -> bool:
    return all(finding.severity != "error" for finding in findings)


@immutable
class Change:
    name: str
    path: Path
    documents: tuple[Document, ...]
    tasks: tuple[Checkbox, ...]
    modified: float | None
    findings: tuple[Diagnostic, ...] = ()
    artifacts: tuple[ArtifactState, ...] = ()
    edits: tuple[RequirementEdit, ...] = ()
    depends_on: tuple[str, ...] = ()
    archived: bool = False
    checked: bool = True
    """False while only its tasks have been read."""
    refused: bool = False
    """Archive would refuse it, for a reason that is not an error of its own."""
    package: str = ""
    goal: str | None = None
    to_write: tuple[str, ...] = ()
    """The artifacts that must be written before it can be applied."""

    @property
    def label(self) -> str:
        return f"{self.package}:{self.name}" if self.package else self.name

    @property
    def ref(self) -> str:
        return f"change:{self.label}"

    @property
    def draft(self) -> bool:
        return bool(self.to_write)

    @property
    def done(self) -> int:
        return sum(task.done for task in self.tasks)

    @property
    def all_done(self) -> bool:
        return 0 < self.done == len(self.tasks)

    @property
    def valid(self) -> bool:
        return _valid(self.findings)

    @property
    def behind(self) -> bool:
        """A delta was written against an older spec, so a rebase would help."""
        return any(finding.code in BEHIND_CODES for finding in self.findings)

    def is_stale(self, now: float, days: float) -> bool:
        """Nobody has edited it for that long, and it is not simply waiting to be archived."""
        return self.modified is not None and now - self.modified > days * 86400 and not self.finished

    @property
    def finished(self) -> bool:
        return self.checked and self.valid and not self.refused and self.all_done

    @property
    def rivals(self) -> list[str]:
        return list(dict.fromkeys(rival for edit in self.edits for rival in edit.rivals))


class Listed(NamedTuple):
    title: str
    line: int


@immutable
class Spec:
    id: str
    path: Path
    requirements: tuple[Listed, ...]
    modified: float | None
    findings: tuple[Diagnostic, ...]
    package: str = ""

    @property
    def ref(self) -> str:
        return f"spec:{self.package}:{self.id}" if self.package else f"spec:{self.id}"

    @property
    def valid(self) -> bool:
        return _valid(self.findings)


@immutable
class RootState:
    root: Root
    changes: tuple[Change, ...]
    specs: tuple[Spec, ...]
    archived: tuple[str, ...]
    referenced: bool = False
    """It is a store that the project only refers to. What is wrong in it is for its owners to fix."""
    reasons: tuple[str, ...] = ()
    """Why each archived change was made, from its proposal."""


@immutable
class SpecsState:
    roots: tuple[RootState, ...] = ()
    """The project's root, if it has one, then its packages' roots, then the stores that it refers to."""
    findings: tuple[Diagnostic, ...] = ()
    """About the root, its store and its references."""
    opened: tuple[Change, ...] = ()
    """The archived changes that someone has asked for."""
    partial: bool = False
    """Only the open changes have been listed so far."""

    @property
    def own_roots(self) -> list[RootState]:
        return [state for state in self.roots if not state.referenced]

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(change for state in self.own_roots for change in state.changes)

    @property
    def items(self) -> tuple[Change | Spec, ...]:
        return (*self.changes, *(spec for state in self.own_roots for spec in state.specs))

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return (*self.findings, *(finding for item in self.items for finding in item.findings))

    def change_at(self, path: Path) -> Change | None:
        changes = (*(change for root in self.roots for change in root.changes), *self.opened)
        return next((change for change in changes if change.path == path), None)

    def spec_at(self, path: Path) -> Spec | None:
        return next((spec for root in self.roots for spec in root.specs if spec.path == path), None)

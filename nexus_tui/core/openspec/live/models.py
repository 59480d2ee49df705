"""A root's changes and specs as immutable values, for a live display."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nexus_tui.core.base.diagnostics import Diagnostic

# The dashboard imports these values before its first paint, which must not wait for the parsers.
if TYPE_CHECKING:
    from nexus_tui.core.openspec.changes import ArtifactState
    from nexus_tui.core.openspec.parse.deltas import Operation
    from nexus_tui.core.openspec.parse.tasks import Checkbox
    from nexus_tui.core.openspec.roots import Root

BEHIND_CODES = ("spec_drift", "scenario_dropped")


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


@dataclass(frozen=True, slots=True)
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

    @property
    def ref(self) -> str:
        return f"change:{self.name}"

    @property
    def done(self) -> int:
        return sum(task.done for task in self.tasks)

    @property
    def valid(self) -> bool:
        return _valid(self.findings)

    @property
    def behind(self) -> bool:
        """A delta was written against an older spec, so a rebase would help."""
        return any(finding.code in BEHIND_CODES for finding in self.findings)

    @property
    def finished(self) -> bool:
        return self.checked and self.valid and not self.refused and 0 < self.done == len(self.tasks)

    @property
    def rivals(self) -> list[str]:
        return list(dict.fromkeys(rival for edit in self.edits for rival in edit.rivals))


class Listed(NamedTuple):
    title: str
    line: int


@dataclass(frozen=True, slots=True)
class Spec:
    id: str
    path: Path
    requirements: tuple[Listed, ...]
    modified: float | None
    findings: tuple[Diagnostic, ...]

    @property
    def ref(self) -> str:
        return f"spec:{self.id}"

    @property
    def valid(self) -> bool:
        return _valid(self.findings)


@dataclass(frozen=True, slots=True)
class RootState:
    root: Root
    changes: tuple[Change, ...]
    specs: tuple[Spec, ...]
    archived: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SpecsState:
    roots: tuple[RootState, ...] = ()
    """The project's root, if it has one, and then the stores that it refers to."""
    findings: tuple[Diagnostic, ...] = ()
    """About the root, its store and its references."""
    opened: tuple[Change, ...] = ()
    """The archived changes that someone has asked for."""
    partial: bool = False
    """Only the open changes have been listed so far."""

    @property
    def changes(self) -> tuple[Change, ...]:
        return self.roots[0].changes if self.roots else ()

    @property
    def items(self) -> tuple[Change | Spec, ...]:
        """The project's own. What is wrong in a referenced store is for its owners to fix."""
        return (*self.roots[0].changes, *self.roots[0].specs) if self.roots else ()

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return (*self.findings, *(finding for item in self.items for finding in item.findings))

    def change_at(self, path: Path) -> Change | None:
        changes = (*(change for root in self.roots for change in root.changes), *self.opened)
        return next((change for change in changes if change.path == path), None)

    def spec_at(self, path: Path) -> Spec | None:
        return next((spec for root in self.roots for spec in root.specs if spec.path == path), None)

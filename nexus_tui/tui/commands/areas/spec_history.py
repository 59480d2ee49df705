"""Keys for a spec's past: its history, and rebasing a change that has fallen behind it."""

from nexus_tui.core.needs.kinds import Kind
from nexus_tui.core.openspec.live.models import REBASE_CODES, Change
from nexus_tui.tui.commands.command import Command, Group
from nexus_tui.tui.commands.rules import InViewOf, Item, OnRow
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import FindingSubject
from nexus_tui.tui.subjects.openspec.deltas import EditSubject
from nexus_tui.tui.subjects.openspec.specs import (
    NOT_OWN,
    ChangeSubject,
    RequirementSubject,
    SpecSubject,
    is_own,
)

_UP_TO_DATE = "This change has not fallen behind its specs."


def change_of(subject: ChangeSubject | FindingSubject, scene: Scene) -> Change | None:
    if isinstance(subject, ChangeSubject):
        return subject.change
    changes = scene.snapshot.openspec.changes
    return next((each for each in changes if each.ref == subject.finding.target), None)


def _not_behind(row: Item[ChangeSubject | FindingSubject]) -> str:
    subject, change = row.subject, change_of(row.subject, row.scene)
    if change is None or (isinstance(subject, FindingSubject) and subject.finding.code not in REBASE_CODES):
        return "A rebase does not help with this."
    if not is_own(change, row.scene):
        return NOT_OWN
    if any(each.code in REBASE_CODES for each in change.findings):
        return ""
    return (
        _UP_TO_DATE
        if change.valid and not change.refused
        else "A rebase cannot fix this. Doctor says what is wrong."
    )


REBASE: Command[ChangeSubject | FindingSubject] = Group("Change", "openspec.rebasing").command(
    "change.rebase",
    "b",
    "rebase",
    "Bring its deltas up to date with the specs",
    OnRow(ChangeSubject, _not_behind),
    OnRow(FindingSubject, _not_behind),
    InViewOf(ChangeSubject, _not_behind),
    many=True,
    rank=300,
    settles=(Kind.BEHIND,),
)
SPEC_HISTORY: Command[RequirementSubject | SpecSubject | EditSubject] = Group(
    "Spec", "openspec.history"
).command(
    "spec.history",
    "H",
    "history",
    "Show which changes made it what it is",
    OnRow(RequirementSubject),
    OnRow(SpecSubject),
    OnRow(EditSubject),
    writes=False,
    needs_its_workspace=True,
)

"""Keys for an OpenSpec change."""

from nexus_tui.tui.commands.command import Group
from nexus_tui.tui.commands.rules import InTab, InViewOf, Item, OnRow
from nexus_tui.tui.subjects.specs import NOT_OWN, ChangeSubject, CheckboxSubject, is_own

_change = Group("Change", "openspec.changes")


def _no_edits(row: Item[ChangeSubject]) -> str:
    return "" if row.subject.change.edits else "This change edits no requirement."


def _not_own(row: Item[ChangeSubject]) -> str:
    return "" if is_own(row.subject.change, row.scene) else NOT_OWN


def _not_writable(row: Item[CheckboxSubject]) -> str:
    return "" if row.subject.writable else NOT_OWN


DIFF_CHANGE = _change.command(
    "change.diff",
    "D",
    "diff",
    "Compare it with the specs, word by word",
    OnRow(ChangeSubject, _no_edits),
    InViewOf(ChangeSubject, _no_edits),
    writes=False,
    needs_its_workspace=True,
)
TICK = _change.command(
    "change.tick", "space", "tick", "Tick or untick the task", OnRow(CheckboxSubject, _not_writable), rank=500
)
ARCHIVE = _change.command(
    "change.archive",
    "c",
    "archive",
    "Archive it, after a preview",
    OnRow(ChangeSubject, _not_own),
    InViewOf(ChangeSubject, _not_own),
    rank=510,
)
NEW_CHANGE = _change.command("change.new", "n", "new", "Make a change", InTab("specs"))

"""Keys for an OpenSpec change."""

from nexus_tui.core.needs.kinds import Kind
from nexus_tui.tui.commands.command import Command, Group
from nexus_tui.tui.commands.rules import InPalette, InTab, InViewOf, Item, OnNeed, OnRow
from nexus_tui.tui.subjects.openspec.change_parts import (
    ChangeArtifactSubject,
    CheckboxSubject,
    SectionSubject,
)
from nexus_tui.tui.subjects.openspec.specs import NOT_OWN, ChangeSubject, ChangeWork, is_own

_change = Group("Change", "openspec.changes")


def _no_edits(row: Item[ChangeSubject]) -> str:
    return "" if row.subject.change.edits else "This change edits no requirement."


def _not_own(row: Item[ChangeWork]) -> str:
    return "" if is_own(row.subject.change, row.scene) else NOT_OWN


def _not_at_rest(row: Item[ChangeSubject]) -> str:
    working = row.subject.running_task(row.scene)
    return _not_own(row) or ("An agent is still working on this change." if working else "")


def _cannot_archive(row: Item[ChangeSubject]) -> str:
    errors = (each for each in row.subject.change.findings if each.severity == "error")
    # As in `openspec`, a change without a delta is invalid and can be archived all the same.
    error = next((each for each in errors if each.code != "deltas_missing"), None)
    return _not_at_rest(row) or (f"Cannot archive. {error.message}." if error else "")


def _no_documents(row: Item[ChangeSubject]) -> str:
    return "" if row.subject.change.documents else "This change has no documents yet."


def _not_verifiable(row: Item[ChangeSubject]) -> str:
    change = row.subject.change
    unfinished = change.draft or change.done < len(change.tasks)
    return _not_at_rest(row) or ("A change is verified once all its tasks are done." if unfinished else "")


def _has_its_file(row: Item[ChangeArtifactSubject]) -> str:
    """With one file, the usual key opens it. With several, this adds another."""
    return "It exists already." if row.subject.path else row.subject.why_no_run(row.scene)


def _has_more_than_changes(row: Item) -> str:
    return "" if row.scene.snapshot.only_openspec else "Changes are made in Specs."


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
TICK: Command[CheckboxSubject | SectionSubject] = _change.command(
    "change.tick",
    "space",
    "tick",
    "Tick or untick the task, or all of a section",
    OnRow(CheckboxSubject, _not_own),
    OnRow(SectionSubject, _not_own),
    many=True,
    rank=500,
)
WRITE_DOCUMENT = _change.command(
    "change.write",
    "e",
    "write",
    "Start the document from its template, in $EDITOR",
    OnRow(ChangeArtifactSubject, _has_its_file),
    rank=430,
)
COMMENT = _change.command(
    "change.comment",
    "C",
    "comment",
    "Comment on the lines of its documents",
    OnRow(ChangeSubject, _no_documents),
    InViewOf(ChangeSubject, _no_documents),
    module="openspec.agents",
    rank=530,
)
VERIFY = _change.command(
    "change.verify",
    "V",
    "verify",
    "Have the judge verify it against its scenarios",
    OnRow(ChangeSubject, _not_verifiable),
    InViewOf(ChangeSubject, _not_verifiable),
    module="openspec.agents",
    rank=520,
)
DECIDE_UNTICKED = _change.command(
    "change.unticked",
    "a",
    "decide",
    "Decide on the tasks that its agent left unticked",
    OnNeed(Kind.UNTICKED),
    module="openspec.unticked",
    rank=150,
    settles=(Kind.UNTICKED,),
)
ARCHIVE = _change.command(
    "change.archive",
    "c",
    "archive",
    "Archive it, after a preview",
    OnRow(ChangeSubject, _cannot_archive),
    InViewOf(ChangeSubject, _cannot_archive),
    module="openspec.archiving",
    many=True,
    rank=422,
)
NEW_CHANGE = _change.command(
    "change.new",
    "n",
    "new change",
    "Make a change",
    InTab("specs"),
    InTab("now", unless=_has_more_than_changes),
    InPalette(),
    opens_text_box=True,
)

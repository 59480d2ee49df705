"""The user's own writes, which are not reported back to them as news: making one, undoing one, and a repair."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from nexus_tui.core.base import limits
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk.files import read_bytes
from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.written import Edit, Final, Written, combine
from nexus_tui.core.nexus import undo as nexus_undo
from nexus_tui.core.nexus.edits import CycleEdit, EntryEdit
from nexus_tui.core.nexus.repair import repairs
from nexus_tui.core.nexus.repair.repairs import FileChange, Repair
from nexus_tui.core.plan_drafts.records import Acceptance, DraftEdit
from nexus_tui.core.user.journal import PartlyUndone, Step
from nexus_tui.core.work.store.edits import ResultEdit, RowsEdit
from nexus_tui.core.workspace import Workspace

T = TypeVar("T")


def perform(workspace: Workspace, label: str, write: Callable[[], Written[T]], about: str = "*") -> T:
    """Runs a write, and records it for undo."""
    workspace.must_exist()
    with _by_user(workspace, about):
        written = write()
    workspace.journal.record(label, written.edit, workspace.clock())
    return written.value


def perform_each(
    workspace: Workspace,
    label: Callable[[int], str],
    writes: Iterable[Callable[[], Written[T]]],
    about: str = "*",
) -> list[T | Error]:
    """Runs several writes as one step of undo. One that is refused gives its error, and the rest go on.

    `label` gets the number of writes that succeeded.
    """
    workspace.must_exist()
    results: list[T | Error] = []
    edits: list[Edit] = []
    try:
        with _by_user(workspace, about):
            for write in writes:
                try:
                    written = write()
                except Error as error:
                    results.append(error)
                else:
                    results.append(written.value)
                    edits.append(written.edit)
    finally:
        if edits:
            workspace.journal.record(label(len(edits)), combine(edits), workspace.clock())
    return results


def undo(workspace: Workspace, step: Step) -> None:
    """Undoes the step's edits, last first. Those that are refused stay in the journal."""
    workspace.must_exist()
    edits = step.edit.each
    refused: list[tuple[Edit, Error]] = []
    for about, alike in groupby(reversed(edits), _what_it_changed):
        with _by_user(workspace, about, undoing=about == "*"):
            for edit in alike:
                try:
                    _undo(workspace, edit)
                except Error as error:
                    refused.append((edit, error))
    if not refused:
        workspace.journal.drop(step)
    elif len(refused) == len(edits):
        raise refused[0][1]
    else:
        workspace.journal.shorten(step, combine([edit for edit, _ in reversed(refused)]))
        raise PartlyUndone(len(edits) - len(refused), len(edits), refused[0][1])


def _undo(workspace: Workspace, edit: Edit) -> None:
    if isinstance(edit, EntryEdit | CycleEdit):
        nexus_undo.undo(workspace.nexus, edit)
    elif isinstance(edit, DraftEdit | Acceptance):
        workspace.plan_drafts.undo(edit)
    elif isinstance(edit, Final):
        raise Conflict("It has already taken effect")
    elif isinstance(edit, RowsEdit | ResultEdit):
        workspace.work.undo(edit)
    else:
        workspace.changes.undo(edit)


def plan_repair(workspace: Workspace, finding: Diagnostic) -> Repair:
    """What would mend a `mendable` finding. Nothing is changed yet."""
    if finding.code == "archive_interrupted" and finding.file:
        journal = read_bytes(finding.file, limits.STATE_FILE_BYTES) or b""
        summary = "Remove the archive's lock and, unless its folder was already moved, put its specs back"
        return Repair(summary, (FileChange(finding.file, journal, None),), workspace.changes.recover)
    return repairs.plan_repair(workspace.nexus, finding, workspace.observer.latest.cycles)


def repair(workspace: Workspace, repair: Repair) -> Path:
    """Backs the files up, then mends them. Returns the backup's folder."""
    name = time.strftime("%Y%m%d-%H%M%S", time.localtime(workspace.clock()))
    backup = workspace.home.folder_for(workspace.root) / "backups" / f"{name}-{os.urandom(2).hex()}"
    with workspace.observer.by_user("*"):
        repairs.apply_repair(workspace.nexus, repair, backup)
    return backup


def _what_it_changed(edit: Edit) -> str:
    """The key that `Observer.by_user` takes."""
    if isinstance(edit, EntryEdit | CycleEdit | Acceptance):
        return "*"
    if isinstance(edit, DraftEdit):
        return "draft"
    return "work" if isinstance(edit, RowsEdit | ResultEdit | Final) else "openspec"


@contextmanager
def _by_user(workspace: Workspace, about: str, *, undoing: bool = False) -> Iterator[None]:
    with workspace.observer.by_user(about, undoing=undoing):
        yield
        if about == "work":
            workspace.follow_up()

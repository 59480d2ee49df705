"""Plans the rebase of a change, and carries the plan out."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk import files, writes
from nexus_tui.core.base.disk.files import Stamp
from nexus_tui.core.base.errors import Conflict, Error, Refusal
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.history.base_record import base_record, stored_text
from nexus_tui.core.openspec.history.drift import load_history
from nexus_tui.core.openspec.rebase.conflicts import Answers, Questions, RebaseConflict, Statement
from nexus_tui.core.openspec.rebase.one_delta import DeltaRebase
from nexus_tui.core.openspec.records import BASE_FILE, Rewrite
from nexus_tui.core.openspec.roots import Root
from nexus_tui.core.openspec.validate.review import review_delta


class DeltaUpdate(NamedTuple):
    spec: str
    old: str
    new: str | None
    """None if nothing is left of the delta."""
    readable: tuple[str, str]
    """The old and the new text with each replacement as a MODIFIED entry, so that a diff shows only real edits."""


@dataclass(slots=True)
class RebasePlan:
    root: Root
    name: str
    files: list[DeltaUpdate] = field(default_factory=list)
    """While conflicts are open, these show the likeliest answer to each."""
    record: tuple[str | None, str | None] = (None, None)
    """The old and the new text of the record of the change's base."""
    answered: dict[str, str] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)
    conflicts: list[RebaseConflict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    spec_stamps: dict[Path, Stamp | None] = field(default_factory=dict)

    @property
    def changed(self) -> bool:
        """Keeping the change's own text is a change too: the record then says that it is meant."""
        return bool(self.files or self.answered)

    @property
    def rewrite(self) -> Rewrite:
        changed: list[list[str | None]] = [
            [f"changes/{self.name}/specs/{each.spec}/spec.md", each.old, each.new] for each in self.files
        ]
        if self.record[0] != self.record[1]:
            changed.append([f"changes/{self.name}/{BASE_FILE}", *self.record])
        return Rewrite(str(self.root.path), changed)


def plan_rebase(change: ChangeFolder, answers: Answers) -> RebasePlan:
    """Reads only. Conflicts without an answer are recorded in the plan, so that a preview can show them all."""
    plan = RebasePlan(change.library.root, change.name)
    load_history([change])
    record = base_record(change)
    for spec_id in change.delta_ids:
        path = change.library.spec_path(spec_id)
        # The stamp is as old as the library's reading of the spec, which several plans may share.
        plan.spec_stamps[path] = change.library.remember_briefly(
            ("stamp", spec_id), partial(files.stamp, path)
        )
        old, questions = _read_delta(change, spec_id), Questions(spec_id, answers)
        rebase = DeltaRebase(change, spec_id, questions)
        new = rebase.rebased(old)
        record = record.with_texts(spec_id, rebase.seen)
        if new != old:
            plan.files.append(
                DeltaUpdate(spec_id, old, new if new.strip("\ufeff \r\n") else None, rebase.readable)
            )
        plan.conflicts += questions.open
        plan.notes += questions.notes
        plan.statements += questions.statements
        plan.answered |= questions.answered
    plan.record = (stored_text(change), record.written)
    return plan


def _read_delta(change: ChangeFolder, spec_id: str) -> str:
    review, path = review_delta(change, spec_id), change.delta_path(spec_id)
    faults = (
        f"{path}{f':{each.line}' if each.line else ''}: {each.message}"
        for each in (*review.issues, *review.malformed)
        if each.code == "conflict_markers" or each.code.startswith("file_")
    )
    if fault := next(faults, review.spec_fault and f"{spec_id}: {review.spec_fault}"):
        raise Refusal("rebase_failed", fault, fix="Correct the file, and try again.")
    try:
        return (files.read_bytes(path, limits.DOCUMENT_BYTES) or b"").decode()
    except UnicodeDecodeError as error:
        raise Refusal("rebase_failed", f"{path} is not UTF-8", fix="Save it as UTF-8.") from error


def conflict_refusal(plan: RebasePlan) -> Refusal:
    heading = f"{plan.name} has {count(len(plan.conflicts), 'conflict')}, so nothing was written."
    example = f"{plan.conflicts[0].id}={next(iter(plan.conflicts[0].sides))}"
    fix = f"Choose a side for each, as in --resolve {example}, or run it in a terminal without --yes."
    return Refusal(
        "rebase_conflict", "\n\n".join([heading, *(each.description for each in plan.conflicts)]), fix=fix
    )


def execute(plan: RebasePlan) -> Rewrite:
    """Raises `Conflict` if a delta or a spec has changed since the plan was made."""
    if plan.conflicts:
        raise conflict_refusal(plan)
    for path, stamp in plan.spec_stamps.items():
        if files.stamp(path) != stamp:
            raise Conflict(f"{path} has changed meanwhile; nothing was written")
    carry_out(plan.rewrite)
    return plan.rewrite


def carry_out(rewrite: Rewrite) -> None:
    """Writes every file or, if one fails, puts the others back. After a kill, each is whole, old or new."""
    root = Root(Path(rewrite.root))
    changed = [
        (writes.confine(root.changes, root.folder / str(name)), _encoded(old), _encoded(new))
        for name, old, new in rewrite.files
    ]
    for path, old, _ in changed:
        if not path.parent.is_dir() or not writes.holds(path, old):
            raise Conflict(f"{path} has changed meanwhile; nothing was written")
    for done, (path, old, new) in enumerate(changed):
        try:
            writes.change_unchanged(path, old, new)
        except Error:
            for earlier, was, written in changed[:done]:
                writes.change_unchanged(earlier, written, was)
            raise


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode()

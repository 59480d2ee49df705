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
from nexus_tui.core.openspec.edits import Edit, simulate
from nexus_tui.core.openspec.history.drift import Ancestry, load_history, replaces_text
from nexus_tui.core.openspec.history.wording import fingerprint, undoes
from nexus_tui.core.openspec.parse.boundaries import parts
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.rebase.conflicts import Answers, Questions, RebaseConflict
from nexus_tui.core.openspec.rebase.delta_editor import DeltaEditor
from nexus_tui.core.openspec.rebase.entries import EntryUpdate
from nexus_tui.core.openspec.rebase.scenarios import RequirementMerge
from nexus_tui.core.openspec.records import Rewrite
from nexus_tui.core.openspec.roots import Root
from nexus_tui.core.openspec.validate.delta_rules import lost_scenarios
from nexus_tui.core.openspec.validate.review import review_delta


class DeltaUpdate(NamedTuple):
    spec: str
    old: str
    new: str | None
    """None if nothing is left of the delta."""


@dataclass(slots=True)
class RebasePlan:
    root: Root
    name: str
    files: list[DeltaUpdate] = field(default_factory=list)
    """While conflicts are open, these show the change's side of each."""
    conflicts: list[RebaseConflict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    spec_stamps: dict[Path, Stamp | None] = field(default_factory=dict)

    @property
    def changed(self) -> bool:
        return bool(self.files)

    @property
    def rewrite(self) -> Rewrite:
        changed: list[list[str | None]] = [
            [f"changes/{self.name}/specs/{each.spec}/spec.md", each.old, each.new] for each in self.files
        ]
        return Rewrite(str(self.root.path), changed)


def plan_rebase(change: ChangeFolder, answers: Answers) -> RebasePlan:
    """Reads only. Conflicts without an answer are recorded in the plan, so that a preview can show them all."""
    plan = RebasePlan(change.library.root, change.name)
    load_history([change])
    for spec_id in change.delta_ids:
        path = change.library.spec_path(spec_id)
        # The stamp is as old as the library's reading of the spec, which several plans may share.
        plan.spec_stamps[path] = change.library.remember_briefly(
            ("stamp", spec_id), partial(files.stamp, path)
        )
        old, questions = _read_delta(change, spec_id), Questions(spec_id, answers)
        new = _DeltaRebase(change, spec_id, questions).rebased(old)
        if new != old:
            plan.files.append(DeltaUpdate(spec_id, old, new if new.strip("\ufeff \r\n") else None))
        plan.conflicts += questions.open
        plan.notes += questions.notes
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


class _DeltaRebase:
    def __init__(self, change: ChangeFolder, spec_id: str, questions: Questions) -> None:
        found = change.library.spec(spec_id)
        self._change, self._spec_id, self._questions = change, spec_id, questions
        self._spec = found.value if found else SpecText("")
        self._former_names: dict[str, str] = {}
        self._bases: dict[str, str | None] = {}
        """The base of each requirement that has been merged."""

    def rebased(self, text: str) -> str:
        """Three passes, each on the result of the last: the entries' names, their texts, and the note."""
        entries = EntryUpdate(
            self._change, self._spec_id, self._spec, editor := DeltaEditor(text), self._questions
        )
        entries.run()
        self._former_names, editor = entries.former_names, DeltaEditor(editor.text)
        for edit in self._edits(editor.delta):
            if edit.new:
                self._modified(editor, edit, edit.name in entries.overruled)
            else:
                self._removed(editor, edit)
        editor = DeltaEditor(editor.text)
        if seen := list(
            filter(None, (self._overruled_text(editor.delta, each) for each in self._edits(editor.delta)))
        ):
            editor.note_seen(list(map(fingerprint, seen)))
        return editor.text

    def _edits(self, delta: Delta) -> list[Edit]:
        return list(filter(replaces_text, simulate(delta, self._spec).edits))

    def _ancestry(self, delta: Delta, edit: Edit) -> Ancestry:
        return Ancestry(self._change, self._spec_id, edit, delta, self._former_names.get(edit.name))

    def _modified(self, editor: DeltaEditor, edit: Edit, overruled: bool) -> None:
        assert edit.old and edit.new
        ancestry = self._ancestry(editor.delta, edit)
        drift = None if overruled else ancestry.drift()
        if not (drift or overruled or lost_scenarios(edit.old, edit.new)):
            return
        base = self._bases[edit.name] = (
            drift.base if drift else None if overruled else ancestry.likeliest_base()
        )
        merge = RequirementMerge(
            edit.name, base, ancestry.proposed, ancestry.current, self._questions, doubtful=bool(drift)
        )
        editor.replace(edit.new.start, parts(edit.new).body_end, merge.text())

    def _removed(self, editor: DeltaEditor, edit: Edit) -> None:
        if not (drift := self._ancestry(editor.delta, edit).drift()):
            return
        since = "has edited it since" if drift.base else "may have edited it since"
        question = f"The change removes it, and someone {since}"
        text = self._questions.ask(edit.name, question, drift.base, {"change": "", "spec": drift.current})
        self._bases[edit.name] = drift.base
        if text:
            editor.remove(next(each for each in editor.delta.removed if each.line == edit.line))
        if text and text != drift.current:
            editor.add("MODIFIED", text)

    def _overruled_text(self, delta: Delta, edit: Edit) -> str | None:
        """The spec's text, if the rebased entry could still be taken for drift, here or in another clone."""
        if edit.name not in self._bases:
            return None
        ancestry, base = self._ancestry(delta, edit), self._bases[edit.name]
        looks_stale = ancestry.drift() or (base and undoes(base, ancestry.current, ancestry.proposed))
        return ancestry.current if looks_stale else None


def conflict_refusal(plan: RebasePlan) -> Refusal:
    heading = f"{plan.name} has {count(len(plan.conflicts), 'conflict')}, so nothing was written."
    fix = (
        f"Choose a side for each, as in --resolve {plan.conflicts[0].id}=change, or rebase in the dashboard."
    )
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
            _put(path, old, new)
        except Error:
            for earlier, was, written in changed[:done]:
                _put(earlier, written, was)
            raise


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode()


def _put(path: Path, old: bytes | None, new: bytes | None) -> None:
    if new is not None:
        writes.replace_unchanged(path, old, new)
    elif old is not None and not writes.remove_unchanged(path, old):
        raise Conflict(f"{path} has changed meanwhile")

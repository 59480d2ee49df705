"""Rebases the text of one delta."""

from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.edits import Edit, simulate
from nexus_tui.core.openspec.history.base_record import SeenText, base_record
from nexus_tui.core.openspec.history.drift import Ancestry, Base, replaces_text
from nexus_tui.core.openspec.history.wording import fingerprint, words
from nexus_tui.core.openspec.parse.boundaries import own_text, parts
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.rebase import replacing
from nexus_tui.core.openspec.rebase.conflicts import Choice, Questions
from nexus_tui.core.openspec.rebase.delta_editor import DeltaEditor
from nexus_tui.core.openspec.rebase.entries import EntryUpdate
from nexus_tui.core.openspec.rebase.scenarios import RequirementMerge
from nexus_tui.core.openspec.validate.delta_rules import lost_scenarios
from nexus_tui.core.openspec.validate.malformed_text import PENDING_RENAME


class DeltaRebase:
    def __init__(self, change: ChangeFolder, spec_id: str, questions: Questions) -> None:
        found = change.library.spec(spec_id)
        self._change, self._spec_id, self._questions = change, spec_id, questions
        self._spec = found.value if found else SpecText("")
        self._recorded = base_record(change).texts_of(spec_id)
        self.seen: dict[str, SeenText] = {}
        """The base of each entry, once it is rebased."""
        self.readable = ("", "")

    def rebased(self, text: str) -> str:
        """Each pass works on the result of the last: the entries' names, their texts, and then their form."""
        text = _with_pending_names(text)
        plain, reasons = replacing.as_modified(text)
        editor = DeltaEditor(plain)
        entries = EntryUpdate(self._change, self._spec_id, self._spec, editor, self._questions)
        entries.run()
        editor = DeltaEditor(editor.text)
        for edit in filter(replaces_text, simulate(editor.delta, self._spec).edits):
            former = entries.former_names.get(edit.name)
            ancestry = Ancestry(self._change, self._spec_id, edit, former)
            if edit.name in entries.overruled:
                self._modified(editor, edit, Base([ancestry.current], True, []), replaces=False)
            elif edit.new:
                self._modified(
                    editor, edit, ancestry.base(), replaces=edit.name in reasons or former in reasons
                )
            else:
                self._removed(editor, edit, ancestry)
        self.readable = (plain, merged := editor.text)
        self._see_the_rest(delta := Delta(merged.removeprefix("\ufeff")))
        losing = replacing.losing_scenarios(delta, self._spec)
        if merged == plain and set(losing) <= reasons.keys():
            return text
        for name in (each for each in losing if each not in reasons):
            self._questions.note(name, "is written as a replacement, since MODIFIED must keep each scenario")
        return replacing.as_replacements(merged, losing, reasons)

    def _modified(self, editor: DeltaEditor, edit: Edit, base: Base, *, replaces: bool) -> None:
        assert edit.old and edit.new
        ours, theirs = own_text(edit.new), own_text(edit.old)
        if base.texts == [theirs] and (replaces or not lost_scenarios(edit.old, edit.new)):
            return
        clean = "\n".join(line for line in theirs.split("\n") if not PENDING_RENAME.match(line))
        merged = RequirementMerge(edit.name, base, ours, clean, self._questions, replaces=replaces).text()
        if words(merged) != words(ours):
            editor.replace(edit.new.start, parts(edit.new).body_end, merged)
            self.seen[edit.old.name] = SeenText(theirs, None if base.texts == [theirs] else fingerprint(ours))

    def _removed(self, editor: DeltaEditor, edit: Edit, ancestry: Ancestry) -> None:
        if not (drift := ancestry.drift()):
            return
        since = "has edited it since" if drift.base else "may have edited it since"
        choices = Choice("change", "remove it", ""), Choice("spec", "keep it", drift.current)
        text = self._questions.ask(
            edit.name, f"The change removes it, and someone {since}", drift.base, *choices
        )
        if text:
            editor.remove(next(each for each in editor.delta.removed if each.line == edit.line))
        if text and text != drift.current:
            editor.add("MODIFIED", text)

    def _see_the_rest(self, delta: Delta) -> None:
        outcome = simulate(delta, self._spec)
        for edit in filter(replaces_text, (*outcome.edits, *outcome.already_applied)):
            assert edit.old
            now, known = own_text(edit.old), self._recorded.get(edit.old.name)
            is_back = known and known.stale == fingerprint(own_text(edit.new) if edit.new else "")
            self.seen.setdefault(
                edit.old.name, known if known and known.text == now and not is_back else SeenText(now)
            )


def _with_pending_names(text: str) -> str:
    """Gives each scenario that waits to be renamed its own heading back."""
    editor = DeltaEditor(text)
    delta = editor.delta
    for _, block in delta.blocks if delta.has_comment_sign else ():
        for at in range(block.start, block.end):
            if at not in delta.fenced and (found := PENDING_RENAME.match(delta.lines[at])):
                editor.replace(at, at + 1, "")
                if above := [each for each in block.scenarios if each.at < at]:
                    editor.replace(above[-1].at, above[-1].at + 1, f"#### Scenario: {found[1]}")
    return editor.text

"""Brings a delta's entries up to date with which requirements the spec has now, and what it calls them."""

from itertools import pairwise

from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.history.git_log import GitLog
from nexus_tui.core.openspec.history.versions import SpecPast, text_in
from nexus_tui.core.openspec.history.wording import likeness, words
from nexus_tui.core.openspec.parse.boundaries import own_end, own_text, parts, trimmed
from nexus_tui.core.openspec.parse.deltas import Rename
from nexus_tui.core.openspec.parse.requirements import Requirement, folded
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.rebase.conflicts import OURS, THEIRS, Choice, Questions
from nexus_tui.core.openspec.rebase.delta_editor import DeltaEditor
from nexus_tui.core.openspec.validate.review import overlaps_of

_ALIKE = 0.75


class EntryUpdate:
    def __init__(
        self, change: ChangeFolder, spec_id: str, spec: SpecText, editor: DeltaEditor, questions: Questions
    ) -> None:
        self._change, self._spec_id, self._spec = change, spec_id, spec
        self._editor, self._delta, self._questions = editor, editor.delta, questions
        self._past, self._log = SpecPast(change.library, spec_id), GitLog.of(change.library)
        self._spec_file = change.library.spec_path(spec_id)
        self.former_names: dict[str, str] = {}
        """What the delta called each requirement that the spec has renamed."""
        self.overruled: set[str] = set()
        """The requirements whose text in the spec the user has just chosen to replace."""

    def run(self) -> None:
        self._log.load({self._change.delta_path(self._spec_id): self._spec_file})
        delta, present = self._delta, self._spec.by_name
        for rename in delta.renamed:
            if rename.old not in present and rename.new not in present:
                self._renamed_twice(rename)
        own_names = {rename.new for rename in delta.renamed}
        for operation, block in delta.blocks:
            if operation == "ADDED":
                freed = block.name in {each.name for each in delta.removed} | {
                    each.old for each in delta.renamed
                }
                if block.name in present and not freed:
                    self._added_twice(block, present[block.name])
            elif block.name in present or block.name in own_names:
                continue
            elif name := self._present_name(block.name):
                self._editor.rename(block.start, block.name, name)
                self._questions.note(block.name, f"the spec now calls it “{name}”")
                self.former_names[name] = block.name
            elif operation == "MODIFIED":
                self._gone(block)

    def _present_name(self, name: str) -> str | None:
        """Follows the renames made by archived changes, and those made by hand in git."""
        for archived in reversed(self._past.archived):
            if name not in self._spec.by_name and name in archived.mentions:
                name = next((each.new for each in archived.delta.renamed if each.old == name), name)
        committed = [self._log.content(each) for each in reversed(self._log.revisions(self._spec_file))]
        for older, newer in pairwise([*filter(None, committed), None]):
            names = newer.by_name if newer else self._spec.by_name
            if older and name not in names and (was := text_in(older, [name])):
                texts = {
                    each: text_in(newer, [each]) or "" if newer else own_text(self._spec.by_name[each])
                    for each in names
                    if each and each not in older.by_name
                }
                name = self._successor(name, was, texts) or name
        twins = (each for each in self._spec.by_name if folded(each) == folded(name))
        return name if name in self._spec.by_name else next(twins, None)

    def _successor(self, name: str, was: str, added: dict[str, str]) -> str | None:
        """Which of the requirements that a commit added is the one that it removed. Only the same text is proof."""
        if len(same := [each for each, text in added.items() if words(text) == words(was)]) == 1:
            return same[0]
        best = max(added, key=lambda each: likeness(was, added[each]), default=None)
        if best is None or likeness(was, added[best]) < _ALIKE:
            return None
        question = f"The spec no longer has it, and has gained “{best}”, which is much like it"
        choices = Choice("spec", "it was renamed", best), Choice("change", "it was not", name)
        return best if self._questions.ask(name, question, was, *choices) == best else None

    def _renamed_twice(self, rename: Rename) -> None:
        if not (name := self._present_name(rename.old)):
            return
        question = f"The change renames it to “{rename.new}”, and the spec now calls it “{name}”"
        chosen = rename.new
        if folded(name) != folded(rename.old):
            chosen = self._questions.ask(
                rename.old, question, None, Choice("change", OURS, rename.new), Choice("spec", THEIRS, name)
            )
        chosen = " ".join(chosen.split()) or name
        self._editor.retarget(rename, name, chosen)
        for block in self._delta.modified:
            if block.name == rename.new:
                self._editor.rename(block.start, block.name, chosen)
        self.former_names[chosen] = rename.old

    def _added_twice(self, block: Requirement, existing: Requirement) -> None:
        ours, theirs = own_text(block), own_text(existing)
        if block.raw == existing.raw:
            return
        known = [theirs, *(each.text for each in self._past.versions([block.name], theirs))]
        if any(words(text) == words(ours) for text in known):
            self._questions.note(block.name, "the spec has it already, so the delta takes the spec's text")
            text = theirs
        else:
            question = "The change adds it, and the spec already has it with other text"
            text = self._questions.ask(
                block.name, question, None, Choice("change", OURS, ours), Choice("spec", THEIRS, theirs)
            )
        if text == theirs and trimmed(existing).raw == existing.raw:
            self._editor.replace(block.start, parts(block).note_end, existing.raw)
            return
        self._editor.replace(block.start, own_end(block), "")
        if text:
            self._editor.add("MODIFIED", text + self._note_after(block))
            self.overruled.add(block.name)

    def _gone(self, block: Requirement) -> None:
        if other := overlaps_of(self._change.library, self._spec_id).provider(block.name, self._change.name):
            self._questions.note(block.name, f"is left as it is, because the open change {other} adds it")
        elif (earlier := self._past.versions([block.name], "")) or self._past.was_removed(block.name):
            question = "The change edits it, and the spec no longer has it"
            text = self._questions.ask(
                block.name,
                question,
                earlier[0].text if earlier else None,
                Choice("spec", "drop the edit", ""),
                Choice("change", "add it again", own_text(block)),
            )
            self._editor.replace(block.start, own_end(block), "")
            if text:
                self._editor.add("ADDED", text + self._note_after(block))
        else:
            self._questions.note(block.name, "is left as it is, because no record shows it in the spec")

    def _note_after(self, block: Requirement) -> str:
        return "".join(f"\n{line}" for line in self._delta.lines[slice(*parts(block))])

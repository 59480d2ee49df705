"""Merges a MODIFIED requirement onto the spec's text: its statement, and then scenario by scenario."""

from nexus_tui.core.openspec.history.drift import Base
from nexus_tui.core.openspec.history.undoing import (
    deleted_sentences,
    edit_one_sentence,
    same_part,
    undoes_in_part,
)
from nexus_tui.core.openspec.history.wording import tokens
from nexus_tui.core.openspec.parse.sentences import STATEMENT, Part, PartKey, parts_of, sentences
from nexus_tui.core.openspec.rebase import scenario_names as names
from nexus_tui.core.openspec.rebase.conflicts import OURS, THEIRS, Choice, Questions
from nexus_tui.core.openspec.rebase.text_merge import merge_text

_BRINGS_BACK = "The change has a sentence that the spec has replaced or deleted, in "


class RequirementMerge:
    """`ours` is the delta's block and `theirs` the spec's. With `replaces`, the delta says that scenarios may go."""

    def __init__(
        self, name: str, base: Base, ours: str, theirs: str, questions: Questions, *, replaces: bool = False
    ) -> None:
        self._name, self._questions, self._replaces, self._is_sure = name, questions, replaces, base.is_sure
        self._is_independent = base.is_independent
        self._bases = [dict(parts_of(text)) for text in base.texts]
        self._base = self._bases[0] if self._bases else {}
        self._ours, self._theirs = dict(parts_of(ours)), parts_of(theirs)
        self._deleted = {each for text in base.texts for each in deleted_sentences(text, theirs)}
        if base.is_sure:
            for old, new in names.renames_in([base.texts[0], *base.later, theirs]).items():
                self._follow(old, new)
        for old, new in list(names.respellings(self._ours, self._theirs)):
            self._follow(old, new)

    def text(self) -> str:
        partners = self._partners()
        merged = {key: self._of_the_spec(key, partners.get(key)) for key in self._theirs}
        placed = {partners.get(key, key): key for key in self._theirs}
        order, in_delta = list(self._theirs), list(self._ours)
        for key in (key for key in in_delta if key not in placed):
            merged[key] = self._only_ours(key)
            # A new scenario goes before the one that follows it in the delta, or else at the end.
            following = next(
                (placed[each] for each in in_delta[in_delta.index(key) :] if each in placed), None
            )
            order.insert(order.index(following) if following else len(order), key)
        return "\n\n".join(filter(None, (merged[key] for key in order)))

    def _follow(self, old: PartKey, new: PartKey) -> None:
        if new not in self._theirs or old in self._theirs:
            return
        if old in self._base:
            self._base[new] = self._base.pop(old)
        if old in self._ours and new not in self._ours:
            renamed = self._theirs[new]._replace(body=self._ours[old].body)
            self._ours = dict(
                (new, renamed) if key == old else (key, each) for key, each in self._ours.items()
            )
            self._note(f"the scenario “{old[0]}” is now called “{new[0]}”")

    def _is_gained(self, key: PartKey) -> bool:
        return self._is_sure and key not in self._base

    def _is_removed(self, key: PartKey) -> bool:
        return self._replaces and self._is_sure and same_part(self._base.get(key), self._theirs[key])

    def _is_dropped(self, key: PartKey) -> bool:
        return self._is_sure and same_part(self._base.get(key), self._ours[key])

    def _partners(self) -> dict[PartKey, PartKey]:
        """For a scenario that the delta lacks, one of the delta's own that may stand in its place."""
        lacking = {
            k: each for k, each in self._theirs.items() if k not in self._ours and not self._is_removed(k)
        }
        own = {k: each for k, each in self._ours.items() if k not in self._theirs and not self._is_dropped(k)}
        found = {
            their: our
            for their, our in names.lookalikes(lacking, own).items()
            if not self._is_gained(their) or our in self._base
        }
        for their in filter(self._is_gained, lacking):
            free = (our for our in own if their not in found and our not in found.values())
            if rival := next((our for our in free if names.may_contradict(lacking[their], own[our])), None):
                found[their] = rival
        return found

    def _of_the_spec(self, key: PartKey, partner: PartKey | None) -> str:
        theirs = self._theirs[key]
        if key in self._ours:
            text = self._in_both(key)
            results = (self._base.get(key), self._ours[key], theirs)
            merged = theirs._replace(body=text.partition("\n")[2])
            if key == STATEMENT and not any(same_part(merged, each) for each in results):
                self._questions.show(self._name, merged.body)
            return text
        if partner:
            return self._one_or_both(key, self._ours[partner])
        if self._is_removed(key):
            return ""
        if self._is_gained(key):
            self._note(f"takes in the new scenario “{theirs.name}”")
            return theirs.text
        choices = Choice("spec", "keep it", theirs.text), Choice("change", "remove it", "")
        return self._ask(f"The change leaves out the scenario “{theirs.name}”", self._base.get(key), *choices)

    def _in_both(self, key: PartKey) -> str:
        base, ours, theirs = self._base.get(key), self._ours[key], self._theirs[key]
        where = f"the scenario “{theirs.name}”" if theirs.name else "the statement"
        change, spec = Choice("change", OURS, ours.text), Choice("spec", THEIRS, _under(ours, theirs.body))
        if same_part(ours, theirs):
            return ours.text
        if not self._bases:
            return self._ask(
                f"The change edits {where}, which the spec may have edited too", None, change, spec
            )
        bodies = (each[key].body if key in each else "" for each in self._bases)
        both_edit = self._is_independent and base and edit_one_sentence(base.text, theirs.text, ours.text)
        if not (both_edit or any(undoes_in_part(body, theirs.body, ours.body) for body in bodies)):
            return (
                self._ask(_BRINGS_BACK + where, base, spec, change)
                if self._has_deleted(ours.body)
                else ours.text
            )
        if base is None:
            return self._ask(f"The change and the spec both add {where}", None, change, spec)
        merged = merge_text(base.body, ours.body, theirs.body)
        for_change, for_spec = _under(ours, merged.ours), _under(ours, merged.theirs)
        if not merged.is_clean:
            choices = [change._replace(text=for_change), spec._replace(text=for_spec)]
            if merged.by_word not in (None, merged.ours, merged.theirs):
                choices.append(Choice("both", "merge the words", _under(ours, merged.by_word or "")))
            return self._ask(f"The change and the spec both edit one sentence of {where}", base, *choices)
        keeps_their_edit = not (
            self._has_deleted(merged.ours) or undoes_in_part(base.body, theirs.body, merged.ours)
        )
        if self._is_sure and keeps_their_edit:
            self._note(f"takes in the spec's edit to {where}")
            return for_change
        both = (
            [] if for_change in (change.text, spec.text) else [Choice("both", "keep both edits", for_change)]
        )
        question = f"The change takes back the spec's edit to {where}, perhaps by accident"
        return self._ask(question, base, *both, spec, change)

    def _one_or_both(self, key: PartKey, ours: Part) -> str:
        base, theirs = self._base.get(key), self._theirs[key]
        # If it is a rename, the spec's later edits of the scenario still count.
        renamed = _under(ours, merge_text(base.body, ours.body, theirs.body).ours) if base else ours.text
        change = Choice("change", "replace it", renamed)
        spec = Choice("spec", "keep only the spec's", theirs.text)
        both = Choice("both", "keep both", f"{theirs.text}\n\n{ours.text}")
        choices = (change, both, spec) if names.is_probably_renamed(theirs, ours) else (both, change, spec)
        question = f"The change has the scenario “{ours.name}”, and lacks the spec's “{theirs.name}”"
        return self._ask(question, base, *choices)

    def _only_ours(self, key: PartKey) -> str:
        ours, base = self._ours[key], next((each[key] for each in self._bases if key in each), None)
        drop, keep = Choice("spec", "drop it", ""), Choice("change", "keep it", ours.text)
        if base is None:
            question = f"{_BRINGS_BACK}the scenario “{ours.name}”"
            return self._ask(question, None, keep, drop) if self._has_deleted(ours.body) else ours.text
        if self._is_dropped(key):
            self._note(f"drops the scenario “{ours.name}”, as the spec has")
            return ""
        question = f"The change has the scenario “{ours.name}”, which the spec no longer has"
        return self._ask(question, base, drop, keep)

    def _has_deleted(self, body: str) -> bool:
        return any(tokens(each) in self._deleted for each in sentences(body))

    def _ask(self, question: str, base: Part | None, *choices: Choice) -> str:
        return self._questions.ask(self._name, question, base.text if base else None, *choices)

    def _note(self, what: str) -> None:
        self._questions.note(self._name, what)


def _under(part: Part, body: str) -> str:
    """Another text under the part's heading, with the same gap after that."""
    gap = "\n" if part.body.startswith("\n") else ""
    return part._replace(body=gap + body.lstrip("\n")).text

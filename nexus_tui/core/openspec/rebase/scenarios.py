"""Merges a MODIFIED requirement onto the spec's text: its statement, and then scenario by scenario."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from nexus_tui.core.openspec.history.wording import removes_words, words
from nexus_tui.core.openspec.parse.markdown import Text
from nexus_tui.core.openspec.parse.requirements import Requirement, folded
from nexus_tui.core.openspec.rebase.conflicts import Questions, Side
from nexus_tui.core.openspec.rebase.words import likeness, merge_text

_Key = tuple[str, int]
"""A scenario's name, and how many before it have that name."""
_STATEMENT: _Key = ("", -1)


class _Part(NamedTuple):
    name: str
    heading: str
    body: str

    @property
    def text(self) -> str:
        return f"{self.heading}\n{self.body}".rstrip()


def _split(block: str) -> dict[_Key, _Part]:
    source = Text(block)
    scenarios, seen = Requirement(source, "", 0, len(source.lines)).scenarios, Counter[str]()
    keys = [_STATEMENT]
    for scenario in scenarios:
        keys.append((scenario.name, seen[scenario.name]))
        seen[scenario.name] += 1
    bounds = pairwise([0, *(scenario.at for scenario in scenarios), len(source.lines)])
    return {
        key: _Part(key[0], source.lines[start], "\n".join(source.lines[start + 1 : end]).rstrip())
        for key, (start, end) in zip(keys, bounds, strict=True)
    }


def _same(one: _Part, other: _Part) -> bool:
    return words(one.text) == words(other.text)


class RequirementMerge:
    """`ours` is the delta's block and `theirs` the spec's. Without a `base`, only missing scenarios are put back.

    `doubtful` means that the spec may have been edited unseen, so no word of it may go unless someone agrees.
    """

    def __init__(
        self,
        name: str,
        base: str | None,
        ours: str,
        theirs: str,
        questions: Questions,
        *,
        doubtful: bool = False,
    ) -> None:
        self._name, self._questions, self._doubtful, self._has_base = (
            name,
            questions,
            doubtful,
            base is not None,
        )
        self._base, self._ours, self._theirs = _split(base) if base else {}, _split(ours), _split(theirs)
        self._own = [key for key in self._ours if key not in self._theirs]
        """The delta's scenarios that have not been matched with one of the spec's."""

    def text(self) -> str:
        partners = self._pair_renamed()
        replaced = self._pair_replaced(partners)
        merged = {
            key: self._ask_if_renamed(key, replaced[key])
            if key in replaced
            else self._merged(key, partners.get(key))
            for key in self._theirs
        }
        partners |= replaced
        placed = {partners.get(key, key): key for key in self._theirs}
        order, in_delta = list(self._theirs), list(self._ours)
        for key in self._own:
            merged[key] = self._only_ours(key)
            # A new scenario goes before the one that follows it in the delta, or else at the end.
            following = next(
                (placed[each] for each in in_delta[in_delta.index(key) :] if each in placed), None
            )
            order.insert(order.index(following) if following else len(order), key)
        return "\n\n".join(filter(None, (merged[key] for key in order)))

    def _pair_renamed(self) -> dict[_Key, _Key]:
        """For each of the spec's scenarios that the delta lacks, the delta's scenario that looks like it."""
        lacking = [key for key in self._theirs if key not in self._ours]
        scores = [
            (self._renamed_score(theirs, ours), theirs, ours) for theirs in lacking for ours in self._own
        ]
        partners: dict[_Key, _Key] = {}
        for score, theirs, ours in sorted(scores, reverse=True):
            if score and theirs not in partners and ours in self._own:
                partners[theirs] = ours
                self._own.remove(ours)
        return partners

    def _pair_replaced(self, partners: dict[_Key, _Key]) -> dict[_Key, _Key]:
        """An author who copied all scenarios but one, and wrote one on the same subject, may have replaced it."""
        left_out = [key for key in self._theirs if key in self._base and key not in {*self._ours, *partners}]
        if len(left_out) == 1:
            theirs = self._theirs[left_out[0]]
            for key in (key for key in self._own if key not in self._base):
                ours = self._ours[key]
                name, body = likeness(theirs.name, ours.name), likeness(theirs.body, ours.body)
                if name >= 0.45 or (body >= 0.45 and not self._is_boilerplate(ours, body)):
                    self._own.remove(key)
                    return {left_out[0]: key}
        return {}

    def _renamed_score(self, their_key: _Key, our_key: _Key) -> float:
        """0 unless the two look like one scenario under two names."""
        if their_key in self._base and our_key in self._base:
            return 0
        theirs, ours = self._theirs[their_key], self._ours[our_key]
        if folded(theirs.name) == folded(ours.name):
            return 3
        name, body = (
            likeness(theirs.name, ours.name),
            likeness(theirs.body, self._base.get(our_key, ours).body),
        )
        if not (body >= 0.9 or (body >= 0.7 and name >= 0.4) or (name >= 0.8 and body >= 0.25)):
            return 0
        return 0 if name < 0.8 and self._is_boilerplate(ours, body) else name + body

    def _is_boilerplate(self, ours: _Part, score: float) -> bool:
        """Steps that are just as much like those of another scenario are no sign of a rename."""
        others = (part for key, part in self._ours.items() if key in self._theirs and key != _STATEMENT)
        return any(likeness(part.body, ours.body) >= score for part in others)

    def _merged(self, key: _Key, partner: _Key | None) -> str:
        theirs = self._theirs[key]
        if partner:
            return self._renamed(key, partner)
        if key not in self._ours:
            what = f"takes in the scenario “{theirs.name}”"
            if key in self._base or not self._has_base:
                what = f"puts back the scenario “{theirs.name}”; check that it still holds"
            self._questions.note(self._name, what)
            return theirs.text
        return self._three_way(self._base.get(key), self._ours[key], theirs)

    def _three_way(self, base: _Part | None, ours: _Part, theirs: _Part) -> str:
        """The merged part, under our heading."""
        where = f"the scenario “{theirs.name}”" if theirs.name else "the statement"
        if _same(ours, theirs) or (base and _same(base, theirs)):
            return ours.text
        if not self._has_base:
            if not (self._doubtful and removes_words(theirs.text, ours.text)):
                return ours.text
            question = (
                f"The change takes words out of {where}, and it is not known whether its author saw them"
            )
            return self._ask(question, None, change=ours.text, spec=ours._replace(body=theirs.body).text)
        merged = merge_text(base.body if base else "", ours.body, theirs.body)
        blank = "\n" if ours.body.startswith("\n") else ""
        change, spec = (ours._replace(body=blank + body).text for body in merged)
        if base and merged.is_clean:
            self._questions.note(self._name, f"takes in the spec's edit to {where}")
            return change
        if base:
            return self._ask(
                f"The change and the spec both edit the same words of {where}",
                base.text,
                change=change,
                spec=spec,
            )
        if not removes_words(theirs.text, ours.text):
            return ours.text
        return self._ask(
            f"The change and the spec both add {where}", None, change=ours.text, spec=theirs.text
        )

    def _renamed(self, their_key: _Key, our_key: _Key) -> str:
        theirs, ours = self._theirs[their_key], self._ours[our_key]
        under_their_name = ours._replace(heading=theirs.heading)
        if our_key in self._base or folded(theirs.name) == folded(ours.name):
            self._questions.note(self._name, f"the scenario “{ours.name}” is now called “{theirs.name}”")
            return self._three_way(
                self._base.get(our_key) or self._base.get(their_key), under_their_name, theirs
            )
        if their_key in self._base:
            self._questions.note(self._name, f"“{ours.name}” keeps its name in the spec, “{theirs.name}”")
            return _with_new_name(self._three_way(self._base[their_key], under_their_name, theirs), ours.name)
        return self._ask_if_renamed(their_key, our_key)

    def _ask_if_renamed(self, their_key: _Key, our_key: _Key) -> str:
        theirs, ours = self._theirs[their_key], self._ours[our_key]
        return self._ask(
            f"The change's scenario “{ours.name}” may be the spec's “{theirs.name}”, renamed",
            None,
            change=_with_new_name(ours._replace(heading=theirs.heading).text, ours.name),
            spec=theirs.text,
            both=f"{theirs.text}\n\n{ours.text}",
        )

    def _only_ours(self, key: _Key) -> str:
        ours, base = self._ours[key], self._base.get(key)
        if base is None:
            return ours.text
        if _same(base, ours):
            self._questions.note(self._name, f"drops the scenario “{ours.name}”, as the spec has")
            return ""
        question = f"The change edits the scenario “{ours.name}”, which the spec no longer has"
        return self._ask(question, base.text, change=ours.text, spec="")

    def _ask(self, question: str, base: str | None, *, change: str, spec: str, both: str = "") -> str:
        sides: dict[Side, str] = {"change": change, "spec": spec}
        return self._questions.ask(self._name, question, base, {**sides, "both": both} if both else sides)


def _with_new_name(scenario: str, name: str) -> str:
    """A delta must keep every scenario's name, so the new name is recorded for whoever edits the spec next."""
    heading, _, body = scenario.partition("\n")
    return f"{heading}\n<!-- To be renamed: {name.replace('-->', '->')} -->\n{body}"

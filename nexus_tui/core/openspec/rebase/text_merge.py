"""Merges two edits of a statement or a scenario. Each sentence or step is taken whole from one side."""

import re
from collections.abc import Callable
from typing import NamedTuple

from nexus_tui.core.openspec.history.wording import is_reordered, likeness, tokens, trace
from nexus_tui.core.openspec.parse.sentences import sentences, sure_sentences
from nexus_tui.core.openspec.rebase.words import merge_words

_LEADING = re.compile(r"\A(?:\n++| (?=\S))")
_SAME_RULE = 0.6

_Cut = Callable[[str], tuple[str, ...]]
_Id = int | tuple[str, int]
"""A sentence's place in the base, or else the side that added it and its place there."""


class Merged(NamedTuple):
    """The merged text twice, with each conflict settled for one side. Without conflicts the two are the same."""

    ours: str
    theirs: str
    by_word: str | None = None
    """With each conflict merged word by word, if that can be done."""

    @property
    def is_clean(self) -> bool:
        return self.ours == self.theirs


def merge_text(base: str, ours: str, theirs: str) -> Merged:
    """Where it is not sure that a sentence ends, the edits must merge whether it does or not."""
    merged = _merge(sure_sentences, base, ours, theirs)
    return _merge(sentences, base, ours, theirs) if merged.is_clean else merged


def _merge(cut: _Cut, base: str, ours: str, theirs: str) -> Merged:
    old = cut(base)
    mine, other = _side("ours", old, cut(ours)), _side("theirs", old, cut(theirs))
    unmerged = Merged(ours.strip("\n"), theirs.strip("\n"))
    mine = _with_their_ids(mine, other)
    order = _order(mine, other)
    deleted_by_both = any(at not in mine and at not in other for at in range(len(old)))
    # Each side may have moved that sentence, and rewritten it beyond recognition.
    both_add = all(_added(one) - two.keys() for one, two in ((mine, other), (other, mine)))
    if order is None or (deleted_by_both and both_add):
        return unmerged
    rows = [
        _merged(old[at] if isinstance(at, int) else "", mine.get(at, ""), other.get(at, "")) for at in order
    ]
    for_us, for_them = _joined(cut, [row.ours for row in rows]), _joined(cut, [row.theirs for row in rows])
    if for_us is None or for_them is None:
        return unmerged
    by_word = [row.by_word for row in rows if row.by_word is not None]
    is_offered = for_us != for_them and len(by_word) == len(rows)
    return Merged(for_us, for_them, _joined(cut, by_word) if is_offered else None)


def _side(name: str, base: tuple[str, ...], text: tuple[str, ...]) -> dict[_Id, str]:
    own = list(text)
    # The first sentence may come to stand after another in the same line.
    own[:1] = (f" {each.lstrip()}" if each.lstrip()[0].isalpha() else each for each in own[:1])
    origins = {to: at for at, to in trace(base, own).items()}
    return {origins.get(at, (name, at)): sentence for at, sentence in enumerate(own)}


def _added(side: dict[_Id, str]) -> set[tuple[str, int]]:
    return {at for at in side if isinstance(at, tuple)}


def _with_their_ids(ours: dict[_Id, str], theirs: dict[_Id, str]) -> dict[_Id, str]:
    """Two new sentences that share most of their words are two versions of one rule, which may contradict."""
    pairs = [
        (tokens(ours[mine]) == tokens(theirs[other]), likeness(ours[mine], theirs[other]), mine, other)
        for mine in _added(ours)
        for other in _added(theirs)
    ]
    ids: dict[_Id, _Id] = {}
    for is_same, score, mine, other in sorted(pairs, reverse=True):
        if (is_same or score >= _SAME_RULE) and mine not in ids and other not in ids.values():
            ids[mine] = other
    return {ids.get(at, at): sentence for at, sentence in ours.items()}


def _order(ours: dict[_Id, str], theirs: dict[_Id, str]) -> list[_Id] | None:
    """None if both sides have moved sentences, and not alike."""
    we_moved, they_moved = (
        is_reordered({at: place for place, at in enumerate(side) if isinstance(at, int)})
        for side in (ours, theirs)
    )
    if we_moved and they_moved and [at for at in ours if at in theirs] != [at for at in theirs if at in ours]:
        return None
    leading, following = (ours, theirs) if we_moved else (theirs, ours)
    order, place = list(leading), 0
    for at in following:
        if at not in leading:
            # What the leading side added in the same place comes first.
            while place < len(order) and order[place] not in following:
                place += 1
            order.insert(place, at)
        place = order.index(at) + 1
    return order


def _merged(base: str, ours: str, theirs: str) -> Merged:
    """One sentence. It is empty on a side that does not have it."""
    if tokens(theirs) in (tokens(base), tokens(ours)):
        return Merged(ours, ours, ours)
    if tokens(ours) == tokens(base):
        return Merged(theirs, theirs, theirs)
    return Merged(ours, theirs, merge_words(base, ours, theirs) if base and ours and theirs else None)


def _joined(cut: _Cut, pieces: list[str]) -> str | None:
    """None if the text would be read as other sentences than these, as when a list comes to follow a colon."""
    pieces, text, previous = list(filter(None, pieces)), "", ""
    for piece in pieces:
        runs_on = previous and len(cut(previous + piece)) < 2
        text += f"\n\n{_LEADING.sub('', piece)}" if runs_on else piece
        previous = piece
    # Indentation is kept, but not the one space that stood between two sentences.
    text = _LEADING.sub("", text)
    return text if list(map(tokens, cut(text))) == list(map(tokens, pieces)) else None

"""Merges two edits of one text: by sentence first, and by word where both touch the same sentence."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from nexus_tui.core.openspec.parse.requirements import composed

_CJK = "\u2e80-\u9fff"
_LETTERS = rf"[^\W{_CJK}]++"
# "1.5", "read-only" and "a.b" are one word each, so that edits to their halves are never combined.
_WORD = re.compile(rf"\s*+(?:[{_CJK}]|{_LETTERS}(?:[-.,:/']{_LETTERS})*+|\S)")
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])(?=\s)|(?<=\d[.!?])(?=\n| [A-Z])|(?<=[。！？])")
_NEW_LINE = re.compile(r"(?<=\S)(?=[ \t]*+\n(?:\s*\n|[ \t]*+(?:[-*+|>#`]|\d++[.)]\s)))")
_LEADING = re.compile(r"\A(?:\n++| (?=\S))")
_JOINED = re.compile(_LETTERS)
_ALIKE = 0.75
_MOST_COMPARISONS = 4_000_000


class Merged(NamedTuple):
    """The merged text twice, with each conflict settled for one side. Without conflicts the two are the same."""

    ours: str
    theirs: str

    @property
    def is_clean(self) -> bool:
        return self.ours == self.theirs


class _Hunk(NamedTuple):
    start: int
    end: int
    """The tokens of the base from `start` up to `end` are replaced."""
    tokens: list[str]
    is_ours: bool


def merge_text(base: str, ours: str, theirs: str) -> Merged:
    # Every token carries the white space before it, so the first needs some too.
    old, mine, other = (_sentences("\n" + text.strip("\n").rstrip()) for text in (base, ours, theirs))
    merged = _merge(old, mine, other, _merge_words)
    # Indentation is kept, but not the one space that stood between two sentences.
    return Merged(*(_LEADING.sub("", text) for text in merged))


def plain_words(text: str) -> list[str]:
    """The words without signs, case or spacing."""
    return [word for token in _WORD.findall(composed(text).lower()) if (word := token.strip())[0].isalnum()]


def likeness(one: str, other: str) -> float:
    """From 0 for texts with no word in common to 1 for the same words in the same order."""
    return SequenceMatcher(None, plain_words(one)[:1000], plain_words(other)[:1000], autojunk=False).ratio()


def _sentences(text: str) -> list[str]:
    """Sentences and list items, each with the white space before it."""
    return [each for line in _NEW_LINE.split(text) for each in _SENTENCE_END.split(line) if each.strip()]


def _key(token: str) -> str:
    return " ".join(composed(token).split())


def _spacing(token: str) -> str:
    return token[: len(token) - len(token.lstrip())]


def _keys(tokens: Sequence[str]) -> list[str]:
    return list(map(_key, tokens))


def _merge(
    base: list[str], ours: list[str], theirs: list[str], on_overlap: Callable[[str, str, str], Merged]
) -> Merged:
    kept = list(base)
    hunks = [*_hunks(base, theirs, kept, False), *_hunks(base, ours, kept, True)]
    for start, end, tokens, _ in hunks:
        # A sentence that one side edited still gets the spacing that the other side gave it.
        if start < end and tokens and _spacing(tokens[0]) == _spacing(base[start]):
            tokens[0] = _spacing(kept[start]) + tokens[0].lstrip()
    pieces: list[Merged] = []
    at = 0
    for group in _overlapping(hunks, touching=on_overlap is _settle):
        start, end = group[0].start, max(hunk.end for hunk in group)
        pieces += (Merged(token, token) for token in kept[at:start])
        mine, other = (
            _applied(kept, start, end, [h for h in group if h.is_ours == side]) for side in (True, False)
        )
        if all(hunk.is_ours for hunk in group) or _key(mine) == _key(other):
            pieces.append(Merged(mine, mine))
        elif not any(hunk.is_ours for hunk in group):
            pieces.append(Merged(other, other))
        else:
            pieces.append(on_overlap("".join(kept[start:end]), mine, other))
        at = end
    pieces += (Merged(token, token) for token in kept[at:])
    return Merged(_joined([each.ours for each in pieces]), _joined([each.theirs for each in pieces]))


def _hunks(base: list[str], side: list[str], kept: list[str], is_ours: bool) -> Iterator[_Hunk]:
    """One side's edits. Where it only changed the spacing of a token, that goes into `kept`."""
    matcher = SequenceMatcher(
        None, _keys(base), _keys(side), autojunk=len(base) * len(side) > _MOST_COMPARISONS
    )
    for kind, start, end, side_start, side_end in matcher.get_opcodes():
        if kind != "equal":
            yield _Hunk(start, end, side[side_start:side_end], is_ours)
            continue
        for at, token in zip(range(start, end), side[side_start:side_end], strict=True):
            if token != base[at]:
                kept[at] = token


def _overlapping(hunks: list[_Hunk], *, touching: bool) -> Iterator[list[_Hunk]]:
    """Groups the edits that cannot be applied apart. With `touching`, that includes edits of neighbouring words."""
    group: list[_Hunk] = []
    for hunk in sorted(hunks, key=lambda each: each[:2]):
        last = max(group, key=lambda each: each.end, default=None)
        if last and not (hunk.start < last.end or hunk[:2] == last[:2] or (touching and _touch(last, hunk))):
            yield group
            group = []
        group.append(hunk)
    yield from [group] if group else []


def _touch(first: _Hunk, second: _Hunk) -> bool:
    """One side's "30" to "15" and the other's "minutes" to "hours" do not add up. Inserting a word is harmless."""
    inserts = first.start == first.end or second.start == second.end
    return first.end == second.start and not (inserts and first.tokens and second.tokens)


def _applied(base: list[str], start: int, end: int, hunks: list[_Hunk]) -> str:
    tokens = []
    for hunk in hunks:
        tokens += [*base[start : hunk.start], *hunk.tokens]
        start = hunk.end
    return _joined([*tokens, *base[start:end]])


def _joined(tokens: list[str]) -> str:
    """Two words that had a sign between them, and have lost it, get a space instead."""
    text = ""
    for token in tokens:
        text += " " + token if _JOINED.match(token) and _JOINED.match(text[-1:]) else token
    return text


def _merge_words(base: str, ours: str, theirs: str) -> Merged:
    if not base:
        return _settle(base, ours, theirs, sentences=True)
    if not (ours and theirs):
        # One side deleted the sentences that the other edited.
        return Merged(ours, theirs)
    return _merge(_WORD.findall(base), _WORD.findall(ours), _WORD.findall(theirs), _settle)


def _settle(base: str, ours: str, theirs: str, *, sentences: bool = False) -> Merged:
    """Both sides wrote something else in one place. That is a conflict, unless they plainly go together."""
    if not base and (sentences or all(map(_is_sentences, (ours, theirs)))):
        own = [each for each in _sentences(ours) if _key(each) not in _keys(_sentences(theirs))]
        others = [each for each in _sentences(theirs) if _key(each) not in _keys(_sentences(ours))]
        if not any(_are_alike(mine, other) for mine in own for other in others):
            both = _joined([theirs, *own]) if others else ours
            return Merged(both, both)
    elif _has_their_edit(base, ours, theirs):
        return Merged(ours, ours)
    return Merged(ours, theirs)


def _is_sentences(text: str) -> bool:
    """Whether inserted text is whole list items or sentences, and not a part of one."""
    return bool(_NEW_LINE.match(f"x{text}", 1)) or (text.rstrip()[-1] in ".!?" and text.lstrip()[0].isupper())


def _are_alike(one: str, other: str) -> bool:
    """Two sentences that share most of their words are two versions of one rule, which may contradict."""
    first, second = set(plain_words(one)), set(plain_words(other))
    return len(first & second) >= _ALIKE * min(len(first), len(second))


def _has_their_edit(base: str, ours: str, theirs: str) -> bool:
    """Ours has their very words and more, and none of the words that they took out."""
    mine, other, old = (_keys(_WORD.findall(text)) for text in (ours, theirs, base))
    has_all = any(mine[at : at + len(other)] == other for at in range(len(mine)))
    return bool(other) and has_all and not (set(old) - set(other)) & set(mine)

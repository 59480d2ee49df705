"""Compares versions of a requirement by their words, without regard to wrapping or to its name."""

import re
import sys
import zlib
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import repeat

from nexus_tui.core.openspec.parse.requirements import composed

_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\S")
"""Chinese and Japanese put no spaces between words, so each of their characters counts as one."""
_STEP_MARKUP = frozenset(("-", "*", "`", "GIVEN", "WHEN", "THEN", "AND"))
_MOST_COMPARISONS = 250_000
_COST_OF_DELETING = 0.25
_SAME_SENTENCE = 0.5

Tokens = tuple[str, ...]


@lru_cache(maxsize=2048)
def tokens(text: str) -> Tokens:
    """The words and signs. Two texts with the same tokens differ only in spacing."""
    return _split(text)


@lru_cache(maxsize=64)
def words(block: str) -> Tokens:
    """The tokens under the block's heading."""
    return _split(block.partition("\n")[2])


def _split(text: str) -> Tokens:
    # The caches hold the same few words thousands of times.
    return tuple(map(sys.intern, _WORD.findall(composed(text))))


def fingerprint(block: str) -> str:
    return f"{zlib.crc32(' '.join(words(block)).encode(errors='replace')):08x}"


@lru_cache(maxsize=512)
def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(each.lower() for each in tokens(text) if each.isalnum() and each not in _STEP_MARKUP)


def likeness(one: str, other: str) -> float:
    """From 0 for texts with no word in common to 1 for texts of the same words."""
    first, second = _vocabulary(one), _vocabulary(other)
    return 2 * len(first & second) / (len(first) + len(second) or 1)


@lru_cache(maxsize=8)
def _phrases(block: str) -> frozenset[Tokens]:
    """Each word and each run of three, with the heading of its scenario, since scenarios resemble each other."""
    phrases: set[Tokens] = set()
    for number, part in enumerate(block.split("\n#### ")):
        heading = " ".join(part.partition("\n")[0].split()) if number else ""
        run = (
            "",
            "",
            *(word for word in tokens(part.partition("\n")[2]) if word not in _STEP_MARKUP),
            "",
            "",
        )
        phrases.update(zip(repeat(heading), run, run[1:], run[2:], strict=False))
        phrases.update(zip(repeat(heading), run))
    return frozenset(phrases)


def distance(source: str, copy: str) -> float:
    """How much work would turn `source` into `copy`. Deleting is cheap: what was kept says more about the source."""
    had, has = _phrases(source), _phrases(copy)
    kept = len(had & has)
    return len(has) - kept + _COST_OF_DELETING * (len(had) - kept)


def opcodes(old: Sequence[Hashable], new: Sequence[Hashable]) -> Sequence[tuple[str, int, int, int, int]]:
    # In long texts, `autojunk` saves time by not anchoring a match on the commonest words.
    return SequenceMatcher(None, old, new, autojunk=len(old) * len(new) > _MOST_COMPARISONS).get_opcodes()


def trace(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each sentence of `old` that was not deleted, its place in `new`, where it may be moved and edited."""
    steps = opcodes(list(map(tokens, old)), list(map(tokens, new)))
    places: dict[int, int] = {}
    for kind, start, end, new_start, new_end in steps:
        if kind == "equal":
            places.update(zip(range(start, end), range(new_start, new_end), strict=True))
    free = set(range(len(new))) - set(places.values())
    pairs = [
        (tokens(old[at]) != tokens(new[to]), -likeness(old[at], new[to]), at, to)
        for at in range(len(old))
        if at not in places
        for to in free
    ]
    for is_edited, score, at, to in sorted(pairs):
        if at not in places and to in free and (not is_edited or -score >= _SAME_SENTENCE):
            places[at] = to
            free.remove(to)
    # What stands in the place of a deleted sentence is that sentence, rewritten.
    for _, start, end, new_start, new_end in steps:
        deleted = [at for at in range(start, end) if at not in places]
        places.update(zip(deleted, (to for to in range(new_start, new_end) if to in free), strict=False))
    return places


def is_reordered(places: dict[int, int]) -> bool:
    return [places[at] for at in sorted(places)] != sorted(places.values())

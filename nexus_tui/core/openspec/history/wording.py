"""Compares versions of a requirement word by word, without regard to wrapping or to its name."""

import re
import zlib
from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

from nexus_tui.core.openspec.parse.requirements import composed

_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\S")
"""Chinese and Japanese put no spaces between words, so each of their characters counts as one."""
_STEP_MARKUP = frozenset(("-", "*", "`", "GIVEN", "WHEN", "THEN", "AND"))
_MOST_COMPARISONS = 250_000
_MOSTLY = 0.8
_COST_OF_DELETING = 0.25


class _Hunk(NamedTuple):
    old_at: int
    new_at: int
    gone: list[str]
    come: list[str]


@lru_cache(maxsize=64)
def words(block: str) -> tuple[str, ...]:
    """The words and signs under the block's heading."""
    return tuple(_WORD.findall(composed(block.partition("\n")[2])))


def fingerprint(block: str) -> str:
    return f"{zlib.crc32(' '.join(words(block)).encode(errors='replace')):08x}"


@lru_cache(maxsize=8)
def _phrases(block: str) -> frozenset[tuple[str, ...]]:
    """Each word and each run of three, with the heading of its scenario, since scenarios resemble each other."""
    phrases: set[tuple[str, ...]] = set()
    for number, part in enumerate(block.split("\n#### ")):
        heading = " ".join(part.partition("\n")[0].split()) if number else ""
        run = ("", "", *(word for word in words(part) if word not in _STEP_MARKUP), "", "")
        phrases.update(zip(repeat(heading), run, run[1:], run[2:], strict=False))
        phrases.update((heading, word) for word in run)
    return frozenset(phrases)


def distance(source: str, copy: str) -> float:
    """How much work would turn `source` into `copy`. Deleting is cheap: what was kept says more about the source."""
    had, has = _phrases(source), _phrases(copy)
    return len(has - had) + _COST_OF_DELETING * len(had - has)


def has_edits(base: str, theirs: str, ours: str) -> bool:
    """Whether `ours` has most of what `theirs` added to `base`, so that its author must have seen that."""
    added = _phrases(theirs) - _phrases(base)
    return bool(added) and len(added & _phrases(ours)) >= _MOSTLY * len(added)


def _hunks(old: str, new: str) -> list[_Hunk]:
    """Lines are matched first, and words only within lines that differ. Real requirements have thousands of words."""
    old_lines, new_lines = (
        [found for line in composed(block).split("\n")[1:] if (found := tuple(_WORD.findall(line)))]
        for block in (old, new)
    )
    hunks: list[_Hunk] = []
    old_at = new_at = 0
    for kind, start, end, new_start, new_end in _opcodes(old_lines, new_lines):
        had, has = (list(chain(*lines)) for lines in (old_lines[start:end], new_lines[new_start:new_end]))
        hunks += (
            _Hunk(old_at + first, new_at + new_first, had[first:last], has[new_first:new_last])
            for edit, first, last, new_first, new_last in (() if kind == "equal" else _opcodes(had, has))
            if edit != "equal"
        )
        old_at, new_at = old_at + len(had), new_at + len(has)
    return hunks


def _opcodes(old: Sequence[Hashable], new: Sequence[Hashable]) -> Sequence[tuple[str, int, int, int, int]]:
    # In long texts, `autojunk` saves time by not anchoring a match on the commonest words.
    return SequenceMatcher(None, old, new, autojunk=len(old) * len(new) > _MOST_COMPARISONS).get_opcodes()


def removes_words(old: str, new: str) -> bool:
    return any(hunk.gone for hunk in _hunks(old, new))


def undoes(base: str, theirs: str, ours: str, *, informed: bool = False) -> bool:
    """True if some edit that led from `base` to `theirs` is missing in `ours`.

    An `informed` author has seen `theirs` and may reword it; only a return to `base` counts then.
    """
    our_hunks = _hunks(theirs, ours)
    deleted = {at for hunk in our_hunks for at in range(hunk.old_at, hunk.old_at + len(hunk.gone))}
    for _, start, gone, come in _hunks(base, theirs):
        end = start + len(come)
        lost = sum(at in deleted for at in range(start, end))
        # Repeated words let a diff place one edit anywhere within its own length.
        slack = len(gone) + 1
        nearby = (h for h in our_hunks if h.old_at - slack <= end and start <= h.old_at + len(h.gone) + slack)
        removed = Counter(token for token in gone if token.isalnum())
        back = (removed & Counter(token for hunk in nearby for token in hunk.come)).total()
        returned = (
            back >= _MOSTLY * removed.total() if removed else bool(come) and lost >= _MOSTLY * len(come)
        )
        if returned or (lost and not informed):
            return True
    return False

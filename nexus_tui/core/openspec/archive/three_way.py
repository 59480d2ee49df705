"""Compares three versions of a requirement, word by word and by position."""

import re
from collections import Counter
from typing import NamedTuple

from nexus_tui.core.base.diff import diff

_TOKEN = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\S")
_MOSTLY = 0.8


class _Hunk(NamedTuple):
    old_at: int
    new_at: int
    gone: list[str]
    come: list[str]


def _tokens(block: str) -> list[str]:
    """Without the heading, which a rename changes, and without regard to wrapping."""
    return _TOKEN.findall(block.partition("\n")[2])


def _hunks(old: str, new: str) -> list[_Hunk]:
    hunks: list[_Hunk] = []
    old_at = new_at = 0
    changing = False
    for sign, token in diff(_tokens(old), _tokens(new)):
        if sign != " ":
            hunks += [] if changing else [_Hunk(old_at, new_at, [], [])]
            (hunks[-1].gone if sign == "-" else hunks[-1].come).append(token)
        changing = sign != " "
        old_at, new_at = old_at + (sign != "+"), new_at + (sign != "-")
    return hunks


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
        words = Counter(token for token in gone if token.isalnum())
        back = (words & Counter(token for hunk in nearby for token in hunk.come)).total()
        returned = back >= _MOSTLY * words.total() if words else bool(come) and lost >= _MOSTLY * len(come)
        if returned or (lost and not informed):
            return True
    return False

"""Combines two edits of one sentence word by word. Nobody wrote the result, so it is only ever offered."""

import re

from nexus_tui.core.openspec.history.wording import opcodes

_CJK = "\u2e80-\u9fff"
_LETTERS = rf"[^\W{_CJK}]++"
# "1.5", "read-only" and "a.b" are one word each, so that edits to their halves are never combined.
_WORD = re.compile(rf"\s*+(?:[{_CJK}]|{_LETTERS}(?:[-.,:/']{_LETTERS})*+|\S)")


def merge_words(base: str, ours: str, theirs: str) -> str | None:
    """None if both sides wrote something else in one place."""
    old = _words(base)
    edits: dict[tuple[int, int], list[str]] = {}
    for side in map(_words, (theirs, ours)):
        for kind, start, end, side_start, side_end in opcodes(_bare(old), _bare(side)):
            new = side[side_start:side_end]
            if kind != "equal" and _bare(edits.setdefault((start, end), new)) != _bare(new):
                return None
    merged, at = [], 0
    for (start, end), new in sorted(edits.items()):
        if start < at:
            return None
        merged += [*old[at:start], *new]
        at = end
    return ours.removesuffix(ours.lstrip()) + "".join([*merged, *old[at:]]).lstrip()


def _words(sentence: str) -> list[str]:
    return _WORD.findall(f" {sentence.lstrip()}")


def _bare(words: list[str]) -> list[str]:
    return [word.strip() for word in words]

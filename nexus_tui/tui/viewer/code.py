"""Colours the lines of a diff: by syntax, and by the words that differ between a removed line and its replacement."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

from nexus_tui.core.base.diffs.diff import diff
from nexus_tui.core.base.diffs.patches import Lines, Side
from nexus_tui.tui.present.lines import Line, Span, dim
from nexus_tui.tui.present.word_diff import WORD

LONGEST_LINE = 20_000
_LONGEST_COLOURED = 1_000
# Lines are coloured a block at a time, reading a little of what comes before so as to notice an open string.
_BLOCK, _LEAD_IN = 32, 32
_LEAST_LIKENESS = 0.5
_LOOK_AROUND = 4
_WORD = re.compile(WORD)
_BACKGROUNDS = {"+": "added", "-": "removed", " ": ""}
_SYNTAX_TONES = (
    ("Token.Comment", "dim"),
    ("Token.Keyword", "code"),
    ("Token.Operator.Word", "code"),
    ("Token.Literal.String", "warn"),
    ("Token.Literal.Number", "accent"),
    ("Token.Name.Function", "accent"),
    ("Token.Name.Class", "accent"),
    ("Token.Name.Decorator", "accent"),
    ("Token.Name.Tag", "accent"),
    ("Token.Generic.Heading", "head"),
    ("Token.Generic.Subheading", "head"),
    ("Token.Generic.Strong", "strong"),
)


class Code:
    """One file's lines as styled text. Only the lines near those that are asked for are ever looked at."""

    def __init__(self, path: str, lines: Lines) -> None:
        self._name, self._lines = path.rpartition("/")[2], lines
        self._tones: dict[int, list[str]] = {}
        """A tone for each character of the lines that have been coloured."""

    def is_coloured(self, at: int) -> bool:
        return at in self._tones

    def colour(self, at: int) -> None:
        """Finds the syntax of the block around a line. It is too slow for a key press, so a worker does it."""
        if not self.is_coloured(at):
            start = at - at % _BLOCK
            block = range(start, min(len(self._lines), start + _BLOCK))
            found = {side: dict(self._lex(start, side)) for side in set(map(self._lines.side, block))}
            self._tones.update({each: found[self._lines.side(each)].get(each, []) for each in block})

    def spans(self, at: int, needle: str = "") -> Line:
        """The line, with every match of `needle` marked."""
        lines, whole = self._lines, self._text(at)
        text, background = whole[:LONGEST_LINE], _BACKGROUNDS[lines.sign(at)]
        tones = self._tones.get(at, [])[: len(text)]
        tones += [""] * (len(text) - len(tones))
        behind = [background] * len(text)
        partner, changed = self._edit(at)
        for start, end in changed:
            behind[start:end] = [f"{background}_word"] * (end - start)
        for found in re.finditer(re.escape(needle), text, re.IGNORECASE) if needle else ():
            tones[found.start() : found.end()] = ["match"] * len(found[0])
        spans, start = [], 0
        for pair, alike in groupby(zip(tones, behind, strict=True)):
            end = start + len(list(alike))
            spans.append(Span(text[start:end], " ".join(pair).strip()))
            start = end
        if partner is not None and lines.ends_in_return(at) and not lines.ends_in_return(partner):
            spans.append(Span("^M", f"dim {background}_word"))
        if len(whole) > LONGEST_LINE:
            spans.append(dim(f" … and {len(whole) - LONGEST_LINE:,} more characters"))
        if at in lines.unended and background:
            spans.append(Span(" (no final newline)", f"dim em {background}"))
        return tuple(spans)

    def _text(self, at: int) -> str:
        # A terminal would take these for line breaks or show nothing, and either would hide code.
        return re.sub("[\r\u2028\u2029\ufeff\u200b]", "\ufffd", self._lines.text(at)).expandtabs(4)

    def _lex(self, start: int, side: Side) -> Iterator[tuple[int, list[str]]]:
        if (lexer := _lexer(self._name)) is None:
            return
        lines = self._lines
        near = range(self._safe_start(start), min(len(lines), start + _BLOCK + _LEAD_IN // 2))
        texts = {at: self._text(at) for at in near if lines.is_on(at, side)}
        texts = {at: text for at, text in texts.items() if len(text) <= _LONGEST_COLOURED}
        tones: list[str] = []
        for kind, value in lexer.get_tokens("\n".join(texts.values())):
            tones += [_tone(kind)] * len(value)
        offset = 0
        for at, text in texts.items():
            yield at, tones[offset : offset + len(text)]
            offset += len(text) + 1

    def _safe_start(self, start: int) -> int:
        """A line after a blank one, and indented least, is rarely inside a string or a comment."""
        if start <= _LEAD_IN:
            return 0
        text = self._lines.text
        fresh = (at for at in range(start - _LEAD_IN, start + 1) if text(at).strip() and not text(at - 1))
        return min(fresh, key=lambda at: (indent_of(text(at)), -at), default=start)

    def _edit(self, at: int) -> tuple[int | None, list[tuple[int, int]]]:
        """The line that this one replaces or is replaced by, and the parts of this one that differ from it."""
        sign = self._lines.sign(at)
        partner = self._likest(at) if sign != " " else None
        if partner is None or self._likest(partner) != at:
            return None, []
        old, new = sorted((at, partner))
        return partner, _compare(self._text(old), self._text(new))[sign]

    def _likest(self, at: int) -> int | None:
        """Of the lines at about the same place on the other side of this change."""
        signs, removed = self._lines.signs, self._lines.sign(at) == "-"
        first = signs.rfind(b" ", 0, at) + 1
        end = len(signs) if (end := signs.find(b" ", at)) < 0 else end
        middle = first + signs.count(b"-", first, end)
        others = range(middle, end) if removed else range(first, middle)
        place = at - (first if removed else middle)
        text, best, found = self._text(at), _LEAST_LIKENESS, None
        around = sorted(range(-_LOOK_AROUND, _LOOK_AROUND + 1), key=abs)
        for other in (others[place + step] for step in around if 0 <= place + step < len(others)):
            if (likeness := _likeness(text, self._text(other))) > best:
                best, found = likeness, other
        return found


def indent_of(text: str) -> int:
    return len(text) - len(text.lstrip())


def _likeness(one: str, other: str) -> float:
    """How much of their words two lines share. It is cheap, as it is asked of many pairs."""
    if max(len(one), len(other)) > _LONGEST_COLOURED:
        return 0.0
    if one == other:
        return 2.0
    mine, theirs = _words(one), _words(other)
    return 2 * sum(map(len, mine & theirs)) / max(1, sum(map(len, mine)) + sum(map(len, theirs)))


@lru_cache(maxsize=512)
def _words(text: str) -> frozenset[str]:
    return frozenset(word for word in _WORD.findall(text) if not word.isspace())


@lru_cache(maxsize=128)
def _compare(old: str, new: str) -> dict[str, list[tuple[int, int]]]:
    """Where the removed words are in `old`, under `-`, and the added ones in `new`, under `+`."""
    ranges: dict[str, list[tuple[int, int]]] = {"-": [], "+": []}
    reached, texts = {"-": 0, "+": 0}, {"-": old, "+": new}
    for sign, word in diff(_WORD.findall(old), _WORD.findall(new)):
        for side in "-+" if sign == " " else sign:
            start, reached[side] = reached[side], reached[side] + len(word)
            if sign != " ":
                # A lone space between two changed words is part of the change.
                if ranges[side] and not texts[side][ranges[side][-1][1] : start].strip():
                    start = ranges[side].pop()[0]
                ranges[side].append((start, reached[side]))
    return ranges


@lru_cache(maxsize=256)
def _tone(kind: object) -> str:
    return next((tone for start, tone in _SYNTAX_TONES if str(kind).startswith(start)), "")


def _lexer(name: str) -> Any:
    # Finding a lexer tries hundreds of patterns, so files with one ending share the answer.
    stem, dot, ending = name.rpartition(".")
    return _lexer_named(f"file.{ending}" if stem and dot else name)


@lru_cache(maxsize=64)
def _lexer_named(name: str) -> Any:
    from pygments.lexers import get_lexer_for_filename
    from pygments.util import ClassNotFound

    try:
        return get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return None

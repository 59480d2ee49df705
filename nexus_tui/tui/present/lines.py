"""Styled text, measured in terminal cells. File text is cleaned here and is never read as markup."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from nexus_tui.core.base.text import clean, one_line


class Span(NamedTuple):
    text: str
    tone: str = ""
    """Names from the theme's tones, separated by spaces."""
    command: str = ""
    """What a click on it does."""


Line = tuple[Span, ...]


class Para(NamedTuple):
    """Text to be wrapped behind `lead`."""

    spans: Line = ()
    lead: Line = ()
    hang: Line | None = None
    """Starts the following lines; by default, blanks as wide as `lead`."""
    source: int = 0
    """Its line in the document that it comes from."""


_WORD = re.compile(r"\n| +|[^ \n]{1,2000}")


def line(*parts: str | Span) -> Line:
    return tuple(Span(part) if isinstance(part, str) else part for part in parts)


def dim(text: str) -> Span:
    return Span(text, "dim")


def brief(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def middle_cut(name: str, most: int) -> str:
    """For names that differ at either end."""
    return name if len(name) <= most else f"{name[: most // 3]}…{name[most // 3 + 1 - most :]}"


def plain(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


def width_of(spans: Iterable[Span]) -> int:
    return sum(cell_len(span.text) for span in spans)


def crop(spans: Line, width: int) -> Line:
    """One clean line of at most `width` cells, ending in an ellipsis if it was cut."""
    spans = _cleaned(spans, width)
    return spans if width_of(spans) <= width else _cut(spans, width)


def spread(left: Line, right: Line, width: int) -> Line:
    """Exactly `width` cells, with `right` at the edge. If both do not fit, `left` is cut, to two fifths at most."""
    left = _cleaned(left, width)
    used = width_of(left)
    right = crop(right, max(width * 3 // 5, width - used - 1))
    taken = width_of(right)
    if used > (room := width - taken - 1 if taken else width):
        used = width_of(left := _cut(left, room))
    return (*left, Span(" " * (width - taken - used), "rule"), *right)


def _cleaned(spans: Line, width: int) -> Line:
    # The slice keeps a megabyte title from being measured; one cell can be several characters.
    return tuple(Span(one_line(text[: width * 8 + 8]), tone, command) for text, tone, command in spans)


def _cut(spans: Line, width: int) -> Line:
    kept, room = [], width - 1
    for span in spans:
        if (size := cell_len(span.text)) > room:
            if room >= 0:
                # Finding where characters end is slow, so it is done on as little text as will fill the room.
                enough = span.text[: room + 8]
                text = set_cell_size(enough if cell_len(enough) > room + 4 else span.text, room)
                kept.append(Span(text.rstrip() + "…", span.tone, span.command))
            break
        kept.append(span)
        room -= size
    return tuple(kept)


def rule(title: Line, badge: Line, width: int, stroke: str = "─") -> Line:
    """`─ title ──── badge ─`"""
    edge, gap = Span(stroke, "rule"), Span(" ")
    right = (gap, *crop(badge, width // 2), gap, edge) if plain(badge) else ()
    left = (edge, gap, *crop(title, width - width_of(right) - 4), gap) if plain(title) else ()
    return crop((*left, Span(stroke * (width - width_of(left) - width_of(right)), "rule"), *right), width)


def wrap(para: Para, width: int) -> Iterator[Line]:
    """The paragraph's lines, made as they are asked for. Nothing is cut off."""
    lead = crop(para.lead, width // 2)
    hang = (Span(" " * width_of(lead)),) if para.hang is None else crop(para.hang, width // 2)
    room = max(2, width - max(width_of(lead), width_of(hang)))
    current: list[Span] = []
    used, wrapped = 0, False
    for span in para.spans:
        for found in _WORD.finditer(clean(span.text).expandtabs(4)):
            word = found[0]
            size = cell_len(word)
            pieces = [word]
            if word[0] != " " and size > room:
                # Chinese or Japanese text is one long word. It starts on this line rather than on a new one.
                head = chop_cells(word, room - used)[0] if room - used > 1 else ""
                pieces = [piece for piece in (head, *chop_cells(word[len(head) :], room)) if piece]
            for piece in pieces:
                size = cell_len(piece)
                if piece == "\n" or (used + size > room and piece[0] != " "):
                    yield (*lead, *current)
                    lead, current, used, wrapped = hang, [], 0, piece != "\n"
                if piece == "\n" or (piece[0] == " " and wrapped and not current):
                    continue
                if piece[0] == " ":
                    piece = piece[: room - used]
                    size = len(piece)
                if current and current[-1].tone == span.tone:
                    piece = current.pop().text + piece
                current.append(Span(piece, span.tone))
                used += size
    yield (*lead, *current)

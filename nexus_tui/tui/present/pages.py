"""What the preview and the reader show of one thing, and its lines at a given width."""

import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from nexus_tui.core.base.text import searchable
from nexus_tui.core.base.values import immutable
from nexus_tui.tui.present.lines import Line, Para, Span, dim, line, plain, wrap

_LABEL_WIDTH = 11


@immutable
class Page:
    title: str
    badge: Line = ()
    paras: tuple[Para, ...] = ()
    document: Path | None = None
    """A file to show below the paragraphs."""
    modified: float | None = None
    start_line: int = 0
    markdown: str = ""
    """Shown like a document, for text that has no file."""
    follow: bool = False
    """It grows at the end, which is the part to show."""

    @property
    def is_long(self) -> bool:
        """It must be laid out in a worker."""
        return bool(self.document or self.markdown)


def text(*parts: str | Span) -> Para:
    return Para(line(*parts))


def field(label: str, *value: str | Span | None) -> list[Para]:
    """A label with a short value beside it, or nothing if the value is empty."""
    spans = line(*filter(None, value))
    return [Para(spans, (dim(label.ljust(_LABEL_WIDTH)),))] if plain(spans) else []


def section(title: str, body: str | Iterable[Para] | None) -> list[Para]:
    """A heading over longer text, or nothing if there is none."""
    paras = ([text(body.strip("\n"))] if body.strip() else []) if isinstance(body, str) else list(body or ())
    return [Para(), text(Span(title.upper(), "head")), *paras] if paras else []


def bullets(items: Iterable[str]) -> list[Para]:
    return [Para(line(item), (dim("• "),)) for item in items]


class Layout:
    """Lines are wrapped only as far as someone asks. One thread may fill while another reads."""

    def __init__(self, paras: Iterable[Para], width: int) -> None:
        self.lines: list[Line] = []
        self.sources: list[int] = []
        self.complete = False
        self._rest = _wrapped(paras, width)
        self._filling = threading.Lock()

    def fill(self, count: int) -> None:
        with self._filling:
            for wrapped, source in islice(self._rest, max(0, count - len(self.lines))):
                self.sources.append(source)
                self.lines.append(wrapped)
            self.complete = self.complete or len(self.lines) < count

    def fill_to_source(self, source: int, abandoned: Callable[[], bool] = lambda: False) -> int:
        """The first line that comes from line `source` of the document or later."""
        at = 0
        while True:
            self.fill(at + 1)
            if at >= len(self.lines) or self.sources[at] >= source or abandoned():
                return at
            at += 1

    def find(self, query: str, start: int) -> int | None:
        """The next line from `start`, wrapping round, on which `query` begins. Line breaks do not matter."""
        needle = "".join(searchable(query).split())
        texts = ["".join(searchable(plain(each)).split()) for each in self.lines]
        for at in chain(range(start, len(texts)), range(min(start, len(texts)))):
            if 0 <= "".join(texts[at : at + 3]).find(needle) < len(texts[at]):
                return at
        return None


def _wrapped(paras: Iterable[Para], width: int) -> Iterator[tuple[Line, int]]:
    started = False
    for para in paras:
        started = started or bool(para.spans or para.lead)
        if started:
            yield from ((each, para.source) for each in wrap(para, width))

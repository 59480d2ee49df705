"""Shows one page under a title rule. Documents are read and wrapped in a worker, first screen first."""

import asyncio
import re
import sys
import threading
from collections.abc import Callable, Coroutine, Hashable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual.widget import Widget
from textual.worker import Worker

from nexus_tui.core.base.errors import Error
from nexus_tui.tui.present.lines import Line, Para, Span, dim, plain, rule
from nexus_tui.tui.present.pages import Layout, Page, text
from nexus_tui.tui.present.prose import parsed

_CACHED = 6
_CHUNK = 200
_DWELL_SECONDS = 0.1
_NOTHING = Page("")


class Reader:
    def __init__(self, read: Callable[[Path], str], owner: Widget, on_draw: Callable[[], None]) -> None:
        """`owner` runs its worker; `on_draw` is called whenever `lines` may have changed."""
        self._read, self._owner, self._on_draw = read, owner, on_draw
        self.lines: list[Line] = []
        self._height = 0
        self._key: Hashable = None
        self._page, self._text, self._width = _NOTHING, Layout((), 0), 0
        self._recent: dict[Hashable, Layout] = {}
        self._top = self._found = 0
        self._placed = True
        self._at_end = self._searching = False
        self.needle = ""
        self._worker: Worker[None] | None = None
        self._abandoned = threading.Event()

    @property
    def body_height(self) -> int:
        return max(1, self._height - 1)

    @property
    def shows_end(self) -> bool:
        laid_out = self._text.complete and (self._placed or not self._page.is_long)
        return bool(self.lines) and laid_out and self._top + self.body_height >= len(self._text.lines)

    @property
    def source_line(self) -> int:
        """The line of the document that was asked for, while it shows; else the one at the top."""
        shown = self._text.sources[self._top : self._top + self.body_height]
        return self._page.start_line if self._page.start_line in shown or not shown else shown[0]

    def show(self, key: Hashable, page: Page | None, outer_width: int, height: int) -> None:
        """Shows `page`. While `key` stays the same, so does the scroll position."""
        page, width, self._height = page or _NOTHING, outer_width - 2, height
        if other := key != self._key or page.follow != self._page.follow:
            self._key, self._top, self._placed, self._at_end = key, 0, False, page.follow
            self._searching = False
        elif page.follow and not self._at_end:
            # Someone who has scrolled back is reading, and new output would push those lines away.
            page = replace(self._page, badge=page.badge)
        stale = other or _content(page, width) != _content(self._page, self._width)
        resume = self.source_line if self._placed and width != self._width else 0
        self._page, self._width = page, width
        if stale:
            self._abandon()
        if stale and width > 0:
            if other or not page.is_long:
                self._text = Layout(page.paras, width)
                self._text.fill(self.body_height)
            if page.is_long:
                self._start(partial(self._load, page, width, resume))
        self._redraw()

    def scroll_by(self, lines: int) -> None:
        self._top, self._at_end = max(0, self._top + lines), False
        self._redraw()
        ends = self._text.complete and self._top + self.body_height >= len(self._text.lines)
        self._at_end = self._page.follow and ends

    def scroll_to_end(self) -> None:
        self._at_end = True
        self._redraw()

    def find(self, *, again: bool) -> bool:
        """Brings the next match of `needle` to the top, now or once the document is read. False if there is none."""
        self._fill(sys.maxsize)
        found = (
            self._text.find(self.needle, self._found + 1 if again else self._top)
            if self.needle.strip()
            else None
        )
        if found is not None:
            self._top, self._found, self._at_end = found, found, False
        self._searching = (
            found is None
            and bool(self.needle.strip())
            and not (self._text.complete and (self._placed or not self._page.is_long))
        )
        self._redraw()
        return found is not None or self._searching

    def _start(self, work: Callable[[], Coroutine[None, None, None]]) -> None:
        self._worker = self._owner.run_worker(work, group="document")

    def _abandon(self) -> None:
        """Cancelling the worker alone would leave its thread to finish the document."""
        self._abandoned.set()
        self._abandoned, self._worker = threading.Event(), None
        self._owner.workers.cancel_group(self._owner, "document")

    @property
    def _wants_more(self) -> bool:
        """A document is laid out only a little beyond what shows, unless its end or a word in it is wanted."""
        near_the_end = len(self._text.lines) < self._top + self.body_height + _CHUNK
        return not self._text.complete and (self._at_end or self._searching or near_the_end)

    async def _load(self, page: Page, width: int, resume: int) -> None:
        key = _content(page, width)
        layout = self._recent.pop(key, None) or Layout(self._paras(page), width)
        self._recent = dict([*self._recent.items(), (key, layout)][-_CACHED:])
        source = resume or (0 if self._placed else page.start_line)
        top = (
            await asyncio.to_thread(layout.fill_to_source, source, self._abandoned.is_set)
            if source
            else self._top
        )
        await asyncio.to_thread(layout.fill, top + self.body_height + 1)
        self._text, self._placed = layout, True
        self._top = top if source else self._top
        self._redraw()
        if self._wants_more and not (self._at_end or self._searching):
            # Someone who is only passing through a list should pay for no more than a screen.
            await asyncio.sleep(_DWELL_SECONDS)
        await self._extend()

    async def _extend(self) -> None:
        while self._wants_more:
            await asyncio.to_thread(self._text.fill, len(self._text.lines) + _CHUNK)
            self._redraw()
        if self._searching:
            self.find(again=False)

    def _paras(self, page: Page) -> Iterator[Para]:
        yield from page.paras
        if page.document is None:
            yield from parsed(page.markdown)
            return
        try:
            content = self._read(page.document)
        except Error as error:
            yield text(Span(str(error), "bad"))
            return
        render = parsed if page.document.suffix.lower() in (".md", ".markdown") else _text_paras
        yield from render(content) if content.strip() else [text(dim("This file is empty."))]

    def _fill(self, count: int) -> None:
        if not self._page.is_long:
            self._text.fill(count)

    def _redraw(self) -> None:
        width, height, layout = self._width + 2, self.body_height, self._text
        if width <= 2:
            self.lines = []
            self._on_draw()
            return
        self._fill(sys.maxsize if self._at_end else self._top + height + 1)
        last = max(0, len(layout.lines) - height)
        self._top = last if self._at_end else min(self._top, last)
        if self._page.is_long and self._wants_more and self._worker and self._worker.is_finished:
            self._start(self._extend)
        more = ("↑" if self._top > 0 else "") + ("↓" if self._top + height < len(layout.lines) else "")
        badge = (*self._page.badge, dim(f" {more}" if more and plain(self._page.badge) else more))
        shown, wanted = slice(self._top, self._top + height), self._page.start_line or None
        body = (
            (Span("▏" if source == wanted else " ", "accent"), *self._marked(each))
            for each, source in zip(layout.lines[shown], layout.sources[shown], strict=False)
        )
        self.lines = [rule((Span(self._page.title, "head"),), badge, width, "━"), *body]
        self._on_draw()

    def _marked(self, spans: Line) -> Line:
        if not self.needle.strip():
            return spans
        pattern = re.compile(f"({re.escape(self.needle)})", re.IGNORECASE)
        pieces = ((at, piece, span) for span in spans for at, piece in enumerate(pattern.split(span.text)))
        return tuple(Span(piece, "match" if at % 2 else span.tone) for at, piece, span in pieces)


def _content(page: Page, width: int) -> Hashable:
    return (page.paras, page.document, page.modified, page.markdown, width)


def _text_paras(content: str) -> Iterator[Para]:
    return (
        Para((Span(each),), source=number)
        for number, each in enumerate(re.split(r"\r\n?|\n", content.rstrip()), 1)
    )

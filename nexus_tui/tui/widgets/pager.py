"""A reader as a widget of its own, for a dialog."""

from collections.abc import Callable, Hashable
from pathlib import Path

from textual import events

from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.reader import Reader
from nexus_tui.tui.widgets.canvas import Canvas


class Pager(Canvas):
    def __init__(self, read: Callable[[Path], str], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.reader = Reader(read, self, lambda: self.draw(self.reader.lines))
        self._shown: tuple[Hashable, Page | None] = (None, None)

    def show(self, key: Hashable, page: Page | None) -> None:
        self._shown = (key, page)
        self.reader.show(key, page, *self.size)

    def on_resize(self) -> None:
        self.show(*self._shown)

    def wheel(self, event: events.MouseEvent, steps: int) -> None:
        self.reader.scroll_by(steps)

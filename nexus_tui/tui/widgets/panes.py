"""The whole main screen as one widget: bars, list and preview. With no layout to run, a key is painted at once."""

from collections.abc import Callable, Hashable
from itertools import islice
from pathlib import Path

from textual import events
from textual.geometry import Region

from nexus_tui.tui.present.lines import Line, Span, width_of
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.reader import Reader
from nexus_tui.tui.textual_compat import Undecorated
from nexus_tui.tui.views.list.cursor import Cursor
from nexus_tui.tui.widgets.canvas import Canvas, Chosen
from nexus_tui.tui.widgets.row_list import RowList

WIDE = 100
_SHORTEST_WITH_PREVIEW = 16
_BARS = 4
"""The title, the tabs, the last step and the footer."""
_DIVIDER = Span("│", "rule")


def list_width(width: int) -> int:
    return width // 2 if width >= WIDE else width


def list_room(width: int, height: int) -> int:
    return max(0, height - _BARS) if width >= WIDE else 0


class Panes(Canvas, Undecorated):
    def __init__(self, read: Callable[[Path], str]) -> None:
        super().__init__(id="panes")
        self.reader = Reader(read, self, self._assemble)
        self.list_area = self._page_area = Region()
        self._cursor = Cursor()
        self._top: list[Line] = []
        self._bottom: list[Line] = []
        self._list: list[Line] = []

    def show(
        self,
        top: list[Line],
        bottom: list[Line],
        cursor: Cursor,
        page: tuple[Hashable, Page] | None,
        reading: bool,
    ) -> None:
        width, height = self.app.size
        body = Region(0, len(top), width, max(0, height - len(top) - len(bottom)))
        if reading:
            self.list_area, self._page_area = Region(), body
        elif page and width >= WIDE:
            self.list_area, rest = body.split_vertical(list_width(width))
            self._page_area = rest.split_vertical(1)[1]
        elif page and height >= _SHORTEST_WITH_PREVIEW:
            # The list's height ignores the status lines, so that a notice never scrolls it.
            self.list_area, self._page_area = body.split_horizontal(
                min(len(cursor.rows), (height - 3) * 2 // 3, body.height)
            )
        else:
            self.list_area, self._page_area = body, Region()
        self._top, self._bottom, self._cursor = top, bottom, cursor
        self._list = cursor.lines(*self.list_area.size) if self.list_area else []
        key, shown = page or (None, None)
        self.reader.show(key, shown, *self._page_area.size)

    def _assemble(self) -> None:
        listed, paged, height = self.list_area, self._page_area, self.app.size.height
        page = self.reader.lines[: paged.height]
        if listed and paged and listed.y == paged.y:
            blanks: list[Line] = [()] * listed.height
            pairs = islice(zip(self._list + blanks, page + blanks, strict=False), listed.height)
            body = [
                (*left, Span(" " * (listed.width - width_of(left))), _DIVIDER, *right)
                for left, right in pairs
            ]
        else:
            body = [*self._list, *page]
        blank: list[Line] = [()] * (height - len(self._top) - len(body) - len(self._bottom))
        self.draw([*self._top, *body, *blank, *self._bottom][:height])

    def on_click(self, event: events.Click) -> None:
        if self.list_area.contains(event.x, event.y) and self._cursor.click(event.y - self.list_area.y):
            self.post_message(RowList.Moved())
            if event.chain == 2:
                self.post_message(Chosen("open"))

    def wheel(self, event: events.MouseEvent, steps: int) -> None:
        if self._page_area.contains(event.x, event.y):
            self.reader.scroll_by(steps)
        else:
            self._cursor.move(steps)
            self.post_message(RowList.Moved())

"""The one list widget. It draws only the visible rows, so its size costs nothing."""

from textual import events
from textual.message import Message

from nexus_tui.tui.present.lines import Line, Span
from nexus_tui.tui.views.rows import Cursor
from nexus_tui.tui.widgets.canvas import Canvas, Chosen

_WHEEL_STEP = 3


class RowList(Canvas):
    class Moved(Message):
        """The mouse moved the cursor."""

    cursor = Cursor()

    def show(self, cursor: Cursor) -> None:
        self.cursor = cursor
        width, height = self.size
        if not (width and height):
            return
        cursor.scroll_into_view(height)
        shown = range(cursor.top, min(len(cursor.rows), cursor.top + height))
        self.draw([self._line(at, width, height) for at in shown])

    def _line(self, at: int, width: int, height: int) -> Line:
        cursor, selected = self.cursor, at == self.cursor.index
        spans = cursor.rows[at].draw(width, selected)
        # The first cell tells that there are more rows beyond the edge.
        above, below = at == cursor.top > 0, at == cursor.top + height - 1 < len(cursor.rows) - 1
        if (above or below) and not selected and spans:
            spans = (
                Span("↓" if below else "↑", "dim"),
                spans[0]._replace(text=spans[0].text[1:]),
                *spans[1:],
            )
        return tuple(span._replace(tone=f"{span.tone} selected") for span in spans) if selected else spans

    def on_resize(self) -> None:
        self.show(self.cursor)

    def on_click(self, event: events.Click) -> None:
        if self.cursor.click(self.cursor.top + event.y):
            self.post_message(self.Moved())
            if event.chain == 2:
                self.post_message(Chosen("open"))

    def on_mouse_scroll_down(self) -> None:
        self._wheel(_WHEEL_STEP)

    def on_mouse_scroll_up(self) -> None:
        self._wheel(-_WHEEL_STEP)

    def _wheel(self, steps: int) -> None:
        self.cursor.move(steps)
        self.post_message(self.Moved())

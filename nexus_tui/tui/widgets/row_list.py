"""A list as a widget of its own, for a dialog. It draws only the visible rows, so its size costs nothing."""

from textual import events
from textual.message import Message

from nexus_tui.tui.views.list.cursor import Cursor
from nexus_tui.tui.widgets.canvas import Canvas, Chosen


class RowList(Canvas):
    class Moved(Message):
        """The mouse moved the cursor."""

    cursor = Cursor()

    def show(self, cursor: Cursor) -> None:
        self.cursor = cursor
        if self.size.width and self.size.height:
            self.draw(cursor.lines(*self.size))

    def on_resize(self) -> None:
        self.show(self.cursor)

    def on_click(self, event: events.Click) -> None:
        if self.cursor.click(event.y):
            self.post_message(self.Moved())
            if event.chain == 2:
                self.post_message(Chosen("open"))

    def wheel(self, event: events.MouseEvent, steps: int) -> None:
        self.cursor.move(steps)
        self.post_message(self.Moved())

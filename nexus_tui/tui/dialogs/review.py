"""A confirmation with a list above it whose rows can be ticked."""

from collections.abc import Awaitable, Callable, Hashable
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.bars import Hint
from nexus_tui.tui.present.lines import Para, width_of
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.list.cursor import Cursor
from nexus_tui.tui.views.list.rows import Parts
from nexus_tui.tui.widgets.row_list import RowList

_ROW_MARGINS = 4


class Review(Confirm):
    list_share = 3
    """The list takes at most one in this many rows of the screen."""

    def with_rows(
        self, rows: Callable[[Scene], Parts], tick: Callable[[str, Scene], Awaitable[object]]
    ) -> "Review":
        """`tick` gets the key of the row under the cursor."""
        self._rows, self._tick, self._cursor, self._list = rows, tick, Cursor(), RowList(id="list")
        return self

    def start_on(self, key: Hashable) -> None:
        self._cursor.update(self._rows(self.target.scene))
        self._cursor.select(key)

    def compose(self) -> ComposeResult:
        yield self._list
        yield from super().compose()

    def framed(self, page: Page) -> Page:
        """If the row under the cursor is too long for the list, the page repeats it in full."""
        self._cursor.update(self._rows(self.shown))
        row = None if self._cursor.index is None else self._cursor.rows[self._cursor.index]
        if row is None or width_of((*row.left, *row.right)) + _ROW_MARGINS <= self.app.size.width:
            return page
        return replace(page, paras=(Para(row.left), *page.paras))

    def redraw(self) -> None:
        super().redraw()
        self._list.set_height(min(len(self._cursor.rows), self.app.size.height // self.list_share))
        self._list.show(self._cursor)

    def on_row_list_moved(self) -> None:
        self.redraw()

    def more_hints(self) -> list[Hint]:
        return (
            [("space", "tick", "space"), ("J/K", "scroll", "J")]
            if self._cursor.subject
            else super().more_hints()
        )

    async def press(self, given: Input) -> None:
        steps, chosen = {"j": 1, "down": 1, "k": -1, "up": -1}, self._cursor.subject
        if chosen and given.key in steps:
            self._cursor.move(steps[given.key])
        elif chosen and given.key in ("space", "enter", "open"):
            await self.attempt(partial(self._tick, str(chosen.key)))
        else:
            await super().press(Input(given.key.lower()) if given.key in ("J", "K") else given)
            return
        self.redraw()

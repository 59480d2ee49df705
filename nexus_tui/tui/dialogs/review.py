"""A confirmation with a list above it, such as of a result's criteria and files. Its keys depend on the row."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from textual.app import ComposeResult

from nexus_tui.tui.dialogs.confirm import Act, Confirm
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.bars import Hint, keys_line
from nexus_tui.tui.present.lines import Para, width_of
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.views.list.cursor import Cursor
from nexus_tui.tui.views.list.rows import Parts
from nexus_tui.tui.widgets.row_list import RowList

_ROW_MARGINS = 4
_STEPS = {"j": 1, "down": 1, "k": -1, "up": -1}


class ReviewKey(NamedTuple):
    """Its action runs with the review still open, unless it `leaves`."""

    keys: tuple[str, ...]
    label: str
    act: Act
    leaves: bool = False


class Review(Confirm):
    scroll_hint = ("J/K", "scroll", "J")
    notice = ""

    def with_rows(
        self,
        rows: Callable[[Scene], Parts],
        keys: Callable[[Subject | None, Scene], Sequence[ReviewKey]],
        resumed: Callable[[], None] = lambda: None,
        row_page: Callable[[Subject | None, Scene], Page] | None = None,
    ) -> None:
        """`resumed` is called when a dialog that was opened over this one has closed."""
        self._rows, self._row_keys, self._resumed, self._row_page = rows, keys, resumed, row_page
        self._cursor, self._list = Cursor(), RowList(id="list")

    def start_on(self, key: Hashable) -> None:
        self._cursor.update(self._rows(self.target.scene))
        self._cursor.select(key)

    def compose(self) -> ComposeResult:
        yield self._list
        yield from super().compose()

    def framed(self, page: Page) -> Page:
        """If the row under the cursor is too long for the list, the page repeats it in full."""
        self._cursor.update(self._rows(self.shown))
        if self._row_page:
            return self._row_page(self._cursor.subject, self.shown)
        row = None if self._cursor.index is None else self._cursor.rows[self._cursor.index]
        if row is None or width_of((*row.left, *row.right)) + _ROW_MARGINS <= self.app.size.width:
            return page
        return replace(page, paras=(Para(row.left), *page.paras))

    def redraw(self) -> None:
        super().redraw()
        self._list.set_height(min(len(self._cursor.rows), self.app.size.height // 2))
        self._list.show(self._cursor)

    def on_row_list_moved(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self._resumed()
        self.follow()

    @property
    def _offered(self) -> Sequence[ReviewKey]:
        return () if self._obstacle else self._row_keys(self._cursor.subject, self.shown)

    def draw_bottom(self, hints: list[Hint], problem: str = "", tone: str = "bad") -> None:
        super().draw_bottom(hints, problem or self.notice, tone if problem else "dim")
        if added := [(each.keys[0], each.label, each.keys[0]) for each in self._offered if each.label]:
            *above, last = self.bottom.lines
            self.bottom.draw_whole([*above, keys_line(added, None, self.app.size.width), last])

    async def press(self, given: Input) -> None:
        self.notice = ""
        key = next((each for each in self._offered if given.key in each.keys), None)
        if key and key.leaves:
            await self.leave(then=lambda: key.act(self.shown))
        elif key:
            await self.attempt(key.act)
            self.redraw()
        elif self._cursor.subject and given.key in _STEPS:
            self._cursor.move(_STEPS[given.key])
            self.redraw()
        elif given.key != "enter":
            await super().press(Input(given.key.lower()) if given.key in ("J", "K") else given)

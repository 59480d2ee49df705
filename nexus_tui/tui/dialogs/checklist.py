"""A list in which the user ticks some rows, and then confirms them all at once."""

from collections.abc import Awaitable, Callable, Hashable, Iterable
from typing import NamedTuple

from textual.app import ComposeResult

from nexus_tui.core.base.errors import Error
from nexus_tui.tui.dialogs.base import CANCEL_KEYS, Dialog, rows_for
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.lines import Span, dim, line, rule
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.target import Target
from nexus_tui.tui.views.list.cursor import Cursor
from nexus_tui.tui.views.list.rows import Parts
from nexus_tui.tui.widgets.canvas import Canvas
from nexus_tui.tui.widgets.row_list import RowList


class ChecklistSpec(NamedTuple):
    caption: str
    advice: str
    rows: Callable[[Scene], Parts]
    """Raises an `Error` once the choice makes no sense."""
    check: Callable[[Hashable, Scene], None]
    """Gets the key of a row that is about to be ticked, and raises an `Error` if it must not be."""
    submit: Callable[[list[Hashable]], Awaitable[object]]


class Checklist(Dialog):
    def __init__(
        self, target: Target, spec: ChecklistSpec, ticked: Iterable[Hashable], start: Hashable
    ) -> None:
        super().__init__(target)
        self._spec, self._cursor = spec, Cursor()
        self._obstacle = self._failure = ""
        self._scene = target.scene
        self._cursor.update(spec.rows(self._scene))
        self._cursor.set_marks(set(ticked))
        self._cursor.select(start)
        self._top, self._list = Canvas(id="top"), RowList(id="list")

    def compose(self) -> ComposeResult:
        yield self._top
        yield self._list
        yield self.bottom

    def on_row_list_moved(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        if self.target.scene is not self._scene:
            self._scene, self._obstacle = self.target.scene, ""
            try:
                self._cursor.update(self._spec.rows(self._scene))
            except Error as error:
                self._obstacle = f"{self.host.explain(error)}. Nothing was changed."
        badge = line(dim(f"{len(self._cursor.marked_rows)} ticked"))
        title = rule(line(Span(self._spec.caption, "head")), badge, self.app.size.width)
        self._top.draw([title, line(dim(f" {self._spec.advice}"))])
        self._list.show(self._cursor)
        ways = [] if self._obstacle else [("space", "tick", "space"), ("enter", "save", "enter")]
        self.draw_bottom(
            [*ways, ("esc", "cancel", "escape"), ("j/k", "move", "j")], self._obstacle or self._failure
        )

    async def press(self, given: Input) -> None:
        page, whole, row = self._list.size.height - 1, len(self._cursor.rows), self._cursor.row
        step = {"G": whole, "g": -whole}.get(given.key) or rows_for(given.key, page)
        self._failure = ""
        try:
            if given.key in ("q", *CANCEL_KEYS):
                await self.leave()
                return
            if given.key == "enter" and not self._obstacle:
                with self.acting():
                    await self._spec.submit([each.key for each in self._cursor.marked_rows])
                await self.leave()
                return
            if step:
                self._cursor.move(step)
            elif given.key in ("space", "open") and row:
                if all(each.key != row.key for each in self._cursor.marked_rows):
                    self._spec.check(row.key, self._scene)
                self._cursor.toggle_mark()
        except Error as error:
            self._failure = self.host.explain(error)
            self.host.rebuild()
        self.redraw()

"""A list that narrows as the user types: the palette and the help."""

import time
from collections.abc import Awaitable, Callable, Hashable

from textual.app import ComposeResult

from nexus_tui.core.base.text import searchable
from nexus_tui.tui.commands.target import Target
from nexus_tui.tui.dialogs.base import CANCEL_KEYS, Dialog
from nexus_tui.tui.inputs import Input, edit_query
from nexus_tui.tui.present.bars import query_line
from nexus_tui.tui.present.lines import Span, line, rule
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class
from nexus_tui.tui.views.cursor import Cursor
from nexus_tui.tui.views.rows import Parts, hint, keep_matching
from nexus_tui.tui.widgets.canvas import Canvas
from nexus_tui.tui.widgets.row_list import RowList

_SLOW_SECONDS = 0.02


@subject_class
class Choice(Subject):
    identity: Hashable
    run: Callable[[], Awaitable[object]] | None = None
    also: str = ""

    @property
    def key(self) -> Hashable:
        return self.identity

    @property
    def search_text(self) -> str:
        return self.also

    def page(self, scene: Scene) -> Page:
        return Page("")


class Picker(Dialog):
    typing = True

    def __init__(self, target: Target, caption: str, prompt: str, rows: Callable[[Scene], Parts]) -> None:
        super().__init__(target)
        self._caption, self._prompt, self._rows = caption, prompt, rows
        self._query, self._cursor = ("", ""), Cursor()
        self._scene: Scene | None = None
        self._all: Parts = []
        self._resting = False
        self._filtered_by: str | None = None
        self._top, self._list = Canvas(id="top"), RowList(id="list")

    def compose(self) -> ComposeResult:
        yield self._top
        yield self._list
        yield self.bottom

    def on_row_list_moved(self) -> None:
        self.redraw()

    def _wake(self) -> None:
        self._resting = False
        self.redraw()

    def redraw(self) -> None:
        width, scene = self.app.size.width, self.target.scene
        if scene is not self._scene and not self._resting:
            started = time.monotonic()
            self._scene, self._all, self._filtered_by = scene, self._rows(scene), None
            # A large project that changes all the time must leave the keys most of the time.
            if (took := time.monotonic() - started) > _SLOW_SECONDS:
                self._resting = True
                self.set_timer(10 * took, self._wake)
        if self._filtered_by != (query := "".join(self._query)):
            self._filtered_by = query
            words = searchable(query).split()
            rows = keep_matching(self._all, words) if words else self._all
            self._cursor.update(rows or [hint("Nothing matches.")])
        typed = query_line(*self._query, True, width, self._prompt)
        self._top.draw([rule(line(Span(self._caption, "head")), (), width), typed])
        self._list.show(self._cursor)
        choice = self._cursor.subject
        go = [("enter", "go", "enter")] if isinstance(choice, Choice) and choice.run else []
        self.draw_bottom([*go, ("↑↓", "move", "down"), ("esc", "back", "escape")])

    async def press(self, given: Input) -> None:
        page = self._list.size.height - 1
        steps = {"down": 1, "ctrl+n": 1, "tab": 1, "up": -1, "ctrl+p": -1, "pagedown": page, "pageup": -page}
        choice = self._cursor.subject
        if given.key in CANCEL_KEYS:
            await self.leave()
        elif given.key in ("enter", "open"):
            if isinstance(choice, Choice) and choice.run:
                await self.leave(then=choice.run)
        else:
            if given.key in steps:
                self._cursor.move(steps[given.key])
            else:
                self._query = edit_query(*self._query, given)
                self._cursor = self._cursor if "".join(self._query) == self._filtered_by else Cursor()
            self.redraw()

"""A list that narrows as the user types: the palette and the help."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable

from textual.app import ComposeResult
from textual.worker import Worker

from nexus_tui.core.base.text import searchable
from nexus_tui.tui.dialogs.base import CANCEL_KEYS, Dialog
from nexus_tui.tui.inputs import Input, edit_query
from nexus_tui.tui.present.bars import query_line
from nexus_tui.tui.present.lines import Span, line, rule
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject, subject_class
from nexus_tui.tui.target import Target
from nexus_tui.tui.views.list.cursor import Cursor
from nexus_tui.tui.views.list.rows import Parts, hint, keep_matching
from nexus_tui.tui.views.list.search import first_matches
from nexus_tui.tui.widgets.canvas import Canvas
from nexus_tui.tui.widgets.row_list import RowList

_REST = 10
"""How many times as long as it took to make the further rows they are then left alone."""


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

    def __init__(
        self,
        target: Target,
        caption: str,
        prompt: str,
        rows: Callable[[Scene], Parts],
        more: Callable[[Scene], Parts] | None = None,
    ) -> None:
        """`more` gives further rows, which may be very many. They are made and filtered in a thread."""
        super().__init__(target)
        self._caption, self._prompt, self._rows, self._more = caption, prompt, rows, more
        self._query, self._cursor = ("", ""), Cursor()
        self._listed_for: tuple[Scene, str] | None = None
        self._own: tuple[Scene, Parts] | None = None
        self._all_more: tuple[Scene, Parts] | None = None
        self._found: Parts = ()
        self._found_by: str | None = None
        self._rest_until = 0.0
        self._worker: Worker[None] | None = None
        self._top, self._list = Canvas(id="top"), RowList(id="list")

    def compose(self) -> ComposeResult:
        yield self._top
        yield self._list
        yield self.bottom

    def on_row_list_moved(self) -> None:
        self.redraw()

    @property
    def _text(self) -> str:
        return "".join(self._query)

    @property
    def _searching(self) -> bool:
        return self._more is not None and self._found_by != self._text

    @property
    def _more_is_due(self) -> bool:
        """In a large project that changes all the time, the rows are not made anew at every change."""
        stale = self._all_more is None or self._all_more[0] is not self.target.scene
        return self._more is not None and stale and time.monotonic() >= self._rest_until

    async def _search(self, more: Callable[[Scene], Parts]) -> None:
        await self._list.painted()
        while self._searching or self._more_is_due:
            started, renewed = time.monotonic(), self._more_is_due
            if renewed or self._all_more is None:
                self._all_more = (scene := self.target.scene, await asyncio.to_thread(more, scene))
            text = self._text
            self._found, self._found_by = await asyncio.to_thread(_matching, self._all_more[1], text), text
            if renewed:
                self._rest_until = time.monotonic() + _REST * (time.monotonic() - started)
        self._listed_for = None
        self.redraw()

    def _update_list(self) -> None:
        scene = self.target.scene
        if self._own is None or self._own[0] is not scene:
            self._own = (scene, self._rows(scene))
        if self._listed_for != (scene, self._text):
            self._listed_for = (scene, self._text)
            more = self._found
            if self._searching:
                more = first_matches(more, searchable(self._text).split(), self._list.size.height)
            self._cursor.update(
                [*_matching(self._own[1], self._text), *more]
                or [hint("" if self._searching else "Nothing matches.")]
            )
        idle = self._worker is None or self._worker.is_finished
        if self._more and idle and (self._searching or self._more_is_due):
            self._worker = self.run_worker(self._search(self._more))

    def redraw(self) -> None:
        width = self.app.size.width
        self._update_list()
        typed = query_line(*self._query, True, width, self._prompt, self._searching and bool(self._text))
        self._top.draw([rule(line(Span(self._caption, "head")), (), width), typed])
        self._list.show(self._cursor)
        choice = self._cursor.subject
        go = [("enter", "go", "enter")] if isinstance(choice, Choice) and choice.run else []
        self.draw_bottom([*go, ("↑↓", "move", "down"), ("esc", "back", "escape")])

    async def press(self, given: Input) -> None:
        page = self._list.size.height - 1
        steps = {"down": 1, "ctrl+n": 1, "tab": 1, "up": -1, "ctrl+p": -1, "pagedown": page, "pageup": -page}
        if self._searching and self._worker and (given.key in steps or given.key in ("enter", "open")):
            # Keys that were typed ahead must find the same rows as those of a patient user.
            await self._worker.wait()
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
                before, self._query = self._text, edit_query(*self._query, given)
                self._cursor = self._cursor if self._text == before else Cursor()
            self.redraw()


def _matching(rows: Parts, text: str) -> Parts:
    words = searchable(text).split()
    return keep_matching(rows, words) if words else rows

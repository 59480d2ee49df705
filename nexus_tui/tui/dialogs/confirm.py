"""Previews what an action will do, and does it on `y` or Enter."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult

from nexus_tui.core.base.errors import Error
from nexus_tui.tui.desk import Desk
from nexus_tui.tui.dialogs.base import CANCEL_KEYS, Dialog
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.bars import Hint
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.widgets.pager import Pager


class Confirm(Dialog):
    def __init__(
        self,
        desk: Desk,
        verb: str,
        preview: Callable[[Scene], Page],
        act: Callable[[Scene], Awaitable[object]],
        keys: tuple[str, ...] = ("y", "enter"),
    ) -> None:
        """`preview` raises an `Error` once the action makes no sense. `act` gets the scene last shown."""
        super().__init__(desk)
        self._verb, self._preview, self._act = verb, preview, act
        self._shown, self._page = desk.scene, preview(desk.scene)
        self._obstacle = self._failure = ""
        self._keys = keys
        self._pager = Pager(desk.workspace.read_document, id="pager")

    def compose(self) -> ComposeResult:
        yield self._pager
        yield self.bottom

    def redraw(self) -> None:
        try:
            self._page, self._shown, self._obstacle = self._preview(self.desk.scene), self.desk.scene, ""
        except Error as error:
            self._obstacle = f"{self.desk.explain(error)}. Nothing was changed."
        self._pager.show("preview", self._page)
        hints: list[Hint] = [
            (self._keys[0], self._verb, self._keys[0]),
            ("esc", "cancel", "escape"),
            ("j/k", "scroll", "j"),
        ]
        self.draw_bottom(hints[bool(self._obstacle) :], self._obstacle or self._failure)

    async def press(self, given: Input) -> None:
        page = self._pager.body_height
        steps = {"j": 1, "down": 1, "k": -1, "up": -1, "pagedown": page, "pageup": -page}
        if given.key in ("n", "q", *CANCEL_KEYS):
            await self.leave()
        elif given.key in steps:
            self._pager.scroll_by(steps[given.key])
        elif given.key in self._keys and not self._obstacle:
            try:
                await self._act(self._shown)
            except Error as error:
                self._failure = self.desk.explain(error)
                self.desk.rebuild()
                self.redraw()
            else:
                await self.leave()

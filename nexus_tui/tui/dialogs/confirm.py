"""Previews what an action will do, and does it on `y` or Enter."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from nexus_tui.core.base.errors import Error
from nexus_tui.tui.dialogs.base import CANCEL_KEYS, PagedDialog
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.bars import Hint
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.target import Target

Act = Callable[[Scene], Awaitable[object]]


class Option(NamedTuple):
    """A further key that the dialog offers. Its action runs after the dialog has closed, so it may open another."""

    key: str
    label: str
    act: Act
    stays: bool = False
    """It acts with the dialog still open."""


class Confirm(PagedDialog):
    scroll_hint: Hint = ("j/k", "scroll", "j")
    """It stands last, where a narrow footer drops it first."""

    def __init__(
        self,
        target: Target,
        verb: str,
        preview: Page | Callable[[Scene], Page],
        act: Act,
        keys: tuple[str, ...] = ("y", "enter"),
        options: tuple[Option, ...] = (),
        leaves: bool = False,
        escape: str = "",
    ) -> None:
        """`preview` raises an `Error` once the action makes no sense. `act` gets the scene last shown.

        With `leaves`, the dialog closes before `act` runs, so that it may open the next.
        `escape` is the footer's word for Esc, if it is not the usual one.
        """
        super().__init__(target)
        self._verb, self._act, self._leaves = verb, act, leaves
        self._preview = preview if callable(preview) else lambda _: preview
        self.shown, self._page = target.scene, self._preview(target.scene)
        self._obstacle = self._failure = ""
        self._escape = escape or ("later" if options else "cancel")
        self._keys, self._options = keys, {option.key: option for option in options}

    def framed(self, page: Page) -> Page:
        """The preview as it is drawn."""
        return page

    def redraw(self) -> None:
        try:
            self.target.workspace.must_exist()
            self._page, self.shown, self._obstacle = self._preview(self.target.scene), self.target.scene, ""
        except Error as error:
            self._obstacle = f"{self.host.explain(error)}. Nothing was changed."
        self._pager.show("preview", self.framed(self._page))
        ways: list[Hint] = [
            (self._keys[0], self._verb, self._keys[0]),
            *((key, option.label, key) for key, option in self._options.items()),
        ]
        leave: Hint = ("esc", self._escape, "escape")
        self.draw_bottom(
            [leave] if self._obstacle else [*ways, leave, self.scroll_hint], self._obstacle or self._failure
        )

    async def attempt(self, act: Act) -> bool:
        if self._obstacle:
            return False
        try:
            with self.acting():
                await act(self.shown)
        except Error as error:
            self._failure = self.host.explain(error)
            self.host.rebuild()
            self.redraw()
            return False
        self._failure = ""
        return True

    async def press(self, given: Input) -> None:
        self.scroll(given.key)
        if given.key in self._options and self._options[given.key].stays:
            await self.attempt(self._options[given.key].act)
            self.redraw()
        elif given.key in self._options and not self._obstacle:
            await self.leave(then=lambda: self._options[given.key].act(self.shown))
        elif given.key in ("n", "q", *CANCEL_KEYS):
            await self.leave()
        elif given.key in self._keys and self._leaves and not self._obstacle:
            await self.leave(then=lambda: self._act(self.shown))
        elif given.key in self._keys and await self.attempt(self._act):
            await self.leave()


def choice(target: Target, page: Page, first: Option, *others: Option) -> Confirm:
    """Offers several ways on, none of which is the usual one."""
    return Confirm(target, first.label, page, first.act, (first.key,), others, leaves=True)

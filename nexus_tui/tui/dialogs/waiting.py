"""Shows a page while slow work runs in a thread, and closes by itself when that is done. Leaving stops the work."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from nexus_tui.core.base.errors import Error
from nexus_tui.tui.dialogs.base import CANCEL_KEYS, PagedDialog
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.target import Target

T = TypeVar("T")


async def _raise(error: Error) -> None:
    raise error


class Waiting(PagedDialog, Generic[T]):
    def __init__(
        self,
        target: Target,
        title: str,
        about: str,
        work: Callable[[Callable[[], bool]], T],
        then: Callable[[T], Awaitable[object]],
        failed: Callable[[Error], Awaitable[object]] = _raise,
    ) -> None:
        """`work` is given a function that says whether to stop. `then` runs after the dialog has closed.

        A failure goes to `failed` instead, or else is shown as a notice.
        """
        super().__init__(target)
        self._heading, self._about, self._work, self._then, self._failed = title, about, work, then, failed
        self._left, self._began = threading.Event(), time.monotonic()

    def on_mount(self) -> None:
        # A worker of this screen would be cancelled when it closes, before `then` has run.
        self.app.run_worker(self._wait())
        self.set_interval(1, self.redraw)

    def on_unmount(self) -> None:
        self._left.set()

    async def _wait(self) -> None:
        try:
            await self._finish(await asyncio.to_thread(self._work, self._left.is_set))
        except Error as error:
            await self._finish(error)

    async def _finish(self, result: T | Error) -> None:
        if not self._left.is_set():
            self._left.set()
            await self.leave(
                then=lambda: self._failed(result) if isinstance(result, Error) else self._then(result)
            )

    def redraw(self) -> None:
        seconds = dim(f"{time.monotonic() - self._began:.0f} s")
        self._pager.show("waiting", Page(self._heading, (seconds,), (text(self._about),)))
        self.draw_bottom([("esc", "stop", "escape")])

    async def press(self, given: Input) -> None:
        if given.key in ("q", *CANCEL_KEYS):
            await self._finish(Error("Stopped"))

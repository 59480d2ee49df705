"""Shows a trial while it runs, and then how it went. Leaving stops it."""

import asyncio
import threading
import time
from collections.abc import Callable

from textual.app import ComposeResult

from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.runner.trials import Stop, Trial
from nexus_tui.tui.commands.target import Target
from nexus_tui.tui.dialogs.base import CANCEL_KEYS, Dialog
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.lines import Span, dim
from nexus_tui.tui.present.pages import Page, section, text
from nexus_tui.tui.widgets.pager import Pager

_LINES_SHOWN = 200


class TrialDialog(Dialog):
    def __init__(self, target: Target, title: str, about: str, run: Callable[[Stop], Trial]) -> None:
        super().__init__(target)
        self._heading, self._about, self._trial = title, about, run
        self._result: Trial | None = None
        self._left, self._began, self._seconds = threading.Event(), time.monotonic(), 0.0
        self._pager = Pager(target.workspace.read_document, id="pager")

    def compose(self) -> ComposeResult:
        yield self._pager
        yield self.bottom

    def on_mount(self) -> None:
        self.run_worker(self._try())
        self.set_interval(1, self.redraw)

    def on_unmount(self) -> None:
        self._left.set()

    async def _try(self) -> None:
        try:
            self._result = await asyncio.to_thread(self._trial, self._left.is_set)
        except Error as error:
            self._result = Trial(False, self.host.explain(error))
        self._seconds = time.monotonic() - self._began
        self.redraw()

    def redraw(self) -> None:
        if result := self._result:
            verdict = Span(
                f"{'✓' if result.works else '✗'} {result.summary.rstrip('.')}.",
                "good" if result.works else "bad",
            )
            output = "\n".join(result.output.splitlines()[-_LINES_SHOWN:])
            paras = (text(verdict), *section("What it said", output))
        else:
            self._seconds, paras = time.monotonic() - self._began, (text("Trying it: ", self._about),)
        self._pager.show("trial", Page(self._heading, (dim(f"{self._seconds:.0f} s"),), paras))
        self.draw_bottom([("esc", "back" if result else "stop", "escape"), ("j/k", "scroll", "j")])

    async def press(self, given: Input) -> None:
        page = self._pager.reader.body_height
        steps = {"j": 1, "down": 1, "k": -1, "up": -1, "pagedown": page, "pageup": -page}
        if given.key in ("q", *CANCEL_KEYS) or (given.key == "enter" and self._result):
            await self.leave()
        elif given.key in steps:
            self._pager.reader.scroll_by(steps[given.key])

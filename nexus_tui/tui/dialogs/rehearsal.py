"""Shows a rehearsal's ticks as they come, with a key for each fix. Leaving stops it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import one_line
from nexus_tui.core.work.rehearsal.rehearsal import Rehearsal
from nexus_tui.core.work.rehearsal.ticks import GLYPHS, State
from nexus_tui.tui.dialogs.base import CANCEL_KEYS, PagedDialog
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.bars import Hint
from nexus_tui.tui.present.lines import Para, Span, crop, dim, line
from nexus_tui.tui.present.pages import Page, section, text
from nexus_tui.tui.target import Target
from nexus_tui.tui.widgets.canvas import Chosen

_TONES: dict[State, str] = {
    "waiting": "dim",
    "running": "accent",
    "passed": "good",
    "doubtful": "warn",
    "failed": "bad",
    "skipped": "dim",
}
_LINES_SHOWN = 60
_REDRAW_SECONDS = 0.25


class RehearsalDialog(PagedDialog):
    def __init__(
        self,
        target: Target,
        first: Rehearsal,
        again: Callable[[], Rehearsal],
        start: Callable[[], Awaitable[object]] | None = None,
        edit_check: Callable[[], Awaitable[object]] | None = None,
    ) -> None:
        """`again` makes the next one, after a fix. `start` follows by itself once no step has failed."""
        super().__init__(target)
        self._rehearsal, self._again, self._start = first, again, start
        self._edit_check = edit_check
        self._began, self._ended, self._problem = time.monotonic(), 0.0, ""

    def on_mount(self) -> None:
        self.run_worker(self._rehearse())
        self.set_interval(_REDRAW_SECONDS, self.redraw)

    def on_unmount(self) -> None:
        self._rehearsal.stop()

    async def _rehearse(self, fix: Callable[[], object] | None = None, *, again: bool = False) -> None:
        try:
            if fix:
                await asyncio.to_thread(fix)
            if again:
                self._rehearsal = await asyncio.to_thread(self._again)
            await asyncio.to_thread(list, self._rehearsal.run())
        except Error as error:
            self._problem = self.host.explain(error)
        self._ended = time.monotonic()
        self.redraw()
        if self._start and self._rehearsal.passed and not self._problem:
            self.post_message(Chosen("y"))

    @property
    def _check_is_editable(self) -> bool:
        pairs = zip(self._rehearsal.steps, self._rehearsal.ticks, strict=True)
        has_failed = any(step.part == "check" and tick.state == "failed" for step, tick in pairs)
        return bool(self._edit_check and self._ended and has_failed)

    def _fixes(self) -> dict[str, int]:
        """The number of the step that each key mends."""
        ticks = enumerate(self._rehearsal.ticks if self._ended else ())
        mendable = [number for number, tick in ticks if tick.fix and tick.fix.apply]
        return dict(zip("123456789", mendable, strict=False))

    def redraw(self) -> None:
        rehearsal, fixes = self._rehearsal, self._fixes()
        paras = [*self._ticks({number: key for key, number in fixes.items()})]
        if self._start and not self._ended and all(each.state != "failed" for each in rehearsal.ticks):
            paras += [Para(), text(dim("The graph run starts by itself if no step fails."))]
        for step, tick in zip(rehearsal.steps, rehearsal.ticks, strict=True):
            if tick.state != "passed" or len(rehearsal.steps) < 3:
                paras += section(step.title, "\n".join(tick.output.splitlines()[-_LINES_SHOWN:]))
        seconds = (self._ended or time.monotonic()) - self._began
        self._pager.show("rehearsal", Page("Rehearsal", (dim(f"{seconds:.0f} s"),), (*paras,)))
        hints: list[Hint] = [("/".join(fixes), "fix", "1")] if fixes else []
        if self._check_is_editable:
            hints.append(("e", "edit check", "e"))
        if self._start:
            hints.append(("y", "start anyway" if self._ended else "skip it and start", "y"))
        hints += (
            [("esc", "back", "escape"), ("r", "again", "r")] if self._ended else [("esc", "stop", "escape")]
        )
        self.draw_bottom([*hints, ("j/k", "scroll", "j")], self._problem)

    def _ticks(self, keys: dict[int, str]) -> Iterator[Para]:
        rehearsal = self._rehearsal
        width = max(len(each.title) for each in rehearsal.steps) + 1
        indent = line(" " * width)
        for number, (step, tick) in enumerate(zip(rehearsal.steps, rehearsal.ticks, strict=True)):
            tone = _TONES[tick.state]
            title = Span(step.title.ljust(width), "dim" if tone == "dim" else "strong")
            said = line(tick.summary)
            if tick.state == "running":
                said = crop(line(dim(one_line(rehearsal.progress))), self.app.size.width - width - 6)
            yield Para(said, line(Span(f"{GLYPHS[tick.state]} ", tone), title))
            if tick.fix:
                lead = Span(f"{keys[number]} ", "key", keys[number]) if number in keys else dim("→ ")
                yield Para(line(tick.fix.says), (*indent, lead))

    async def press(self, given: Input) -> None:
        self.scroll(given.key)
        fixes = self._fixes()
        if given.key in ("q", *CANCEL_KEYS) or (given.key == "enter" and self._ended and not self._start):
            await self.leave()
        elif given.key == "y" and self._start:
            await self.leave(then=self._start)
        elif given.key == "e" and self._check_is_editable:
            await self.leave(then=self._edit_check)
        elif given.key in fixes or (given.key == "r" and self._ended):
            fix = self._rehearsal.ticks[fixes[given.key]].fix if given.key in fixes else None
            self._began, self._ended, self._problem = time.monotonic(), 0.0, ""
            self.run_worker(self._rehearse(fix.apply if fix else None, again=True))

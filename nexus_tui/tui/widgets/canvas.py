"""A widget that shows ready-made lines and repaints only those that changed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from nexus_tui.core.base.text import one_line
from nexus_tui.tui.present.lines import Line, plain, width_of
from nexus_tui.tui.themes import style_of

_WHEEL_STEP = 3
_LONGEST_PAINT_SECONDS, _WRITE_SECONDS = 0.3, 0.03


class Chosen(Message):
    """A command was chosen with the mouse."""

    def __init__(self, command: str) -> None:
        super().__init__()
        self.command = command


class Canvas(Widget):
    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.lines: Sequence[Line] = ()
        self._painted = asyncio.Event()

    def draw(self, lines: Sequence[Line]) -> None:
        old, self.lines = self.lines, lines
        changed = [y for y in range(max(len(old), len(lines))) if old[y : y + 1] != lines[y : y + 1]]
        if changed:
            self._painted.clear()
            width = self.size.width
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    async def rendered(self) -> None:
        """Returns once Textual has taken what was drawn."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._painted.wait(), _LONGEST_PAINT_SECONDS)

    async def painted(self) -> None:
        """Returns once what was drawn has had time to reach the terminal. A busy thread would hold it up."""
        await self.rendered()
        await asyncio.sleep(_WRITE_SECONDS)

    def draw_whole(self, lines: Sequence[Line]) -> None:
        """Draws `lines` and becomes as tall as they are."""
        self.set_height(len(lines))
        self.draw(lines)

    def set_height(self, height: int | str) -> None:
        # Textual lays the screen out again on every assignment, changed or not.
        if str(self.styles.height) != str(height):
            self.styles.height = height

    def render_line(self, y: int) -> Strip:
        if self.lines:
            self._painted.set()
        return self.strip(y, self.size.width, self.app.theme)

    def strip(self, y: int, width: int, theme: str) -> Strip:
        spans = self.lines[y] if y < len(self.lines) else ()
        tones = groupby((span for span in spans if span.text), lambda span: span.tone)
        strip = Strip([Segment(one_line(plain(alike)), style_of(theme, tone)) for tone, alike in tones])
        return strip.adjust_cell_length(width, style_of(theme, ""))

    def on_click(self, event: events.Click) -> None:
        spans = self.lines[event.y] if 0 <= event.y < len(self.lines) else ()
        hit = next((span for at, span in enumerate(spans, 1) if width_of(spans[:at]) > event.x), None)
        if hit and hit.command:
            self.post_message(Chosen(hit.command))

    def wheel(self, event: events.MouseEvent, steps: int) -> None:
        """Scrolls, in a canvas that can."""

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.wheel(event, _WHEEL_STEP)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.wheel(event, -_WHEEL_STEP)

"""Every private name of Textual that we use, and every method of its that we override for a reason it did not intend.

`tests/tui/test_textual_compat.py` says which of them a new version of Textual has changed.
"""

from collections.abc import Sequence
from typing import Any

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.filter import LineFilter
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class CompatApp(App[None]):
    crash: Exception | None = None
    """The error that ended the app, if one did."""
    glyph_filters: Sequence[LineFilter] = ()

    def receive(self, event: events.Key | events.Paste) -> None:
        """Gets every key and paste, in place of Textual's bindings and focus."""
        raise NotImplementedError

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.app_focus = True
            self.receive(event)
        else:
            await super().on_event(event)

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own filters only convert colours, and the themes already hold the right ones.
        return self.glyph_filters

    def write_to_terminal(self, sequence: str) -> None:
        if self._driver and not self.is_headless:
            self._driver.write(sequence)

    def _set_pointer_shape(self, shape: str) -> None:
        """The pointer never changes here, and Textual ends that sequence with the character that rings the bell."""

    def _handle_exception(self, error: Exception) -> None:
        """Textual has no public way to keep its traceback off the terminal."""
        self.crash = self.crash or error
        super()._handle_exception(error)
        self._exit_renderables.clear()


class Undecorated(Widget):
    """A widget with no border, padding or opacity. Textual's pass for those costs as much as all our drawing."""

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]
        for each in self.app.get_line_filters():
            strips = [strip.apply_filter(each, self.styles.background) for strip in strips]
        return strips


class NotWatchingTheApp:
    """A text area watches the app's theme, which keeps it alive for ever. No theme changes under a dialog."""

    def watch(self, obj: DOMNode, attribute_name: str, callback: Any, init: bool = True) -> None:
        if not isinstance(obj, App):
            super().watch(obj, attribute_name, callback, init)  # type: ignore[misc]

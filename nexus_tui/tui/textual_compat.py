"""Every private name of Textual that we use, and every method of its that we override for a reason it did not intend.

`tests/tui/test_textual_compat.py` says which of them a new version of Textual has changed.
"""

import os
import re
import signal
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import IO, Any, cast

from textual import _xterm_parser, events
from textual.app import App
from textual.dom import DOMNode
from textual.drivers import linux_driver
from textual.drivers._writer_thread import WriterThread
from textual.filter import LineFilter
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

_TEXTUALS_LONGEST_SEQUENCE, _LONGEST_SEQUENCE = 32, 1 << 16
_KITTY_TEXT = re.compile(r"\x1b\[[\d:]*;[\d:]*;(\d+(?::\d+)+)u")


class KeyParser(_xterm_parser.XTermParser):
    """Corrects how Textual reads the keyboard."""

    _hung_up = False

    def tick(self) -> Iterable[Message]:
        # Only a shell's own jobs get a signal when their terminal closes. Textual would read it for ever.
        if not (self._hung_up or os.isatty(0)):
            self._hung_up = True
            os.kill(os.getpid(), signal.SIGHUP)
        return super().tick()

    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        if sequence.endswith("u") and (text := _KITTY_TEXT.fullmatch(sequence)):
            # An input method commits a whole phrase as one sequence of the kitty protocol.
            codes = (int(code) for code in text[1].split(":") if len(code) < 8)
            return [events.Key(chr(code), chr(code)) for code in codes if 32 <= code <= sys.maxunicode]
        if len(sequence) > _TEXTUALS_LONGEST_SEQUENCE:
            return []
        if len(sequence) == 2 and sequence[0] == "\x1b" and sequence[1] in "0123456789":
            # Textual takes Esc and then a digit for the symbol that Option and that digit type on a Mac.
            return [events.Key("escape", "\x1b"), events.Key(sequence[1], sequence[1])]
        if sequence == "\x1b\r":
            # Textual reports a plain Enter, which would send a text that the user meant to go on with.
            return [events.Key("alt+enter", None)]
        return super()._sequence_to_key_events(sequence, alt)


class _Output:
    """Drops what a closed terminal refuses. Textual's writer would die of it, and the app then wait on it for ever."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._file.flush()


def correct_the_driver() -> None:
    vars(linux_driver)["WriterThread"] = lambda file: WriterThread(cast(IO[str], _Output(file)))
    vars(linux_driver)["XTermParser"] = KeyParser
    vars(_xterm_parser)["_MAX_SEQUENCE_SEARCH_THRESHOLD"] = _LONGEST_SEQUENCE


class CompatApp(App[None]):
    crash: Exception | None = None
    """The error that ended the app, if one did."""
    glyph_filters: Sequence[LineFilter] = ()

    def __init__(self, *, ansi_color: bool) -> None:
        correct_the_driver()
        super().__init__(ansi_color=ansi_color)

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

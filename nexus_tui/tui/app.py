"""Wires the watcher, the input queue and the screens together."""

import asyncio
import signal
from collections.abc import Sequence

from textual import events
from textual.app import App
from textual.filter import LineFilter
from textual.message import Message

from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.desk import Desk, Options
from nexus_tui.tui.dialogs.base import Dialog
from nexus_tui.tui.inputs import Input, InputQueue
from nexus_tui.tui.themes import NO_COLOUR, THEMES, AsciiFilter, choose_theme
from nexus_tui.tui.watch import Watcher
from nexus_tui.tui.widgets.canvas import Chosen

_TICK_SECONDS = 10


class Changed(Message):
    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Changed)


class Fault(Message):
    def __init__(self, error: Exception) -> None:
        super().__init__()
        self.error = error


class Dashboard(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "nexus-tui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, workspace: Workspace, options: Options) -> None:
        theme = choose_theme(options.theme or workspace.config.theme)
        super().__init__(ansi_color=theme == NO_COLOUR)
        for each in THEMES:
            self.register_theme(each)
        self.theme = theme
        self._glyph_filters = [AsciiFilter()] if options.ascii or workspace.config.ascii else []
        self.workspace = workspace
        self.desk = Desk(workspace, options)
        self.inputs = InputQueue(self._take, lambda: self._receiver.typing)
        self.watcher = Watcher(workspace, self._post_change, self._post_fault)
        self.faults: list[Exception] = []
        """Unexpected errors that the dashboard survived."""
        self.crash: Exception | None = None

    def get_default_screen(self) -> Desk:
        return self.desk

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own filters only convert colours, and the themes already hold the right ones.
        return self._glyph_filters

    def on_mount(self) -> None:
        self.set_interval(_TICK_SECONDS, self._tick)
        # The history and the specs wait for the first paint, or they would compete with it.
        self.call_after_refresh(self.watcher.start)
        if not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def on_unmount(self) -> None:
        self.inputs.stop()
        self.watcher.stop()
        if not self.workspace.readonly:
            self.workspace.observer.mark_looked()
            self.workspace.observer.save_activity()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.app_focus = True
            self.inputs.put(Input.of(event))
        else:
            await super().on_event(event)

    def on_chosen(self, message: Chosen) -> None:
        self.inputs.put(Input(command=message.command))

    def on_changed(self) -> None:
        self.desk.watch_mode = self.watcher.mode
        self.desk.follow()
        if isinstance(self.screen, Dialog):
            self.screen.redraw()

    def on_fault(self, message: Fault) -> None:
        self.faults.append(message.error)
        self.desk.say(f"Something went wrong: {log_crash(message.error)}", "bad")

    @property
    def _receiver(self) -> Dialog | Desk:
        return self.screen if isinstance(self.screen, Dialog) else self.desk

    async def _take(self, given: Input) -> None:
        try:
            await self._receiver.take(given)
        except Exception as error:
            self._post_fault(error)

    async def _tick(self) -> None:
        self._post_change()
        if not self.workspace.readonly:
            await asyncio.to_thread(self.workspace.observer.save_activity)

    def _post_change(self) -> None:
        self.post_message(Changed())

    def _post_fault(self, error: Exception) -> None:
        self.post_message(Fault(error))

    def _handle_exception(self, error: Exception) -> None:
        """Textual has no public way to keep its traceback off the terminal."""
        self.crash = self.crash or error
        super()._handle_exception(error)
        self._exit_renderables.clear()

"""Wires the lookout, the input queue and the screens together."""

import asyncio
import gc
from collections.abc import Sequence

from textual import events
from textual.app import App
from textual.filter import LineFilter
from textual.message import Message

from nexus_tui.core import attention
from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.fleet import Fleet
from nexus_tui.core.snapshot import Snapshot
from nexus_tui.core.watch.fleet_watcher import FleetWatcher
from nexus_tui.tui.alerts import Alerts
from nexus_tui.tui.dialogs.base import Dialog
from nexus_tui.tui.inputs import Input, InputQueue
from nexus_tui.tui.main_screen import Desk, Options
from nexus_tui.tui.safety import ENDING_SIGNALS
from nexus_tui.tui.themes import NO_COLOUR, THEMES, AsciiFilter, choose_theme
from nexus_tui.tui.views.tabs import TABS, prepare_views
from nexus_tui.tui.widgets.canvas import Chosen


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

    def __init__(self, fleet: Fleet, options: Options) -> None:
        config = fleet.first.config
        theme = choose_theme(options.theme or config.theme)
        super().__init__(ansi_color=theme == NO_COLOUR)
        for each in THEMES:
            self.register_theme(each)
        self.theme = theme
        self._glyph_filters = [AsciiFilter()] if options.ascii or config.ascii else []
        self.fleet, self.alerts = fleet, Alerts(self._write_to_terminal)
        self.desk = Desk(fleet, options, self.alerts)
        self.inputs = InputQueue(self._take, lambda: self._receiver.typing)
        self.watcher = FleetWatcher(fleet, self._post_change, self._post_fault, self._prepare)
        self.faults: list[Exception] = []
        """Unexpected errors that the dashboard survived."""
        self.crash: Exception | None = None
        # Not asked of the collector: `gc.get_freeze_count` walks every frozen object.
        self._frozen = False

    def get_default_screen(self) -> Desk:
        return self.desk

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own filters only convert colours, and the themes already hold the right ones.
        return self._glyph_filters

    def on_load(self) -> None:
        for number in () if self.is_headless else ENDING_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def on_mount(self) -> None:
        # After Ctrl+Z and `fg` the terminal is blank, though nothing of ours has changed.
        self.app_resume_signal.subscribe(self, lambda _: self.refresh(layout=True))
        # Whatever is slow to read waits for the first paint, or it would compete with it.
        self.call_after_refresh(self.watcher.start, TABS[self.desk.nav.tab].part)

    def on_unmount(self) -> None:
        self.inputs.stop()
        self.watcher.stop()
        for workspace in self.desk.places.looked_at:
            if not workspace.readonly:
                workspace.observer.mark_looked()
                workspace.observer.save_activity()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.app_focus = True
            self.inputs.put(Input.of(event))
        else:
            await super().on_event(event)

    def on_chosen(self, message: Chosen) -> None:
        self.inputs.put(Input(command=message.command))

    def on_changed(self) -> None:
        # The watchers may still report while the screens are being taken down.
        if not self.screen_stack:
            return
        self.desk.watch_mode = self.watcher.mode
        self.desk.follow()
        if isinstance(self.screen, Dialog):
            self.screen.redraw()

    def on_fault(self, message: Fault) -> None:
        self.faults.append(message.error)
        self.desk.watch_mode = self.watcher.mode
        self.desk.say(f"Something went wrong: {log_crash(message.error)}", "bad")

    @property
    def _receiver(self) -> Dialog | Desk:
        return self.screen if isinstance(self.screen, Dialog) else self.desk

    async def _take(self, given: Input) -> None:
        try:
            await self._receiver.take(given)
        except Exception as error:
            self._post_fault(error)
        self.watcher.foremost = self.desk.places.shown.root

    def _prepare(self, snapshot: Snapshot) -> None:
        """Runs in the lookout's threads."""
        attention.needs(snapshot, self.fleet.first.clock())
        if snapshot.complete and snapshot.paths.root == self.watcher.foremost:
            prepare_views(snapshot, self.desk.places.scene.width)
            if not (self.is_headless or self._frozen):
                self._frozen = True
                # What has been loaded by now mostly stays, and each collection would walk all of it during some key.
                gc.freeze()
                # Collections are cheap from here on, and closed dialogs are freed only by a full one.
                gc.set_threshold(2000, 5, 5)

    def _write_to_terminal(self, sequence: str) -> None:
        if self._driver and not self.is_headless:
            self._driver.write(sequence)

    def _post_change(self) -> None:
        self.post_message(Changed())

    def _post_fault(self, error: Exception) -> None:
        self.post_message(Fault(error))

    def _set_pointer_shape(self, shape: str) -> None:
        """The pointer never changes here, and Textual ends that sequence with the character that rings the bell."""

    def _handle_exception(self, error: Exception) -> None:
        """Textual has no public way to keep its traceback off the terminal."""
        self.crash = self.crash or error
        super()._handle_exception(error)
        self._exit_renderables.clear()

"""Wires the watcher, the input queue and the screens together."""

import asyncio
from contextlib import nullcontext

from textual import events
from textual.message import Message

from nexus_tui.core.base import garbage, log
from nexus_tui.core.base.crashes import log_crash
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.needs import attention
from nexus_tui.core.watch.fleet import Fleet
from nexus_tui.core.watch.fleet_watcher import FleetWatcher
from nexus_tui.tui.alerts import Alerts
from nexus_tui.tui.commands.areas.general import SUSPEND
from nexus_tui.tui.commands.stale_key_guard import split_escape
from nexus_tui.tui.dialogs.base import Dialog
from nexus_tui.tui.inputs import Input, InputQueue
from nexus_tui.tui.main_screen import MainScreen, Options
from nexus_tui.tui.safety import ENDING_SIGNALS
from nexus_tui.tui.textual_compat import CompatApp
from nexus_tui.tui.themes import NO_COLOUR, THEMES, AsciiFilter, choose_theme
from nexus_tui.tui.views.tabs import TABS, prepare_views
from nexus_tui.tui.widgets.canvas import Chosen
from nexus_tui.tui.widgets.panes import Panes


class Changed(Message):
    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Changed)


class Fault(Message):
    def __init__(self, error: Exception) -> None:
        super().__init__()
        self.error = error


class Dashboard(CompatApp):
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
        # Assigning the theme would have the style sheet parsed and the first screen painted a second time.
        self.set_reactive(CompatApp.theme, theme)
        self.stylesheet.set_variables(self.get_css_variables())
        dark = self.current_theme.dark
        self.update_classes({"-dark-mode": dark, "-light-mode": not dark}, update=False)
        self.glyph_filters = [AsciiFilter()] if options.ascii or config.ascii else []
        self.fleet, self.alerts = fleet, Alerts(self.write_to_terminal)
        self.main = MainScreen(fleet, options, self.alerts)
        self.inputs = InputQueue(self._take, lambda: self._receiver.typing)
        self.watcher = FleetWatcher(fleet, self._post_change, self._post_fault, self._prepare)
        self.faults: list[Exception] = []
        """Unexpected errors that the dashboard survived."""

    def get_default_screen(self) -> MainScreen:
        return self.main

    def on_load(self) -> None:
        for number in () if self.is_headless else ENDING_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def on_mount(self) -> None:
        # After Ctrl+Z and `fg` the terminal is blank, so everything must be painted again.
        self.app_resume_signal.subscribe(self, lambda _: self.refresh(layout=True))
        # Whatever is slow to read waits for the first paint, or it would compete with it.
        if self.fleet.first.observer.latest.state.tasks.unread:
            self.run_worker(self._show_tasks_then_watch())
        else:
            self.call_after_refresh(self._watch)

    async def _show_tasks_then_watch(self) -> None:
        """Decoding a large history stops every other thread, so it must not begin before the tasks are painted."""
        panes = self.main.query_one(Panes)
        await panes.rendered()
        # Whatever is wrong is met again, and reported, by the watcher.
        with log.surviving(Exception), nullcontext() if self.is_headless else garbage.kept_for_good():
            await asyncio.to_thread(self.fleet.first.observer.refresh, "state")
        self.on_changed()
        await panes.painted()
        self._watch()

    def _watch(self) -> None:
        self.watcher.start(TABS[self.main.browser.nav.tab].part)

    def on_unmount(self) -> None:
        self.inputs.stop()
        self.watcher.stop()
        for workspace in self.main.browser.selection.looked_at:
            if not workspace.readonly:
                workspace.observer.mark_looked()
                workspace.observer.save_activity()

    def receive(self, event: events.Key | events.Paste) -> None:
        given = Input.of(event)
        for each in [given] if self._receiver.typing else split_escape(given, self.main.browser.scene.keys):
            self.inputs.put(each)

    def on_chosen(self, message: Chosen) -> None:
        self.inputs.put(Input(command=message.command))

    def on_changed(self) -> None:
        # The watchers may still report while the screens are being taken down.
        if not self.screen_stack:
            return
        self.main.watch_mode = self.watcher.mode
        self.main.follow()
        if isinstance(self.screen, Dialog):
            self.screen.follow()

    def on_fault(self, message: Fault) -> None:
        self.faults.append(message.error)
        self.main.watch_mode = self.watcher.mode
        self.main.say(f"Something went wrong: {log_crash(message.error)}", "bad")

    @property
    def _receiver(self) -> Dialog | MainScreen:
        return self.screen if isinstance(self.screen, Dialog) else self.main

    async def _take(self, given: Input) -> None:
        try:
            receiver, suspends = self._receiver, given.key in self.main.browser.scene.keys.of[SUSPEND.id]
            if suspends and isinstance(receiver, Dialog) and not (receiver.undoes_typing or given.text):
                self.main.suspend()
            else:
                await receiver.take(given)
        except Exception as error:
            self._post_fault(error)
        self.watcher.foremost = self.main.browser.selection.shown.root

    def _prepare(self, snapshot: Snapshot) -> None:
        """Runs in the watcher's threads."""
        attention.needs(snapshot, self.fleet.first.clock())
        if snapshot.complete and snapshot.paths.root == self.watcher.foremost:
            prepare_views(snapshot, self.main.browser.selection.scene.width)
            if not self.is_headless:
                garbage.settle_in()

    def _post_change(self) -> None:
        self.post_message(Changed())

    def _post_fault(self, error: Exception) -> None:
        self.post_message(Fault(error))

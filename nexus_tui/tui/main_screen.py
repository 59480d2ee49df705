"""The main screen: it turns a key into a command, and draws the current scene. Handlers know it as `Ui`."""

import asyncio
import os
import signal
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar

from textual.app import ComposeResult
from textual.screen import Screen
from textual.timer import Timer

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Written
from nexus_tui.core.watch.fleet import Fleet
from nexus_tui.tui.alerts import Alerts
from nexus_tui.tui.browser import Browser
from nexus_tui.tui.commands import available
from nexus_tui.tui.commands.available import Offer
from nexus_tui.tui.commands.keyboard import Keyboard, footer_hints
from nexus_tui.tui.dialogs.base import Dialog
from nexus_tui.tui.inputs import Input, edit_query
from nexus_tui.tui.present import bars
from nexus_tui.tui.present.lines import Span
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow
from nexus_tui.tui.target import Target
from nexus_tui.tui.themes import NO_COLOUR
from nexus_tui.tui.ui import handler_for
from nexus_tui.tui.views.tabs import TABS
from nexus_tui.tui.widgets.panes import Panes
from nexus_tui.tui.workspace_selection import WorkspaceSelection

T = TypeVar("T")
_NOTICE_SECONDS = 6
_PATIENCE_SECONDS = 0.5


@immutable
class Options:
    view: TabName = "now"
    ascii: bool = False
    theme: str | None = None
    demo: bool = False
    ref: str | None = None
    """The object to start on."""


class MainScreen(Screen[None]):
    def __init__(self, fleet: Fleet, options: Options, alerts: Alerts) -> None:
        super().__init__()
        self._options, self._alerts, self._keyboard = options, alerts, Keyboard()
        self.watch_mode = "live"
        self._notice: Span | None = None
        self._notice_timer: Timer | None = None
        self._notice_at = 0.0
        self._search_running = False
        self._touched = False
        """The user has pressed a key or moved the cursor."""
        self._panes = Panes(fleet.first.read_document)
        self._selection = WorkspaceSelection(fleet, options.view)
        self.browser = Browser(self._selection, self._panes)

    def compose(self) -> ComposeResult:
        yield self._panes

    async def on_mount(self) -> None:
        self.rebuild()
        if self._options.ref:
            from nexus_tui.tui.actions.navigation import to_ref

            self._touched = True
            await self.attempt(partial(to_ref, self, self._options.ref))
            self.redraw()

    def on_resize(self) -> None:
        self.rebuild()

    def on_row_list_moved(self) -> None:
        self._touched = True
        self.redraw()

    # Drawing

    def follow(self) -> None:
        """Shows what others have changed."""
        browser = self.browser
        before = None if self.leave_if_gone() else browser.view.cursor.row
        if not (self._touched or browser.scene.snapshot.complete):
            # The most pressing row may come from the history or the specs, which are still arriving.
            browser.view.start_afresh()
            before = None
        self.rebuild()
        after = browser.view.cursor.row
        self._keyboard.guard.follow(before, after)
        if browser.reading and before and (after is None or after.key != before.key):
            browser.reading = False
            self.say("What you were reading is no longer here.")

    def leave_if_gone(self) -> bool:
        """Leaves a workspace that no longer exists. This waits while a dialog is open."""
        fleet, name = self._selection.fleet, self.browser.scene.name
        gone = self._selection.shown.root not in fleet.members and self.is_active
        if gone:
            self.browser.switch(fleet.first.root)
            self.say(f"The workspace {name} is gone.", "warn")
        return gone

    def rebuild(self) -> None:
        self.browser.catch_up()
        self.redraw()

    def redraw(self) -> None:
        browser, width = self.browser, self.app.size.width
        scene, subject, here = browser.scene, browser.subject, browser.here()
        self._alerts.see(scene)
        titles = {name: (name.capitalize(), TABS[name].short) for name in browser.nav.shown(scene)}
        top = [
            bars.title_line(scene, width, self.watch_mode, self._options.demo),
            bars.tabs_line(scene, width, titles, browser.nav.tab),
        ]
        written = self._selection.last_written
        place = self._selection.fleet.names[written.root] if written is not self._selection.shown else ""
        bottom = [
            *bars.notice_lines(self._notice, width),
            *(
                [bars.query_line(*browser.query_parts, browser.typing, width, busy=browser.view.searching)]
                if browser.typing or browser.query
                else []
            ),
            *([bars.marks_line(len(here.marked), width)] if here.marked else []),
            *(bars.step_line(scene, step, place, width) for step in written.journal.recent[-1:]),
            bars.footer_line(scene, None if browser.typing else footer_hints(here), width),
        ]
        page = (subject.key, subject.page(scene)) if subject else None
        self._panes.show(top, bottom, browser.view.cursor, page, browser.reading)

    def say(self, message: str, tone: str = "") -> None:
        self._notice, self._notice_at = Span(message, tone), time.monotonic() if tone == "bad" else 0.0
        if self._notice_timer:
            self._notice_timer.stop()
        self._notice_timer = None if tone == "bad" else self.set_timer(_NOTICE_SECONDS, self._clear_notice)
        self.redraw()

    def _clear_notice(self) -> None:
        self._notice = None
        self.redraw()

    # Keys and commands

    @property
    def typing(self) -> bool:
        return self.browser.typing

    async def take(self, given: Input) -> None:
        self._touched = True
        # A key that was pressed before the notice appeared must not sweep it away unread.
        self._notice = self._notice if given.at < self._notice_at else None
        if self.browser.typing and self._type(given):
            self.redraw()
            if self.browser.view.searching and not self._search_running:
                self._search_running = True
                self.run_worker(self._search())
            return
        self._end_search()
        self.browser.typing = self.browser.typing and given.key in ("up", "down")
        meant = self._keyboard.interpret(given, self.browser.here())
        if isinstance(meant, Offer):
            await self.run(meant)
        elif meant and not self._notice:
            self.say(meant, "warn")
        else:
            self.redraw()

    async def run(self, offer: Offer) -> None:
        command, home = offer.command, offer.item.scene
        workspace = self._selection.workspace_at(home.snapshot.paths.root)
        if workspace is None:
            self.say(f"The workspace {home.name} is gone.", "warn")
            return
        if command.writes and workspace.readonly:
            self.say("Read-only: nothing can be changed from here.", "warn")
            return
        items, left_out = available.sort_group(offer) if offer.group else ([offer.item], [])
        target = Target(command, workspace, tuple(items), self._selection, tuple(left_out), bool(offer.group))
        stays = target.on_screen or not command.needs_its_workspace
        if stays or self.browser.go_there(OtherWorkspaceRow(target.subject, home)):
            await self.attempt(partial(handler_for(command), self, target))
        self.redraw()

    async def attempt(self, action: Callable[[], Awaitable[object]]) -> None:
        try:
            await action()
        except Error as error:
            self.browser.catch_up()
            self.say(self.explain(error), "bad")

    def explain(self, error: Error) -> str:
        return str(error).replace(f"{self._selection.shown.root}/", "")

    def _type(self, given: Input) -> bool:
        """Gives the input to the filter, and says whether the filter took it."""
        if given.command or given.key in ("up", "down", "ctrl+c", "ctrl+q", "ctrl+z"):
            return False
        self.browser.typing = given.key not in ("enter", "escape")
        before, after = ("", "") if given.key == "escape" else edit_query(*self.browser.query_parts, given)
        self.browser.after_cursor = len(after) if self.browser.typing else 0
        if before + after != self.browser.query and not self.browser.set_query(before + after):
            self._notice = Span("No match.", "warn")
        return True

    async def _search(self) -> None:
        try:
            await self._panes.painted()
            while (view := self.browser.view).searching:
                search = view.search(scene := self.browser.scene)
                await asyncio.to_thread(search.run)
                view.finish_search(search, scene)
        finally:
            self._search_running = False
        self.rebuild()

    def _end_search(self) -> None:
        """A command must see every match, so it does not wait for the thread."""
        if self.browser.view.searching:
            self.browser.view.searching = False
            self.browser.catch_up()

    # What handlers ask for

    async def open(self, dialog: Dialog) -> None:
        dialog.host = self
        await self.app.push_screen(dialog)

    async def write(
        self, target: Target[Any], label: str, service: Callable[[], Written[T]], about: str = "*"
    ) -> T:
        from nexus_tui.core.user_writes import perform

        return await self._in_thread(target, partial(perform, target.workspace, label, service, about))

    async def write_each(
        self,
        target: Target[Any],
        label: Callable[[int], str],
        services: Sequence[Callable[[], Written[T]]],
        about: str = "*",
    ) -> list[T | Error]:
        from nexus_tui.core.user_writes import perform_each

        def announced() -> Iterator[Callable[[], Written[T]]]:
            for number, service in enumerate(services, 1):
                self.app.call_from_thread(self._show_progress, f"Working on {number} of {len(services)}…")
                yield service

        perform = partial(perform_each, target.workspace, label, announced(), about)
        return await self._in_thread(target, perform, shows_progress=True)

    async def _in_thread(
        self, target: Target[Any], perform: Callable[[], T], shows_progress: bool = False
    ) -> T:
        waiting = partial(self._show_progress, "Waiting for another program to finish writing…")
        timer = self.set_timer(_PATIENCE_SECONDS, None if shows_progress else waiting)
        try:
            with self.own_write():
                result = await asyncio.to_thread(perform)
            if target.is_group:
                self.browser.view.cursor.clear_marks()
            return result
        finally:
            timer.stop()
            self._clear_notice()

    def _show_progress(self, message: str) -> None:
        if isinstance(self.app.screen, Dialog):
            self.app.screen.draw_bottom([], message, "warn")
        else:
            self.say(message, "warn")

    @contextmanager
    def own_write(self) -> Iterator[None]:
        self._alerts.muted = True
        try:
            yield
            self.rebuild()
            self._keyboard.guard.own_write()
        finally:
            self._alerts.muted = False

    def hand_over_terminal(self) -> AbstractContextManager[None]:
        return nullcontext() if self.app.is_headless else self._suspended()

    @contextmanager
    def _suspended(self) -> Iterator[None]:
        failure = None
        # Textual does not take the terminal back if an exception passes through `suspend`.
        with self.app.suspend():
            try:
                yield
            except Exception as error:
                failure = error
        if failure:
            raise failure

    def copy(self, text: str) -> None:
        self.app.copy_to_clipboard(text)

    def switch_theme(self) -> None:
        if self.app.theme == NO_COLOUR:
            self.say("NO_COLOR is set, so there is no theme to switch.")
        else:
            self.app.theme = "light" if self.app.theme == "dark" else "dark"

    def suspend(self) -> None:
        if self.app.is_headless or os.getpgrp() == os.getsid(0):
            self.say("No shell would take the terminal over, so the dashboard stays.", "warn")
        else:
            # The whole group stops, or the shell would go on waiting for a wrapper such as `uv run`.
            with self.hand_over_terminal():
                os.killpg(os.getpgrp(), signal.SIGTSTP)

    def quit(self) -> None:
        self.app.exit()

"""The main screen: it turns a key into a command, and draws the current scene."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path

from textual.app import ComposeResult
from textual.screen import Screen
from textual.timer import Timer

from nexus_tui.core.base.errors import Error
from nexus_tui.core.fleet import Fleet
from nexus_tui.core.needs import Need
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.alerts import Alerts
from nexus_tui.tui.commands import available
from nexus_tui.tui.commands.stale_key_guard import Aim
from nexus_tui.tui.commands.table import COMMANDS, Command, command_for
from nexus_tui.tui.inputs import Input, edit_query
from nexus_tui.tui.present import bars
from nexus_tui.tui.present.lines import Span
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow
from nexus_tui.tui.views.base import View
from nexus_tui.tui.views.tabs import TABS, Navigator
from nexus_tui.tui.widgets.panes import Panes, list_width
from nexus_tui.tui.workspace_selection import Places

_NOTICE_SECONDS = 6


@dataclass(frozen=True, slots=True)
class Options:
    view: str = "now"
    ascii: bool = False
    theme: str | None = None
    demo: bool = False
    ref: str | None = None
    """The object to start on."""


class Desk(Screen[None]):
    """`workspace`, `scene`, `subject` and `target` are for commands, and so belong to the row's own workspace."""

    def __init__(self, fleet: Fleet, options: Options, alerts: Alerts) -> None:
        super().__init__()
        self.places, self._options, self.alerts = Places(fleet, options.view), options, alerts
        self.watch_mode = "live"
        self.reading = False
        """The preview fills the screen."""
        self.typing = False
        """Keys go to the filter."""
        self._notice: Span | None = None
        self._notice_timer: Timer | None = None
        self._notice_at = 0.0
        self.aim, self._touched = Aim(), False
        self._meant: Subject | None = None
        self.panes = Panes(fleet.first.read_document)
        self.reader = self.panes.reader

    def compose(self) -> ComposeResult:
        yield self.panes

    async def on_mount(self) -> None:
        self.rebuild()
        if self._options.ref:
            self._touched = True
            await self.run_command(replace(COMMANDS["settings"], argument=self._options.ref))

    def on_resize(self) -> None:
        self.rebuild()

    def on_row_list_moved(self) -> None:
        self._touched = True
        self.redraw()

    @property
    def workspace(self) -> Workspace:
        return self.places.acting

    @property
    def scene(self) -> Scene:
        return self.places.acting_scene

    @property
    def nav(self) -> Navigator:
        return self.places.nav

    @property
    def view(self) -> View:
        return self.nav.view

    @property
    def subject(self) -> Subject | None:
        return self._unwrapped(self.view.cursor.subject)

    @property
    def target(self) -> Subject | None:
        """What a writing key acts on: the row under the cursor, as the user last saw it."""
        return self._unwrapped(self._meant) or self.subject

    @property
    def query_text(self) -> str:
        return self.reader.needle if self.reading else self.view.query

    def follow(self) -> None:
        """Shows what others have changed."""
        before = None if self.leave_if_gone() else self.view.cursor.subject
        if not (self._touched or self.places.scene.snapshot.complete):
            # The most pressing row may come from the history or the specs, which are still arriving.
            self.view.start_afresh()
            before = None
        self.rebuild()
        after = self.view.cursor.subject
        self.aim.follow(before, after)
        if self.reading and before and (after is None or after.key != before.key):
            self.reading = False
            self.say("What you were reading is no longer here.")

    @contextmanager
    def own_write(self) -> Iterator[None]:
        """Shows what this block changes, without a bell and without re-aiming the next key."""
        self.alerts.muted = True
        try:
            yield
            self.rebuild()
            self.aim.own_write()
        finally:
            self.alerts.muted = False

    def leave_if_gone(self) -> bool:
        """Not from under a dialog, which would then act on another workspace."""
        gone, name = (
            self.places.shown.root not in self.places.fleet.members and self.is_active,
            self.places.scene.name,
        )
        if gone:
            self.switch(self.places.fleet.first.root)
            self.say(f"The workspace {name} is gone.", "warn")
        return gone

    def switch(self, root: Path) -> None:
        self.reading, self.reader.needle = False, ""
        self.places.switch(root)
        self.rebuild()

    def rebuild(self) -> None:
        self.catch_up()
        self.redraw()

    def catch_up(self) -> None:
        """Takes the latest snapshots and makes the visible view's rows from them. Every command ends in a redraw."""
        self.places.refresh(list_width(self.app.size.width))
        self.view.update(self.places.scene)
        self.alerts.see(self.places.scene)

    def redraw(self) -> None:
        width, scene, subject = self.app.size.width, self.places.scene, self.view.cursor.subject
        titles = {name: (TABS[name].title, TABS[name].short) for name in self.nav.shown(scene)}
        top = [
            bars.title_line(scene, width, self.watch_mode, self._options.demo),
            bars.tabs_line(scene, width, titles, self.nav.tab),
        ]
        written = self.places.last_written
        place = self.places.fleet.names[written.root] if written is not self.places.shown else ""
        bottom = [
            *bars.notice_lines(self._notice, width),
            *(
                [bars.query_line(self.query_text, self.typing, width)]
                if self.typing or self.query_text
                else []
            ),
            *(bars.step_line(scene, step, place, width) for step in written.journal.recent[-1:]),
            bars.footer_line(scene, None if self.typing else self.offered(), width),
        ]
        self.panes.show(
            top,
            bottom,
            self.view.cursor,
            (subject.key, subject.page(scene)) if subject else None,
            self.reading,
        )

    def say(self, message: str, tone: str = "") -> None:
        """Shows a notice until the next key. Unless it is bad news, it also fades by itself."""
        self._notice, self._notice_at = Span(message, tone), time.monotonic() if tone == "bad" else 0.0
        if self._notice_timer:
            self._notice_timer.stop()
        self._notice_timer = None if tone == "bad" else self.set_timer(_NOTICE_SECONDS, self.clear_notice)
        self.redraw()

    def clear_notice(self) -> None:
        self._notice = None
        self.redraw()

    def offered(self, *, with_writes: bool = False) -> list[Command]:
        found = available.offered(self.places.scene, self.nav, self.reading, bool(self.query_text))
        return [
            command for command in found if with_writes or not (command.writes and self.places.scene.readonly)
        ]

    async def take(self, given: Input) -> None:
        self._touched, self.places.visited = True, None
        # A key that was pressed before the notice appeared must not sweep it away unread.
        self._notice = self._notice if given.at < self._notice_at else None
        if self.typing and self._type(given):
            return
        self.typing = self.typing and given.key in ("up", "down")
        command = COMMANDS.get(given.command) or command_for(given.key, self.offered(with_writes=True))
        command, self._meant = self.aim.earlier(given, command, self.scene) or (command, None)
        try:
            if self.aim.is_stray_text(given, command, self.scene):
                self.say("No text box is open here, so those keys were ignored.", "warn")
            elif command:
                await self.run_command(command)
            else:
                self.redraw()
        finally:
            self._meant = None

    async def run_command(self, command: Command) -> None:
        if command.writes and self.workspace.readonly:
            self.say("Read-only: nothing can be changed from here.", "warn")
            return
        row = self._meant or self.view.cursor.subject
        if isinstance(row, OtherWorkspaceRow) and command.id in row.commands(self.scene):
            if row.root not in self.places.fleet.members:
                self.say(f"The workspace {row.home.name} is gone.", "warn")
                return
            if command.writes:
                self.places.visited = self.places.fleet.members[row.root]
            elif not self.go_there(row):
                return
        module, _, name = command.handler.rpartition(".")
        handler = getattr(import_module(f"nexus_tui.tui.actions.{module}"), name)
        await self.attempt(partial(handler, self, *(() if command.argument is None else (command.argument,))))
        self.redraw()

    def reach(self, wanted: Callable[[Need], bool]) -> Need | None:
        """The first such need within the view's reach. The command then acts in that need's workspace."""
        need = next(filter(wanted, self.view.within_reach(self.places.scene)), None)
        if need and need.root:
            self.places.visited = self.places.fleet.members.get(need.root)
        return need if need and need.root == self.workspace.root else None

    def go_there(self, row: OtherWorkspaceRow) -> bool:
        """Switches to the row's workspace, with the cursor on the same thing."""
        self.switch(row.root)
        self.nav.switch("now", to_top=True)
        found = self.view.reveal(row.inner.key, self.scene)
        self.redraw()
        return found

    async def attempt(self, action: Callable[[], Awaitable[object]]) -> None:
        try:
            await action()
        except Error as error:
            self.rebuild()
            self.say(self.explain(error), "bad")

    def explain(self, error: Error) -> str:
        """The error's message, with paths made short."""
        return str(error).replace(f"{self.places.shown.root}/", "")

    def set_query(self, query: str) -> None:
        if self.reading:
            self.reader.needle = query
            if not self.reader.find(again=False) and query.strip():
                self._notice = Span("No match.", "warn")
        else:
            self.view.query = query
        self.rebuild()

    def _unwrapped(self, subject: Subject | None) -> Subject | None:
        visited = self.places.visited
        return (
            subject.inner
            if isinstance(subject, OtherWorkspaceRow) and visited and subject.root == visited.root
            else subject
        )

    def _type(self, given: Input) -> bool:
        """Gives the input to the filter, and says whether the filter took it."""
        if given.command or given.key in ("up", "down", "ctrl+c", "ctrl+q"):
            return False
        self.typing = given.key not in ("enter", "escape")
        self.set_query("" if given.key == "escape" else edit_query(self.query_text, given))
        return True

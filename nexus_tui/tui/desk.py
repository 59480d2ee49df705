"""The main screen: bars, the list and its preview, drawn from the current scene."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from itertools import islice

from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen
from textual.timer import Timer

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.written import Final
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.aim import Aim
from nexus_tui.tui.inputs import Input, edit_query
from nexus_tui.tui.keymap import COMMANDS, FOOTER_ORDER, GLOBAL, Command, command_for
from nexus_tui.tui.present import bars
from nexus_tui.tui.present.lines import Line, Para, Span, dim, line, spread, wrap
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.views.base import View
from nexus_tui.tui.views.rows import Cursor
from nexus_tui.tui.views.tabs import TABS, Navigator
from nexus_tui.tui.widgets.canvas import Canvas
from nexus_tui.tui.widgets.pager import Pager
from nexus_tui.tui.widgets.row_list import RowList

WIDE = 100
_SHORTEST_WITH_PREVIEW = 16
_NOTICE_SECONDS = 6
_NOTICE_LINES = 4


@dataclass(frozen=True, slots=True)
class Options:
    view: str = "now"
    ascii: bool = False
    theme: str | None = None
    demo: bool = False
    ref: str | None = None
    """The object to start on."""


class Desk(Screen[None]):
    def __init__(self, workspace: Workspace, options: Options) -> None:
        super().__init__()
        self.workspace, self._options = workspace, options
        self.nav = Navigator(options.view)
        self.watch_mode = "live"
        self.reading = False
        """The preview fills the screen."""
        self.typing = False
        """Keys go to the filter."""
        self.scene = Scene(workspace.observer.latest, workspace.clock(), 80, {}, workspace.readonly)
        self._notice: Span | None = None
        self._notice_timer: Timer | None = None
        self._notice_at = 0.0
        self.aim, self._touched = Aim(), False
        self._meant: Subject | None = None
        self._top, self._bottom = Canvas(id="top"), Canvas(id="bottom")
        self._body = Container(id="body")
        self.list, self.pager = RowList(id="list"), Pager(workspace.read_document, id="pager")

    def compose(self) -> ComposeResult:
        yield self._top
        with self._body:
            yield self.list
            yield self.pager
        yield self._bottom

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
    def view(self) -> View:
        return self.nav.view

    @property
    def subject(self) -> Subject | None:
        return self.view.cursor.subject

    @property
    def query_text(self) -> str:
        return self.pager.needle if self.reading else self.view.query

    @property
    def target(self) -> Subject | None:
        """What a writing key acts on: the row under the cursor, as the user last saw it."""
        return self._meant or self.subject

    def follow(self) -> None:
        """Shows what others have changed."""
        before = self.subject
        if not (self._touched or self.scene.snapshot.complete):
            # The most pressing row may come from the history or the specs, which are still arriving.
            self.view.cursor, before = Cursor(), None
        self.rebuild()
        after = self.subject
        self.aim.follow(before, after)
        if self.reading and before and (after is None or after.key != before.key):
            self.reading = False
            self.say("What you were reading is no longer here.")

    def rebuild(self) -> None:
        """Takes the latest snapshot and makes the visible view's rows from it."""
        workspace, width = self.workspace, self.app.size.width
        list_width = width // 2 if width >= WIDE else width
        snapshot = workspace.observer.latest
        self.scene = Scene(snapshot, workspace.clock(), list_width, workspace.drafts.all, workspace.readonly)
        self.view.update(self.scene)
        self.redraw()

    def redraw(self) -> None:
        (width, height), scene, subject = self.app.size, self.scene, self.subject
        bottom = [*self._status_lines(width), self._keys_line(width)]
        title = bars.title_line(scene, width, self.watch_mode, self._options.demo)
        titles = {name: (TABS[name].title, TABS[name].short) for name in self.nav.shown(scene)}
        self._top.draw([title, bars.tabs_line(scene, width, titles, self.nav.tab)])
        self._bottom.draw_whole(bottom)
        wide = width >= WIDE
        previewing = subject is not None and (wide or height >= _SHORTEST_WITH_PREVIEW)
        self._body.set_class(wide, "wide")
        self._body.set_class(self.reading, "reading")
        self.pager.display = previewing or self.reading
        # The list's height ignores the status lines, so that a notice never scrolls it.
        share = min(len(self.view.cursor.rows), (height - 3) * 2 // 3)
        self.list.set_height(share if previewing and not wide else "1fr")
        self.list.show(self.view.cursor)
        if self.pager.display:
            self.pager.show(subject.key if subject else None, subject.page(scene) if subject else None)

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
        """The commands that work here and now, the most specific first."""
        subject, scene = self.subject, self.scene
        ids = [
            *(["find.next"] if self.reading and self.query_text else []),
            *(subject.commands(scene) if subject else ()),
            *(() if self.reading else self.view.commands(scene)),
            *GLOBAL,
        ]
        idle = {
            "open": subject is None or self.reading,
            "back": not (self.reading or self.nav.nested or self.view.narrowed),
            "edit": subject is None or subject.place(scene) is None,
            "copy": subject is None,
            "copy.text": subject is None,
        }
        commands = (COMMANDS[each] for each in dict.fromkeys(ids) if not idle.get(each))
        return [command for command in commands if with_writes or not (command.writes and scene.readonly)]

    async def take(self, given: Input) -> None:
        self._touched = True
        # A key that was pressed before the notice appeared must not sweep it away unread.
        self._notice = self._notice if given.at < self._notice_at else None
        if self.typing and self._type(given):
            return
        self.typing = self.typing and given.key in ("up", "down")
        command = COMMANDS.get(given.command) or command_for(given.key, self.offered(with_writes=True))
        command, self._meant = self.aim.earlier(given, command, self.scene) or (command, None)
        try:
            if self.aim.is_stray_text(given, command):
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
        module, _, name = command.handler.partition(".")
        handler = getattr(import_module(f"nexus_tui.tui.actions.{module}"), name)
        await self.attempt(partial(handler, self, *(() if command.argument is None else (command.argument,))))
        self.redraw()

    async def attempt(self, action: Callable[[], Awaitable[object]]) -> None:
        try:
            await action()
        except Error as error:
            self.rebuild()
            self.say(self.explain(error), "bad")

    def explain(self, error: Error) -> str:
        """The error's message, with paths made short."""
        return str(error).replace(f"{self.workspace.root}/", "")

    def set_query(self, query: str) -> None:
        if self.reading:
            self.pager.needle = query
            if not self.pager.find(again=False) and query.strip():
                self._notice = Span("No match.", "warn")
        else:
            self.view.query = query
        self.rebuild()

    def _type(self, given: Input) -> bool:
        """Gives the input to the filter, and says whether the filter took it."""
        if given.command or given.key in ("up", "down", "ctrl+c", "ctrl+q"):
            return False
        self.typing = given.key not in ("enter", "escape")
        self.set_query("" if given.key == "escape" else edit_query(self.query_text, given))
        return True

    def _status_lines(self, width: int) -> list[Line]:
        lines: list[Line] = []
        if self._notice:
            lines += islice(wrap(Para((self._notice,)), width), _NOTICE_LINES)
        if self.typing or self.query_text:
            lines.append(
                spread(
                    line(Span("/", "key"), self.query_text[-width // 3 * 2 :], "▏" * self.typing), (), width
                )
            )
        if steps := self.workspace.journal.recent:
            left = line(dim(f"{self.scene.time(steps[-1].at)} you "), steps[-1].label)
            undo = (Span("u", "key", "undo"), Span(" undo", "dim", "undo"))
            lines.append(spread(left, () if isinstance(steps[-1].edit, Final) else undo, width))
        return lines

    def _keys_line(self, width: int) -> Line:
        if self.typing:
            return bars.keys_line([("enter", "keep", ""), ("esc", "clear", "")], ("?", "help", "help"), width)
        offered = self.offered()
        shown = [each for each in offered if each.label and command_for(each.keys[0], offered) is each]
        shown.sort(key=lambda each: FOOTER_ORDER.index(each.id))
        hints = [(each.key_names[0], each.label, each.id) for each in shown if each.id != "help"]
        return bars.keys_line(hints, ("?", "help", "help"), width)

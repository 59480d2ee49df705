"""The viewer's screen: it draws the sheet, hands out the keys, and reads files in workers."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Mapping
from functools import partial
from typing import Any, TypeVar

from textual import events
from textual.app import ComposeResult

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error, ReadOnly
from nexus_tui.core.user.comments import Comment
from nexus_tui.tui.commands import in_viewer as commands
from nexus_tui.tui.commands.areas.general import HELP
from nexus_tui.tui.commands.command import Command
from nexus_tui.tui.dialogs.base import CANCEL_KEYS, Dialog
from nexus_tui.tui.inputs import Input, edit_query, split_query
from nexus_tui.tui.present import bars
from nexus_tui.tui.present.keys import key_name
from nexus_tui.tui.present.lines import Line, Span, crop, dim, line
from nexus_tui.tui.target import Target
from nexus_tui.tui.textual_compat import Undecorated
from nexus_tui.tui.ui import Ui
from nexus_tui.tui.viewer import frame
from nexus_tui.tui.viewer.file_rows import HEADING
from nexus_tui.tui.viewer.session import Session
from nexus_tui.tui.viewer.sheet import NotRead, Sheet
from nexus_tui.tui.viewer.spec import Reading, ViewerSpec
from nexus_tui.tui.widgets.canvas import Canvas, Chosen
from nexus_tui.tui.widgets.panes import WIDE

T = TypeVar("T")
Action = Callable[["Viewer"], Awaitable[None]]
_NEED_NO_FILE = (commands.SINCE, commands.RELOAD, commands.CLOSE, HELP)
_POLL_SECONDS = 3
_FILES_WIDTH = 34


def _files_width(width: int) -> int:
    return _FILES_WIDTH if width >= WIDE else 0


class _Body(Undecorated, Canvas):
    def wheel(self, event: events.MouseEvent, steps: int) -> None:
        self.post_message(Chosen(f"scroll {steps}"))

    def on_click(self, event: events.Click) -> None:
        if event.x >= _files_width(self.size.width):
            self.post_message(Chosen(commands.OPEN.id if event.chain == 2 else f"row {event.y}"))


class Viewer(Dialog):
    def __init__(
        self,
        ui: Ui,
        target: Target,
        spec: ViewerSpec,
        session: Session,
        actions: Mapping[Command[Any], Action],
    ) -> None:
        super().__init__(target)
        self._after_cursor = 0
        self.ui, self._actions = ui, actions
        self.spec, self.session, self._body = spec, session, _Body(id="pager")
        self._stamp: Hashable = spec.stamp(target.scene)
        self.needle, self._notice = "", Span("")
        self.deleted: list[Comment] = []
        self._preparing = self._reloading = False
        self._body_top = 1
        self._prepared: Hashable = None

    def compose(self) -> ComposeResult:
        yield self._body
        yield self.bottom

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, self._poll)

    def on_screen_resume(self) -> None:
        self.redraw()

    def on_unmount(self) -> None:
        if self.session.content.version and not self.target.workspace.readonly:
            with log.surviving(Error):
                self.spec.comments.mark_seen(self.session.content.version)

    @property
    def sheet(self) -> Sheet:
        return self.session.sheet

    def redraw(self) -> None:
        session, sheet, (width, height) = self.session, self.sheet, self.app.size
        if (stamp := self.spec.stamp(self.target.scene)) != self._stamp and not self._reloading:
            self._stamp, self._reloading = stamp, True
            self.run_worker(self._follow())
        try:
            self._draw_bottom(width)
            cautions = [session.content.caution]
            if session.since:
                cautions.append("Only what changed since your last review.")
            above = [crop(line(Span(f" {each}", "warn")), width) for each in cautions if each]
            self._body_top = 1 + len(above)
            room, beside = max(1, height - self._body_top - len(self.bottom.lines)), _files_width(width)
            sheet.lay_out(width - beside, room, self.needle)
            body = sheet.lines() or [line(dim(" Nothing has changed."))]
        except NotRead as missing:
            self.run_worker(self._read_then_redraw(missing.file))
            return
        counts = session.counts or {}
        if beside and sheet.files:
            body = frame.beside_files(body, sheet, counts, beside, room)
        self._body.draw([frame.title_line(self.spec.title, sheet, counts, width), *above, *body])
        if sheet.files and not self._preparing and self._prepared != self._view:
            self._preparing = True
            self.call_after_refresh(lambda: self.run_worker(self._prepare()))

    @property
    def _view(self) -> Hashable:
        """It changes whenever other lines come into view."""
        return (self.session, self.sheet.top, self.sheet.in_view()[-1])

    def _draw_bottom(self, width: int) -> None:
        lines: list[Line] = bars.notice_lines(self._notice if self._notice.text else None, width)
        if self.typing:
            hints = [("enter", "find", "enter"), ("esc", "clear", "escape")]
            lines += [bars.query_line(*self._query, True, width), bars.keys_line(hints, None, width)]
        else:
            lines.append(bars.keys_line(self._hints(), (self.key(HELP), "help", HELP.id), width))
        self.bottom.draw_whole(lines)

    def key(self, command: Command[Any]) -> str:
        """Empty if the user has given all its keys to other commands. The help still runs it."""
        return key_name(next(iter(self.target.scene.keys.of[command.id]), ""))

    def offered(self) -> list[Command[Any]]:
        return [*(each.command for each in self.spec.keys(self.target.scene)), *self._actions]

    def _hints(self) -> list[bars.Hint]:
        session, sheet = self.session, self.sheet

        def hints(labels: Mapping[Command[Any], str]) -> list[bars.Hint]:
            return [(self.key(each), label, each.id) for each, label in labels.items() if self.key(each)]

        if sheet.anchor:
            return [*hints({commands.COMMENT: "comment on these lines"}), ("esc", "cancel", "escape")]
        labels = {commands.NEXT_MATCH: "next match"} if self.needle else {}
        extra = {each.command: each.label for each in self.spec.keys(self.target.scene) if each.label}
        if sheet.files and sheet.file(sheet.cursor.file).fold_at(sheet.cursor.line):
            labels[commands.OPEN] = "unfold"
        elif sheet.files and not self.target.workspace.readonly:
            labels[commands.COMMENT] = "edit" if sheet.row.comment else "comment"
            if sheet.row.comment:
                labels[commands.DELETE] = "delete"
        if session.earlier:
            labels[commands.SINCE] = "all" if session.since else "since last"
        if any(not each.sent for each in sheet.comments):
            labels |= extra
        if sheet.files:
            labels |= {commands.READ: "read", commands.NEXT_CHANGE: "next"}
        last = {commands.FILES: "files", commands.FIND: "find"}
        return [*hints(labels | extra), ("esc", "back", "escape"), *hints(last)]

    async def _prepare(self) -> None:
        """Colours this screen and the next, and reads the files that the next key may need."""
        session, sheet = self.session, self.sheet
        try:
            await self._finish_reading()
            self._prepared = self._view
            for screens in (1, 2):
                for at in sheet.in_view(screens):
                    if at.line != HEADING and not (code := sheet.file(at.file).code).is_coloured(at.line):
                        await asyncio.to_thread(code.colour, at.line)
                self.redraw()
            # Asking for the rows lays them out, so that a page down only has to paint them.
            for index in (sheet.in_view(2)[-1].file + 1, sheet.top.file - 1):
                if 0 <= index < len(sheet.files) and not sheet.is_loaded(index):
                    await asyncio.to_thread(sheet.load, index)
            if session.counts is None:
                await asyncio.to_thread(session.count)
        except NotRead:
            pass
        finally:
            self._preparing = False
        self.redraw()

    async def _finish_reading(self) -> None:
        sheet = self.sheet
        for index in sheet.partly_loaded:
            await asyncio.to_thread(sheet.load, index)

    async def _read_then_redraw(self, index: int) -> None:
        await asyncio.to_thread(self.sheet.load, index)
        self.redraw()

    async def step(self, step: Callable[[Sheet], T]) -> T:
        """Takes a step on the sheet, first reading whichever files it turns out to need."""
        await self._finish_reading()
        while True:
            sheet = self.sheet
            try:
                return step(sheet)
            except NotRead as missing:
                await asyncio.to_thread(sheet.load, missing.file)

    async def _poll(self) -> None:
        if self.is_active and not self._reloading and self.spec.is_moving(self.target.scene):
            self._reloading = True
            self.run_worker(self._follow())

    async def _follow(self) -> None:
        try:
            await self.reload(self.session.since)
        except Error as error:
            self._notice = Span(f"This may be out of date. {self.host.explain(error)}", "bad")
        finally:
            self._reloading = False
        self.redraw()

    async def reload(self, since: str | None) -> None:
        old = self.session
        new = await asyncio.to_thread(Session, self.spec, since)
        if since != old.since or not new.shows_the_same_as(old):
            await asyncio.to_thread(new.count)
            cursor = None
            # The user may move while this is being worked out.
            while cursor != old.sheet.cursor:
                cursor = old.sheet.cursor
                await asyncio.to_thread(new.sheet.load_around, old.sheet)
            if self.session is old and not old.sheet.anchor:
                new.sheet.carry_on_from(old.sheet)
                self.session = new
        self.annotate()

    def annotate(self) -> None:
        self.sheet.annotate(self.spec.comments.all(), self.spec.comments.progress().read)

    def say(self, message: str, tone: str = "dim") -> None:
        self._notice = Span(message, tone)

    async def press(self, given: Input) -> None:
        self._notice = Span("")
        try:
            await (self._type(given) if self.typing else self._press(given.key))
        except Error as error:
            self.say(self.host.explain(error), "bad")
        if self.sheet.anchor and self.sheet.anchor.file != self.sheet.cursor.file:
            self.sheet.anchor = None
        if self.is_active:
            self.redraw()

    @property
    def _query(self) -> tuple[str, str]:
        return split_query(self.needle, self._after_cursor)

    async def _type(self, given: Input) -> None:
        self.typing = given.key not in ("enter", *CANCEL_KEYS)
        before, after = ("", "") if given.key in CANCEL_KEYS else edit_query(*self._query, given)
        self.needle, self._after_cursor = before + after, len(after) if self.typing else 0
        if given.key == "enter":
            await self.find(1)

    async def find(self, direction: int) -> None:
        if self.needle and self.sheet.files:
            session = self.session
            found = await asyncio.to_thread(session.find, self.needle, direction)
            if found is None:
                self.say("No match.", "warn")
            elif session is self.session:
                await self.step(lambda sheet: sheet.go(*found))

    async def to_file(self, index: int) -> None:
        await self.step(lambda sheet: sheet.go(max(0, min(index, len(sheet.files) - 1)), to_top=True))

    async def run(self, command: Command[Any]) -> None:
        sheet = self.sheet
        if added := next(
            (each for each in self.spec.keys(self.target.scene) if each.command is command), None
        ):
            file = sheet.files[sheet.cursor.file] if sheet.files else None
            act = partial(added.act, Reading(file, self.session.content.version))
            await (self.leave(then=act) if added.leaves else act())
        elif command.writes and self.target.workspace.readonly:
            raise ReadOnly
        elif sheet.files or command in _NEED_NO_FILE:
            await self.step(lambda sheet: sheet.files and sheet.row)
            await self._actions[command](self)

    async def _press(self, name: str) -> None:
        """In place of a key, the mouse sends a command's id, or a word and a number."""
        sheet, keys, (word, _, number) = self.sheet, self.target.scene.keys.of, name.partition(" ")
        if name in CANCEL_KEYS and (sheet.anchor or self.needle):
            sheet.anchor, self.needle = None, ""
        elif name in CANCEL_KEYS:
            await self.leave()
        elif command := next((each for each in self.offered() if name in (each.id, *keys[each.id])), None):
            await self.run(command)
        elif word == "file":
            await self.to_file(int(number))
        elif word == "scroll" and sheet.files:
            await self.step(lambda sheet: sheet.scroll(int(number)))
        elif word == "row" and sheet.files:
            await self.step(lambda sheet: sheet.click(max(0, int(number) - self._body_top)))

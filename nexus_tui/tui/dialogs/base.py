"""What every dialog shares: it takes input in order and stays live."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Protocol

from textual.app import ComposeResult
from textual.screen import ModalScreen

from nexus_tui.core.base.errors import Error
from nexus_tui.tui.editor import Terminal
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.bars import Hint, keys_line
from nexus_tui.tui.present.lines import Para, Span, dim, line, wrap
from nexus_tui.tui.target import Target
from nexus_tui.tui.widgets.canvas import Canvas
from nexus_tui.tui.widgets.pager import Pager

CANCEL_KEYS = ("escape", "ctrl+c")
_PROBLEM_LINES = 5


class DialogHost(Terminal, Protocol):
    """What a dialog needs of the screen below it."""

    async def attempt(self, action: Callable[[], Awaitable[object]]) -> None:
        """Runs the action, and shows its error as a notice."""

    def explain(self, error: Error) -> str:
        """The error's message, with paths made short."""

    def leave_if_gone(self) -> bool: ...

    def rebuild(self) -> None: ...


class Dialog(ModalScreen[None]):
    host: DialogHost
    """Set by `Ui.open`."""
    typing = False
    """Printable keys are text here."""
    undoes_typing = False
    """Ctrl+Z goes to its text box, and does not suspend."""

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target = target
        self.bottom = Canvas(id="bottom")
        self._acting = False

    async def take(self, given: Input) -> None:
        """A click on a key hint arrives as that key."""
        await self.press(Input(given.command) if given.command else given)

    async def press(self, given: Input) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        raise NotImplementedError

    def follow(self) -> None:
        """Shows what has changed, unless the dialog's own write is under way and would look like someone else's."""
        if not self._acting:
            self.redraw()

    @contextmanager
    def acting(self) -> Iterator[None]:
        self._acting = True
        try:
            yield
        finally:
            self._acting = False

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.follow()

    async def leave(self, then: Callable[[], Awaitable[object]] | None = None) -> None:
        """`then` acts on the row that was under the cursor, so the screen is not rebuilt before it."""
        with self.acting():
            await self.app.pop_screen()
        if then:
            await self.host.attempt(then)
        self.host.leave_if_gone()
        self.host.rebuild()

    def draw_bottom(self, hints: list[Hint], problem: str = "", tone: str = "bad") -> None:
        width = self.app.size.width
        lines = islice(wrap(Para((Span(problem, tone),)), width), _PROBLEM_LINES if problem else 0)
        place = (
            [line(dim("in "), Span(self.target.scene.name, "accent"))]
            if self.target.selection.scene.others
            else []
        )
        self.bottom.draw_whole([*lines, *place, keys_line(hints, None, width)])


class PagedDialog(Dialog):
    """It shows one page above its keys."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._pager = Pager(target.workspace.read_document, id="pager")

    def compose(self) -> ComposeResult:
        yield self._pager
        yield self.bottom

    def scroll(self, key: str) -> None:
        self._pager.reader.scroll_by(rows_for(key, self._pager.reader.body_height))


def rows_for(key: str, page: int) -> int:
    """How far a key moves, which is 0 for any other key."""
    return {"j": 1, "down": 1, "k": -1, "up": -1, "pagedown": page, "pageup": -page}.get(key, 0)

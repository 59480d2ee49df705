"""What every dialog shares: it takes input in order and stays live."""

from collections.abc import Awaitable, Callable
from itertools import islice

from textual.screen import ModalScreen

from nexus_tui.tui.inputs import Input
from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.present.bars import Hint, keys_line
from nexus_tui.tui.present.lines import Para, Span, dim, line, wrap
from nexus_tui.tui.widgets.canvas import Canvas

CANCEL_KEYS = ("escape", "ctrl+c")
_PROBLEM_LINES = 5


class Dialog(ModalScreen[None]):
    typing = False
    """Printable keys are text here."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.bottom = Canvas(id="bottom")

    async def take(self, given: Input) -> None:
        """A click on a key hint arrives as that key."""
        await self.press(Input(given.command) if given.command else given)

    async def press(self, given: Input) -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    async def leave(self, then: Callable[[], Awaitable[object]] | None = None) -> None:
        """`then` acts on the row that was under the cursor, so the desk is not rebuilt before it."""
        await self.app.pop_screen()
        if then:
            await self.desk.attempt(then)
        self.desk.leave_if_gone()
        self.desk.rebuild()

    def draw_bottom(self, hints: list[Hint], problem: str = "") -> None:
        width = self.app.size.width
        lines = islice(wrap(Para((Span(problem, "bad"),)), width), _PROBLEM_LINES if problem else 0)
        place = (
            [line(dim("in "), Span(self.desk.scene.name, "accent"))] if self.desk.places.scene.others else []
        )
        self.bottom.draw_whole([*lines, *place, keys_line(hints, None, width)])

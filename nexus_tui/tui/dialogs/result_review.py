"""The review of a result: a list of criteria and files, whose keys depend on the row."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from nexus_tui.tui.dialogs.confirm import Act
from nexus_tui.tui.dialogs.review import Review
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.bars import Hint, keys_line
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject


class ReviewKey(NamedTuple):
    """Its action runs with the review still open, unless it `leaves`."""

    keys: tuple[str, ...]
    label: str
    act: Act
    leaves: bool = False


Keys = Callable[[Subject | None, Scene], Sequence[ReviewKey]]
RowPage = Callable[[Subject | None, Scene], Page]


class ResultReview(Review):
    list_share = 2
    notice = ""

    def with_keys(
        self, keys: Keys, resumed: Callable[[], None], row_page: RowPage | None = None
    ) -> "ResultReview":
        """`resumed` is called when a dialog that was opened over this one has closed."""
        self._row_keys, self._resumed, self._row_page = keys, resumed, row_page
        return self

    def framed(self, page: Page) -> Page:
        page = super().framed(page)
        return self._row_page(self._cursor.subject, self.shown) if self._row_page else page

    def on_screen_resume(self) -> None:
        self._resumed()
        self.follow()

    def more_hints(self) -> list[Hint]:
        return [("J/K", "scroll", "J")]

    def draw_bottom(self, hints: list[Hint], problem: str = "", tone: str = "bad") -> None:
        super().draw_bottom(hints, problem or self.notice, tone if problem else "dim")
        keys = () if self._obstacle else self._row_keys(self._cursor.subject, self.shown)
        if added := [(each.keys[0], each.label, each.keys[0]) for each in keys if each.label]:
            *above, last = self.bottom.lines
            self.bottom.draw_whole([*above, keys_line(added, None, self.app.size.width), last])

    async def press(self, given: Input) -> None:
        self.notice = ""
        keys = () if self._obstacle else self._row_keys(self._cursor.subject, self.shown)
        key = next((each for each in keys if given.key in each.keys), None)
        if key and key.leaves:
            await self.leave(then=lambda: key.act(self.shown))
        elif key:
            await self.attempt(key.act)
            self.redraw()
        elif given.key != "enter":
            await super().press(given)

"""Shows a page, and offers several ways on, none of which is the usual one."""

from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.target import Target


class Choose(Confirm):
    def __init__(self, target: Target, page: Page, options: tuple[Option, ...]) -> None:
        first = options[0]
        super().__init__(target, first.label, lambda _: page, first.act, (first.key,), options[1:])

    async def press(self, given: Input) -> None:
        if given.key in self._keys and not self._obstacle:
            # Like the other options, it acts after this dialog has closed, so that it may open the next.
            await self.leave(then=lambda: self._act(self.shown))
        else:
            await super().press(given)

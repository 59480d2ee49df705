"""Runs slow work behind a dialog that the user can leave, so that no key waits for it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from nexus_tui.core.base.errors import Error
from nexus_tui.tui.dialogs.waiting import Waiting
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui

T = TypeVar("T")


async def after_slow_work(
    ui: Ui,
    target: Target,
    title: str,
    about: str,
    work: Callable[[Callable[[], bool]], T],
    then: Callable[[T], Awaitable[object]],
) -> None:
    """A failure is shown as a notice, and `then` does not run."""

    async def go_on(outcome: T | Error) -> None:
        if isinstance(outcome, Error):
            raise outcome
        await then(outcome)

    await ui.open(Waiting(target, title, about, work, go_on))

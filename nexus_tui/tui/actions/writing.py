"""The one way in which a key writes: through a service, in a thread, into the undo journal."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.nexus.edits import Written
from nexus_tui.tui.desk import Desk

T = TypeVar("T")


async def write(desk: Desk, label: str, service: Callable[[], Written[T]], about: str = "*") -> T:
    """`label` completes "you …"; `about` is the key of what changes."""
    result = await asyncio.to_thread(desk.workspace.perform, label, service, about)
    desk.rebuild()
    return result


def check_aim(desk: Desk) -> None:
    """For keys that write at once, with no dialog to show what they act on."""
    if desk.just_slipped:
        raise Conflict("The list changed just as you pressed that, so nothing was written.")

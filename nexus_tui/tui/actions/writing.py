"""The one way in which a key writes: through a service, in a thread, into the undo journal."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from nexus_tui.core.base.written import Written
from nexus_tui.tui.main_screen import Desk

T = TypeVar("T")
_PATIENCE_SECONDS = 0.5
_WAITING = "Waiting for another program to finish writing…"


async def write(desk: Desk, label: str, service: Callable[[], Written[T]], about: str = "*") -> T:
    """`label` completes "you …"; `about` is the key of what changes."""
    waiting = desk.set_timer(_PATIENCE_SECONDS, lambda: desk.say(_WAITING, "warn"))
    try:
        with desk.own_write():
            return await asyncio.to_thread(desk.workspace.perform, label, service, about)
    finally:
        waiting.stop()
        desk.clear_notice()

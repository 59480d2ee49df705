"""Keys, pastes and clicks, handled strictly one after another.

Textual lets a key overtake the dialog that the previous key is still opening. Typed fast, the
text of a decision would then run as commands.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from textual import events

from nexus_tui.core.base.text import clean


@dataclass(frozen=True, slots=True)
class Input:
    key: str = ""
    """As the key map spells it."""
    text: str = ""
    """What it types."""
    command: str = ""
    """Set in place of a key when the mouse chose a command."""

    @classmethod
    def of(cls, event: events.Key | events.Paste) -> "Input":
        if isinstance(event, events.Paste):
            return cls(text=clean(event.text))
        if event.is_printable and event.character and not event.key.startswith("alt+"):
            return cls("space" if event.character == " " else event.character, clean(event.character))
        return cls(event.key)


def edit_query(query: str, given: Input) -> str:
    """A one-line search text after `given`."""
    if given.key in ("backspace", "ctrl+h"):
        return query[:-1]
    if given.key == "ctrl+w":
        return query[: query.rstrip().rfind(" ") + 1]
    return "" if given.key == "ctrl+u" else query + given.text.replace("\n", " ")


class InputQueue:
    def __init__(self, handle: Callable[[Input], Awaitable[None]]) -> None:
        self._handle = handle
        self._queue: asyncio.Queue[Input] = asyncio.Queue()
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._task = asyncio.create_task(self._run())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    def put(self, given: Input) -> None:
        self._queue.put_nowait(given)

    async def drained(self) -> None:
        await self._queue.join()

    async def _run(self) -> None:
        while True:
            given = await self._queue.get()
            try:
                await self._handle(given)
            finally:
                self._queue.task_done()

"""Keys, pastes and clicks, handled strictly one after another.

Textual lets a key overtake the dialog that the previous key is still opening. Typed fast, the
text of a decision would then run as commands.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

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
    at: float = field(default_factory=time.monotonic)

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
    def __init__(self, handle: Callable[[Input], Awaitable[None]], is_typing: Callable[[], bool]) -> None:
        self._handle, self._is_typing = handle, is_typing
        self._waiting: deque[Input] = deque()
        self._worker: asyncio.Task[None] | None = None

    def stop(self) -> None:
        if self._worker:
            self._worker.cancel()

    def put(self, given: Input) -> None:
        self._waiting.append(given)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._run())

    async def drained(self) -> None:
        while self._worker and not self._worker.done():
            await asyncio.wait([self._worker])

    async def _run(self) -> None:
        while self._waiting:
            given = self._waiting.popleft()
            # Text that piled up while the last key was drawn goes in at once.
            while given.text and self._waiting and self._waiting[0].text and self._is_typing():
                given = Input(text=given.text + self._waiting.popleft().text)
            await self._handle(given)
            await asyncio.sleep(0)

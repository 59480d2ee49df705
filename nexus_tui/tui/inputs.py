"""Keys, pastes and clicks, handled strictly one after another.

Textual lets a key overtake the dialog that the previous key is still opening. Typed fast, the
text of a decision would then run as commands.
"""

import asyncio
import time
import unicodedata
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import field

from textual import events

from nexus_tui.core.base.text import clean
from nexus_tui.core.base.values import immutable


@immutable
class Input:
    key: str = ""
    """The key's name, as `[keys]` spells it."""
    text: str = ""
    """What it types."""
    command: str = ""
    """Set in place of a key when the mouse chose a command."""
    at: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, event: events.Key | events.Paste) -> "Input":
        if isinstance(event, events.Paste):
            return cls(text=clean(event.text))
        # `is_printable` would leave out the ideographic space and the joiner within emoji.
        typed = event.character and unicodedata.category(event.character[0]) != "Cc"
        if event.character and typed and not event.key.startswith("alt+"):
            return cls("space" if event.character == " " else event.character, clean(event.character))
        return cls(event.key)


def split_query(query: str, after_cursor: int) -> tuple[str, str]:
    """The parts before and after a cursor that has this many characters after it."""
    at = max(0, len(query) - after_cursor)
    return query[:at], query[at:]


def edit_query(before: str, after: str, given: Input) -> tuple[str, str]:
    """A one-line search text, as the parts before and after its cursor, once `given` has been applied."""
    word_start = before.rstrip().rfind(" ") + 1
    word_end = len(after) - len(after.lstrip().partition(" ")[2])
    match given.key:
        case "backspace" | "ctrl+h":
            return before[:-1], after
        case "delete" | "ctrl+d":
            return before, after[1:]
        case "ctrl+w" | "alt+backspace":
            return before[:word_start], after
        case "ctrl+u":
            return "", after
        case "ctrl+k":
            return before, ""
        case "left" | "ctrl+b":
            return before[:-1], before[-1:] + after
        case "right" | "ctrl+f":
            return before + after[:1], after[1:]
        case "ctrl+left" | "alt+left" | "alt+b":
            return before[:word_start], before[word_start:] + after
        case "ctrl+right" | "alt+right" | "alt+f":
            return before + after[:word_end], after[word_end:]
        case "home" | "ctrl+a":
            return "", before + after
        case "end" | "ctrl+e":
            return before + after, ""
    return before + given.text.replace("\n", " "), after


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

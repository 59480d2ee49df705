"""Remembers what was made from files until `stat` says that they changed."""

from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

from nexus_tui.core.base.disk.files import Stamp

T = TypeVar("T")


class StatCache(Generic[T]):
    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Hashable, T]] = {}
        self._size_after_pruning = 0

    def get(
        self, key: Hashable, stamps: Iterable[Stamp | None], make: Callable[[], T], also: Hashable = None
    ) -> T:
        """The value for `key`, made anew if a stamp or `also` differs. Take the stamps before reading."""
        taken = tuple(stamps)
        entry = self._entries.get(key)
        if entry and entry[0] == (taken, also):
            return entry[1]
        trusted = all(stamp is None or stamp.settled for stamp in taken)
        value = make()
        self._entries[key] = ((taken, also) if trusted else None, value)
        return value

    def prune(self) -> None:
        """Once the cache has doubled, starts afresh. That bounds it without tracking what is still in use."""
        if len(self._entries) > 2 * self._size_after_pruning > 0:
            self._entries.clear()
            self._size_after_pruning = 0
        else:
            self._size_after_pruning = self._size_after_pruning or max(len(self._entries), 100)

    def keep(self, keys: Iterable[Hashable]) -> None:
        for key in self._entries.keys() - set(keys):
            del self._entries[key]

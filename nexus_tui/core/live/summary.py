"""What was read from a workspace that is not on screen, kept without the parsers' working data."""

import io
import pickle
import sys
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from nexus_tui.core.base.answers import KeptAnswer, Sources, own_code

T = TypeVar("T")
_KEPT_SECONDS = 3600
_SHARED_LENGTH = 40


class Summary(Generic[T]):
    """Reads again only when a source has changed, and starts from what an earlier process has read."""

    def __init__(self, kept: KeptAnswer, read: Callable[[], tuple[T, list[str] | None]]) -> None:
        """`read` returns a value and the paths that it rests on, or None if it rests on more than files."""
        self._kept, self._read = kept, read
        self._value: T
        self.sources: Sources | None = None
        """None unless the last value is known to have matched them."""

    def get(self) -> T:
        if self.sources and self.sources.unchanged:
            return self._value
        if found := self._kept.load():
            data, sources = found
            self._value, self.sources = _Unpickler(io.BytesIO(data)).load(), sources
            return self._value
        began = time.time_ns()
        value, paths = self._read()
        _Pickler(stream := io.BytesIO()).dump(value)
        self._value = _Unpickler(io.BytesIO(stream.getvalue())).load()
        self.sources = None if paths is None else Sources.since(began, [*paths, *own_code()])
        if self.sources:
            self._kept.save(stream.getvalue(), self.sources, _KEPT_SECONDS)
        return self._value


class _Pickler(pickle.Pickler):
    def persistent_id(self, obj: Any) -> str | None:
        return obj if type(obj) is str and len(obj) >= _SHARED_LENGTH else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, pid: Any) -> str:
        # Worktrees hold much the same texts, so each is kept in memory once.
        return sys.intern(pid)

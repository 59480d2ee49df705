"""Opens and saves the three Nexus files by the rules that let other programs share them."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from nexus_tui.core.base.disk import locks, writes
from nexus_tui.core.base.disk.jsonfile import JsonFile, Raw, encode_json, newline_of, read_json
from nexus_tui.core.base.errors import BadFile, NotFound, ReadOnly, WriteFailed
from nexus_tui.core.nexus.paths import Paths

NO_PLAN = "No active plan session"
NO_TASKS = "tasks.json not found"

_IGNORED_BY_GIT = b"state/\n*.lock\n*.tmp.*\n"
_CLOSE_WAIT_SECONDS = 0.5


class Store:
    def __init__(self, paths: Paths, *, readonly: bool = False) -> None:
        self.paths = paths
        self.readonly = readonly
        self.remembers_history = False
        """Set by a server, which would otherwise parse a long history on every call."""
        self._history: JsonFile | None = None

    def plan(self) -> JsonFile | None:
        return _read(self.paths.plan, "issues", "plan", {"id", "topic", "research_summary", "created_at"})

    def tasks(self) -> JsonFile | None:
        return _read(self.paths.tasks, "tasks", "task list", {"goal", "decisions", "schema_version"})

    def history(self) -> JsonFile | None:
        return self._remember(_read(self.paths.history, "cycles", "history", None, self._history))

    def replace_history(self, old: JsonFile | None, new: JsonFile) -> None:
        """The caller holds the lock."""
        self.replace(self.paths.history, old, new.data)
        self.check_survived(self.paths.history, new.data)
        self._remember(new)

    def edit_plan(self) -> AbstractContextManager[Raw]:
        return self._edit(self.paths.plan, self.plan, NO_PLAN)

    def edit_tasks(self, *, create: bool = False) -> AbstractContextManager[Raw]:
        """With `create`, a missing file is yielded as an empty object."""
        return self._edit(self.paths.tasks, self.tasks, None if create else NO_TASKS)

    @contextmanager
    def locked(self, *paths: Path) -> Iterator[None]:
        for path in paths:
            self.prepare(path)
        with locks.locked(*paths):
            yield

    def prepare(self, path: Path) -> Path:
        """Makes the folders for `path` and returns where a write to it lands."""
        self.check_writable()
        target = writes.confine(self.paths.root, path)
        writes.confine(self.paths.root, path.parent)
        new = not os.path.lexists(self.paths.folder)
        writes.make_folder(path.parent)
        if new:
            writes.write_atomic(self.paths.folder / ".gitignore", _IGNORED_BY_GIT)
        return target

    def check_writable(self) -> None:
        if self.readonly:
            raise ReadOnly

    def replace(self, path: Path, old: JsonFile | None, data: bytes) -> None:
        """Writes `data` over the file that was read as `old`. The caller holds the lock."""
        writes.replace_unchanged(self.prepare(path), old.data if old else None, data)

    def check_survived(self, path: Path, data: bytes) -> None:
        if not writes.holds(path, data):
            raise WriteFailed(
                f"Another program replaced or removed {path} just as it was written, so the change "
                "may be lost. Check the current plan and the history"
            )

    def remove(self, old: JsonFile) -> bool:
        """Deletes the file unless it has changed since it was read. The caller holds the lock."""
        return writes.remove_unchanged(self.prepare(old.path), old.data)

    def _remember(self, history: JsonFile | None) -> JsonFile | None:
        self._history = history if self.remembers_history else None
        return history

    def _require(self, path: Path, missing: str) -> None:
        # Checked before locking, so that a request that fails creates no folder.
        self.check_writable()
        with suppress(NotADirectoryError, PermissionError):
            try:
                os.lstat(path)
            except FileNotFoundError:
                raise NotFound(missing) from None

    @contextmanager
    def _edit(self, path: Path, read: Callable[[], JsonFile | None], missing: str | None) -> Iterator[Raw]:
        """Yields the file's value as it is under the lock, and saves it if the block ends well."""
        if missing:
            self._require(path, missing)
        with self.locked(path):
            if (old := read()) is None and missing:
                raise NotFound(missing)
            yield (raw := old.value if old else {})
            data = encode_json(raw, newline_of(old.text) if old else "\n")
            self.replace(path, old, data)
            self._outwait_close()
            self.check_survived(path, data)

    def _outwait_close(self) -> None:
        """The server's close and plan start take only the history lock, then delete what they read."""
        lock = locks.lock_of(self.paths.history)
        if not os.path.exists(lock) or locks.is_stale(lock):
            return
        deadline = time.monotonic() + _CLOSE_WAIT_SECONDS
        while os.path.exists(lock) and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(0.02)


def _read(
    path: Path, key: str, kind: str, companions: set[str] | None, known: JsonFile | None = None
) -> JsonFile | None:
    """The file, which must hold a list under `key`, or nothing but `companions` of that list."""
    file = read_json(path, known)
    if file is None:
        return None
    raw = file.value
    if isinstance(raw, dict):
        if isinstance(raw.get(key), list):
            return file
        if companions and raw.get(key) is None and raw and raw.keys() <= {key, *companions}:
            raw[key] = []
            return file
    raise BadFile(path, "foreign", f'is not a Nexus {kind}: it has no "{key}" list')

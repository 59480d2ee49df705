"""A run's log: where it is, how it is added to, and its end."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.files import entries, stamp
from nexus_tui.core.base.log import surviving

if TYPE_CHECKING:
    from nexus_tui.core.work.store.models import Run
    from nexus_tui.core.work.store.transaction import Transaction

LARGEST = 8 * limits.MIB
"""A log that grows past this keeps only its beginning and its end."""
_BEGINNING_BYTES, _END_BYTES = limits.MIB // 2, 2 * limits.MIB
_GAP = b"\n\n[The middle of this log was removed, because it grew too large.]\n\n"
READER_BYTES = 128 * 1024
KEPT_DAYS = 30
_OF_OPEN_TASKS = "SELECT runs.id FROM tasks JOIN runs ON task_id = tasks.id WHERE phase != 'closed'"


def log_path(folder: Path, run: "Run") -> Path:
    # With the time in the name, a new database cannot take over an old one's logs.
    return folder / f"{run.id}-{run.created_at}.log"


def survey(tx: "Transaction", before: float) -> Iterator[tuple[Path, int, bool]]:
    """Each log, its size, and whether it is old: last written before that time, and not for an open task."""
    needed = {run_id for (run_id,) in tx.rows(_OF_OPEN_TASKS)}
    for entry in entries(tx.home.logs):
        if entry.name.endswith(".log") and (found := stamp(path := Path(entry.path))):
            yield path, found.size, found.modified < before and entry.name.partition("-")[0] not in needed


def rewrite(path: Path, change: Callable[[str], str]) -> None:
    with surviving(OSError), open(path, "r+", encoding="utf-8", errors="surrogateescape", newline="") as log:
        if (changed := change(text := log.read())) != text:
            log.seek(0)
            log.write(changed)
            log.truncate()


def append(path: Path, text: str) -> None:
    """A full disk costs the log, not the run."""
    with surviving(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(path, "ab", opener=_private) as log:
            log.write(text.encode(errors="replace"))
            too_large = log.tell() > LARGEST
        if too_large:
            _remove_middle(path)


class Log:
    """Adds to a log and remembers its end, so that the judge sees the evidence even if the disk is full."""

    def __init__(self, path: Path, kept: int) -> None:
        self._path, self._kept = path, kept
        self.end = tail(path, 4 * kept)[-kept:]  # A character takes up to four bytes.

    def write(self, text: str) -> None:
        self.end = (self.end + text)[-self._kept :]
        append(self._path, text)


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _remove_middle(path: Path) -> None:
    """In place, so that it needs no free space and a pager that has the log open keeps following it."""
    with open(path, "r+b") as log:
        log.seek(-_END_BYTES, os.SEEK_END)
        end = log.read()
        log.seek(_BEGINNING_BYTES)
        log.write(_GAP + end)
        log.truncate()


def tail(path: Path, size: int) -> str:
    """At most the last `size` bytes, from the start of a line where there is one."""
    try:
        with open(path, "rb") as log:
            start = log.seek(max(0, os.fstat(log.fileno()).st_size - size))
            data = log.read(size)
    except OSError:
        return ""
    if start:
        data = "…\n".encode() + data[data.find(b"\n", 0, size // 2) + 1 :]
    return data.decode(errors="replace")

"""A run's log: where it is, how it is added to, and its end."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base import limits

if TYPE_CHECKING:
    from nexus_tui.core.work.store.models import Run

LARGEST = 256 * limits.MIB
READER_BYTES = 128 * 1024


def log_path(folder: Path, run: "Run") -> Path:
    # With the time in the name, a new database cannot take over an old one's logs.
    return folder / f"{run.id}-{run.created_at}.log"


def append(path: Path, text: str) -> None:
    """A full disk costs the log, not the run. A log that passes `LARGEST` is renamed and begun again."""
    with suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(path, "ab") as log:
            log.write(text.encode(errors="replace"))
            if log.tell() > LARGEST:
                path.replace(path.with_suffix(".earlier.log"))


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

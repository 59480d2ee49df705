"""Answers that were worked out from files, kept on disk for as long as `stat` says the same of each file.

A repeated `status` runs little else, so this module imports only what Python has loaded already.
"""

import marshal
import os
import sys
import time
from zlib import crc32

from nexus_tui.core.base import log

FOLDER = "cache"
_UNUSED_SECONDS = 14 * 86400
_MISSING = (0, 0, 0)


class Sources:
    """The files and folders that an answer rests on, with one number for all their stamps."""

    def __init__(self, joined: bytes, stamps: int) -> None:
        self.joined, self.stamps = joined, stamps

    @classmethod
    def since(cls, began_ns: int, paths: list[str]) -> "Sources | None":
        """None if one of them changed after the work began, since the answer may then be out of date already."""
        from nexus_tui.core.base.disk.files import is_clearly_before

        joined = os.fsencode("\0".join(dict.fromkeys(paths)))
        stamps = tuple(map(_stamp, joined.split(b"\0")))
        return (
            cls(joined, hash(stamps))
            if all(is_clearly_before(changed, began_ns) for *_, changed in stamps)
            else None
        )

    @property
    def paths(self) -> list[str]:
        return os.fsdecode(self.joined).split("\0")

    @property
    def unchanged(self) -> bool:
        return _stamps(self.joined) == self.stamps


class KeptAnswer:
    """The answer to one question. A cache that cannot be read or written only costs time."""

    def __init__(self, data_folder: "str | os.PathLike[str]", *question: str) -> None:
        self._question = os.fsencode("\0".join((sys.version, *question)))
        self._path = os.path.join(data_folder, FOLDER, f"{crc32(self._question):08x}")

    def load(self) -> "tuple[bytes, Sources] | None":
        """The answer, if it still holds."""
        try:
            with open(self._path, "rb") as file:
                question, since, until, joined, stamps, check, answer = marshal.loads(file.read())
            sources = Sources(joined, stamps)
            is_ours = question == self._question and crc32(answer) == check
            return (
                (answer, sources) if is_ours and since <= time.time() < until and sources.unchanged else None
            )
        except (OSError, EOFError, ValueError, TypeError):
            return None

    def save(self, answer: bytes, sources: Sources, seconds: float) -> None:
        from pathlib import Path

        from nexus_tui.core.base.disk import files, writes
        from nexus_tui.core.base.errors import Error

        path, now = Path(self._path), time.time()
        record = (self._question, now, now + seconds, sources.joined, sources.stamps, crc32(answer), answer)
        with log.surviving(Error):
            writes.make_folder(path.parent, 0o700)
            writes.write_atomic(path, marshal.dumps(record), sync=False, mode=0o600)
            for entry in files.entries(path.parent):
                if (stamp := files.stamp(entry.path)) and now - stamp.modified > _UNUSED_SECONDS:
                    writes.remove(Path(entry.path))


def own_code() -> list[str]:
    """The package's loaded modules. An answer rests on them too, so an upgrade leaves none standing."""
    loaded = [module for name, module in sys.modules.copy().items() if name.startswith("nexus_tui.")]
    return [module.__file__ for module in loaded if module.__file__]


def _stamps(joined: bytes) -> int:
    return hash(tuple(map(_stamp, joined.split(b"\0"))))


def _stamp(path: bytes) -> tuple[int, int, int]:
    """The inode, the size and the time of the last change."""
    try:
        info = os.stat(path)
    except OSError:
        return _MISSING
    if path.endswith(b"-wal"):
        # A mere reader makes SQLite create this log empty, set its owner and remove it again.
        return (info.st_ino, info.st_size, info.st_mtime_ns) if info.st_size else _MISSING
    return info.st_ino, info.st_size, info.st_ctime_ns

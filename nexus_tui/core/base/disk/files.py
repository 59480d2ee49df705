"""Bounded reads of regular files and folders."""

import codecs
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import limits
from nexus_tui.core.base.errors import BadFile

StrPath = str | Path


class Stamp(NamedTuple):
    """What `stat` says of a file: when it differs, the file has changed."""

    inode: int
    size: int
    mtime_ns: int
    ctime_ns: int

    @classmethod
    def of(cls, info: os.stat_result) -> "Stamp":
        return cls(info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns)

    @property
    def modified(self) -> float:
        return self.mtime_ns / 1e9

    @property
    def settled(self) -> bool:
        """False while a second write could still land in the same tick of the file system's clock."""
        return is_clearly_before(self.ctime_ns, time.time_ns())


def is_clearly_before(changed_ns: int, moment_ns: int) -> bool:
    """Whether a file was changed more than one tick of its file system's clock before that moment."""
    tick_ns = 2_000_000_000 if changed_ns % 1_000_000_000 == 0 else 20_000_000
    # A time in the future comes from another machine's clock, so it says nothing of a recent write.
    return moment_ns - changed_ns > tick_ns or changed_ns - time.time_ns() > tick_ns


def stamp(path: StrPath) -> Stamp | None:
    try:
        return Stamp.of(os.stat(path))
    except OSError:
        return None


def read_bytes(path: Path, limit: int) -> bytes | None:
    """The file's content, or None if it does not exist."""
    try:
        # Checked before opening as well, because opening a device can have effects of its own.
        _check(path, os.stat(path), limit)
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            _check(path, os.fstat(file.fileno()), limit)
            return file.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, error: OSError) -> BadFile:
    return BadFile(path, "unreadable", f"cannot be read: {error.strerror}")


def _check(path: Path, info: os.stat_result, limit: int) -> None:
    if not stat.S_ISREG(info.st_mode):
        raise BadFile(path, "unreadable", "is not a regular file")
    if info.st_size > limit:
        raise BadFile(path, "too_large", f"is larger than the limit of {limit // limits.MIB} MiB")


def has_bom(data: bytes) -> bool:
    return data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def decode(path: Path, data: bytes) -> str:
    """`data` as text without its byte order mark: UTF-8, or UTF-16 where the mark says so."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile(
            path, "damaged", f"is not valid {'UTF-16' if wide else 'UTF-8'} at line {line}", line
        ) from error


def read_document(path: Path) -> str | None:
    """The text of a Markdown, YAML or TOML file, or None if it does not exist."""
    data = read_bytes(path, limits.DOCUMENT_BYTES)
    return None if data is None else decode(path, data)


def entries(folder: StrPath, problems: list[BadFile] | None = None) -> list[os.DirEntry[str]]:
    """What `folder` holds, by name. A missing folder is empty; other failures go to `problems`."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except OSError as error:
        if problems is not None and not isinstance(error, FileNotFoundError):
            problems.append(unreadable(Path(folder), error))
        return []


def is_folder(entry: os.DirEntry[str]) -> bool:
    """True for a real folder. Links are not followed, so a loop of them ends."""
    return entry.is_dir(follow_symlinks=False)


def walk(folder: StrPath, problems: list[BadFile] | None = None) -> Iterator[os.DirEntry[str]]:
    """Every file and folder below `folder`, parents first."""
    pending = entries(folder, problems)[::-1]
    while pending:
        entry = pending.pop()
        yield entry
        if is_folder(entry):
            pending.extend(entries(entry.path, problems)[::-1])


def folders_in(folder: Path) -> list[str]:
    return [entry.path for entry in walk(folder) if is_folder(entry)]

"""Writes and deletions that happen whole or not at all, and stay inside their root."""

import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.files import read_bytes
from nexus_tui.core.base.errors import Conflict, InvalidInput, WriteFailed

TEMPORARY = re.compile(r".+\.tmp\.\d+\.[0-9a-f]{12}", re.DOTALL)
"""The names of our own temporary files."""


def confine(root: Path, path: Path) -> Path:
    """`path` with its links resolved, provided that it lies below `root`."""
    resolved = Path(os.path.realpath(path))
    if Path(os.path.realpath(root)) not in resolved.parents:
        raise InvalidInput(f"Cannot write {path}: it leads outside {root}")
    return resolved


def make_folder(path: Path, mode: int = 0o777) -> None:
    """The folders above it that are missing get the same mode."""
    try:
        if not os.path.lexists(path.parent):
            make_folder(path.parent, mode)
        path.mkdir(mode, exist_ok=True)
    except OSError as error:
        raise WriteFailed.because(path, error) from error


def write_atomic(
    path: Path,
    data: bytes,
    *,
    sync: bool = True,
    mode: int | None = None,
    check: Callable[[], None] | None = None,
) -> None:
    """Replaces `path` in one step, keeping its mode. `check` may still object just before that step."""
    temporary = _temporary(path)
    try:
        with open(temporary, "xb") as file:
            with suppress(OSError):
                os.fchmod(file.fileno(), mode or stat.S_IMODE(os.stat(path).st_mode))
            file.write(data)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        if check:
            check()
        os.replace(temporary, path)
    except OSError as error:
        raise WriteFailed.because(path, error) from error
    finally:
        with suppress(OSError):
            os.unlink(temporary)
    if sync:
        sync_folder(path.parent)


def holds(path: Path, data: bytes | None) -> bool:
    return read_bytes(path, limits.STATE_FILE_BYTES) == data


def replace_unchanged(path: Path, old: bytes | None, new: bytes) -> None:
    """Writes `new`, unless the file no longer holds `old` (None: unless it now exists)."""

    def check() -> None:
        if not holds(path, old):
            raise Conflict(f"Another program changed {path} at the same moment; it was not written")

    write_atomic(path, new, check=check)


def remove_unchanged(path: Path, old: bytes) -> bool:
    """Deletes the file if it still holds `old`, and says whether it did."""
    if not holds(path, old):
        return False
    # Moving it aside first means that the file compared is certainly the file deleted.
    aside = _temporary(path)
    try:
        os.rename(path, aside)
        unchanged = holds(aside, old)
        if not unchanged:
            os.link(aside, path)
        os.unlink(aside)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise WriteFailed.because(path, error) from error
    return unchanged


def change_unchanged(path: Path, old: bytes | None, new: bytes | None) -> None:
    """Makes, replaces or deletes the file, where None means that there is none. It must still hold `old`."""
    if new is not None:
        make_folder(path.parent)
        replace_unchanged(path, old, new)
    elif old is not None and not remove_unchanged(path, old):
        raise Conflict(f"{path} has changed meanwhile")


def remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise WriteFailed.because(path, error) from error


def _temporary(path: Path) -> Path:
    return path.with_name(f"{path.name[:50]}.tmp.{os.getpid()}.{os.urandom(6).hex()}")


def sync_folder(folder: Path) -> None:
    # Some file systems cannot sync a folder. The rename has happened either way.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

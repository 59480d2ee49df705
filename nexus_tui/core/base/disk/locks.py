"""The Nexus server's lock protocol: an empty `<file>.lock`, created exclusively."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from nexus_tui.core.base.disk.files import Stamp, stamp
from nexus_tui.core.base.disk.folder_lock import folder_lock
from nexus_tui.core.base.errors import LockBusy, WriteFailed

WAIT_SECONDS = 5.0
STALE_SECONDS = 30.0
_RETRY_SECONDS = 0.01


def lock_of(path: Path) -> Path:
    return path.with_name(path.name + ".lock")


def is_stale(path: Path) -> bool:
    """True if a lock or temporary file is too old to belong to a write in progress."""
    try:
        return time.time() - os.lstat(path).st_mtime > STALE_SECONDS
    except OSError:
        return False


@contextmanager
def locked(*paths: Path) -> Iterator[None]:
    """Holds the locks of all `paths`.

    None is held while waiting for another: the Nexus server drops its plan if the history
    lock is held for 5 s.
    """
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        with ExitStack() as held:
            busy = next((path for path in paths if not _take(path, held)), None)
            if busy is None:
                yield
                return
        if time.monotonic() >= deadline:
            raise LockBusy(
                f"{busy} is locked by another program ({lock_of(busy).name} stayed for "
                f"{WAIT_SECONDS:g} s); nothing was written"
            )
        time.sleep(_RETRY_SECONDS)


def break_if_stale(lock: Path) -> bool:
    if not is_stale(lock):
        return False
    try:
        # Two of us may find the same stale lock; the second must not remove the first's new one.
        with folder_lock(lock.parent, STALE_SECONDS, optional=True):
            if stale := is_stale(lock):
                lock.unlink(missing_ok=True)
            return stale
    except OSError as error:
        raise WriteFailed.because(lock, error) from error


def _take(path: Path, held: ExitStack) -> bool:
    lock = lock_of(path)
    break_if_stale(lock)
    try:
        descriptor = os.open(lock, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    except FileExistsError:
        return False
    except OSError as error:
        raise WriteFailed.because(path, error) from error
    os.close(descriptor)
    held.callback(_release, lock, stamp(lock))
    return True


def _release(lock: Path, ours: Stamp | None) -> None:
    # After a long suspend, someone may have broken our lock and taken their own.
    now = stamp(lock)
    if now and ours and (now.inode, now.mtime_ns) == (ours.inode, ours.mtime_ns):
        with suppress(OSError):
            lock.unlink()

"""The one lock on a folder. The hook takes it too, so this module imports nothing slow."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

_RETRY_SECONDS = 0.002


@contextmanager
def folder_lock(folder: os.PathLike[str] | str, seconds: float, *, optional: bool = False) -> Iterator[None]:
    """Keeps our own processes apart, or raises TimeoutError. It leaves no file behind, and does not nest.

    The kernel drops the lock when its holder dies. An `optional` one is skipped on a file system that has none.
    """
    descriptor, deadline = os.open(folder, os.O_RDONLY), time.monotonic() + seconds
    try:
        while not try_lock(descriptor, optional=optional):
            if time.monotonic() > deadline:
                raise TimeoutError(f"another nexus-tui process has kept it locked for {seconds:g} s")
            time.sleep(_RETRY_SECONDS)
        yield
    finally:
        os.close(descriptor)


def try_lock(descriptor: int, *, optional: bool = False, shared: bool = False) -> bool:
    """False if someone else holds it. Those who only look take it `shared`, and so do not disturb each other."""
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        if not optional:
            raise
    return True

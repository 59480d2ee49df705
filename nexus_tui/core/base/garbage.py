"""Every change to how Python collects garbage. Each saves time that a user would wait for."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache


def collect_seldom() -> None:
    """For a command or a supervisor: importing and parsing make many objects, and free few."""
    gc.set_threshold(50_000)


def never_collect() -> None:
    """For the hook, which ends soon and frees next to nothing."""
    gc.disable()


@contextmanager
def kept_for_good() -> Iterator[None]:
    """For what stays until the process ends and holds no garbage, such as its imports."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@cache
def settle_in() -> None:
    """Once the dashboard has read everything. Most of that stays, and a collection that walked it would delay a key."""
    gc.freeze()
    # Only a full collection frees closed dialogs. Those are now cheap, so they may run more often.
    gc.set_threshold(2000, 5, 5)


def skip_at_exit() -> None:
    """Freeing everything takes a tenth of a command's time. Only a database needs it, to be closed."""
    if "sqlite3" not in sys.modules:
        gc.freeze()

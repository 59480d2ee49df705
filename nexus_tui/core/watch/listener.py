"""Receives file events for a set of folders. It is the only user of watchfiles."""

import os
import sys
import threading
import time
from collections.abc import Callable, Collection

RECURSIVE = sys.platform == "darwin"
"""On macOS each folder that is added rebuilds the event stream, and one stream takes only 4,096."""

_RETRY_SECONDS = 30.0
_FAILURES_BEFORE_GIVING_UP = 3
_WORKED_SECONDS = 5.0


class Listener:
    """Calls back from its own thread, which starts when it is first given folders."""

    def __init__(
        self, on_events: Callable[[set[str]], None], on_gap: Callable[[frozenset[str]], None], step_ms: int
    ) -> None:
        """`on_gap` gets the folders whose events may have been missed. watchfiles wakes every `step_ms`."""
        self._on_events, self._on_gap, self._step_ms = on_events, on_gap, step_ms
        self.folders: frozenset[str] = frozenset()
        self.deaf = False
        """True while the system refuses to watch them, as at the inotify limit."""
        self._restart, self._stopped = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def listen_to(self, folders: frozenset[str], *, afresh: bool = False) -> None:
        """`afresh` is for a folder that was deleted and made again, whose old watch hears nothing."""
        old, self.folders = self.folders, folders
        if self._thread.ident is None:
            self._thread.start()
        elif _to_watch(old) != _to_watch(folders) or (afresh and not RECURSIVE):
            self._restart.set()

    def stop(self) -> None:
        self._stopped.set()
        self._restart.set()

    def join(self) -> None:
        if self._thread.is_alive():
            self._thread.join(2)

    def _run(self) -> None:
        failures = 0
        while True:
            self._restart.clear()
            if self._stopped.is_set():
                return
            began = time.monotonic()
            try:
                self._listen()
                failures = 0
            except FileNotFoundError:
                # A folder went away just before it could be watched, as in the middle of a checkout.
                self._stopped.wait(0.05)
            except Exception:
                # The inotify limit, or a name that is not UTF-8; watchfiles has no common type for them.
                spent = time.monotonic() - began
                failures = failures + 1 if spent < _WORKED_SECONDS else 1
                if failures >= _FAILURES_BEFORE_GIVING_UP:
                    self.deaf = True
                    self._on_gap(self.folders)
                    # Trying thousands of folders is itself costly.
                    self._stopped.wait(max(_RETRY_SECONDS, 1000 * spent))

    def _listen(self) -> None:
        from watchfiles import watch

        first = True
        for changes in watch(
            *filter(os.path.isdir, _to_watch(self.folders)),
            watch_filter=None,
            debounce=100,
            step=self._step_ms,
            recursive=RECURSIVE,
            stop_event=self._restart,
            rust_timeout=500,
            yield_on_timeout=True,
            raise_interrupt=False,
        ):
            if first:
                first, self.deaf = False, False
                self._on_gap(self.folders)
            if changes:
                self._on_events({path for _, path in changes})


def _to_watch(folders: frozenset[str]) -> Collection[str]:
    if not RECURSIVE:
        return folders
    return {folder for folder in folders if not _is_within(folder, folders)}


def _is_within(folder: str, folders: frozenset[str]) -> bool:
    parent = os.path.dirname(folder)
    return parent != folder and (parent in folders or _is_within(parent, folders))

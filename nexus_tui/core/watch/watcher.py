"""Keeps the snapshot current. File events are only hints: a stat scan decides what changed."""

import itertools
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.errors import Error
from nexus_tui.core.observer import PARTS, Part
from nexus_tui.core.snapshot import Snapshot
from nexus_tui.core.workspace import Workspace

SAFETY_SECONDS = 5.0
_ROUNDS_PER_FULL_SCAN = 12
_SLOWER_BEHIND = 5
POLL_SECONDS = 1.0
# A run's output, its supervisor's death and a due time raise no event that we watch.
_BUSY_SECONDS, _CALM_SECONDS = 0.2, 2.0
# Nor do an agent's death and an Esc in its pane.
_AGENT_SECONDS = 0.5
_RETRY_EVENTS_SECONDS = 30.0
_FAILURES_BEFORE_POLLING = 3
_CHECKOUT_LOOKS = 100

Folders = dict[str, int]
"""The inode of each watched folder: one that was swapped for another must be watched anew."""


class Watcher:
    """Calls `on_change` from its own threads when the snapshot or `mode` has changed."""

    def __init__(
        self,
        workspace: Workspace,
        on_change: Callable[[Snapshot], None],
        on_fault: Callable[[Exception], None],
        is_foremost: Callable[[Path], bool],
    ) -> None:
        self._observer, self._on_fault = workspace.observer, on_fault
        self._on_change: Callable[[], None] = lambda: on_change(workspace.observer.latest)
        self._is_foremost: Callable[[], bool] = lambda: is_foremost(workspace.root)
        self._serve = workspace.serve
        self._stopped = threading.Event()
        self._hinted = {part: threading.Event() for part in PARTS}
        self._failed: set[Part] = set()
        self._polling = self._listening = False
        # One thread a part, so that a large history never holds up the plan.
        self._threads = {
            str(part): threading.Thread(target=self._reload, args=(part,), daemon=True) for part in PARTS
        }
        self._threads["events"] = threading.Thread(target=self._listen, daemon=True)

    @property
    def mode(self) -> str:
        return "stalled" if self._failed else "polling" if self._polling else "live"

    def start(self, first: Part) -> None:
        """Returns once every part has been read. They go one by one, or the one that is awaited would be slowed."""
        self._threads["state"].start()
        if first == "specs":
            # Whatever is wrong is met again, and reported, by the full reading.
            with suppress(Exception):
                self._observer.glance_at_specs()
                self._on_change()
        for part in dict.fromkeys(("state", "agents", first, "history", "work", "specs")):
            if not self._stopped.is_set():
                self._read(part)
        for name, thread in self._threads.items():
            if name != "state":
                thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._hint(PARTS)

    def join(self) -> None:
        for thread in self._threads.values():
            if thread.is_alive():
                thread.join(2)

    def _hint(self, parts: Iterable[Part]) -> None:
        for part in parts:
            self._hinted[part].set()

    def _reload(self, part: Part) -> None:
        while True:
            self._hinted[part].wait(self._patience(part))
            self._hinted[part].clear()
            if self._stopped.is_set():
                return
            self._read(part)

    def _patience(self, part: Part) -> float | None:
        """How long a part goes unread when no event comes."""
        if part == "state" and not self._listening:
            return _BUSY_SECONDS
        if part == "agents":
            return _AGENT_SECONDS if self._observer.latest.agents.sessions else None
        work = self._observer.latest.work
        pace = _BUSY_SECONDS if work and work.running else _CALM_SECONDS
        return pace * self._slowness if part == "work" else None

    @property
    def _slowness(self) -> int:
        return 1 if self._is_foremost() else _SLOWER_BEHIND

    def _read(self, part: Part) -> None:
        before = self._observer.latest
        try:
            if part == "work" and self._is_foremost():
                # A database that cannot be used shows as a finding when it is read.
                with suppress(Error):
                    self._serve()
            if part == "specs":
                self._outwait_checkout()
            self._observer.refresh(part)
            if self._observer.latest is not before or part in self._failed:
                self._failed.discard(part)
                self._on_change()
        except Exception as error:
            if part not in self._failed:
                self._failed.add(part)
                self._on_fault(error)

    def _outwait_checkout(self) -> None:
        """A change with half of its files would pass for an invalid one, and ring."""
        for _ in range(_CHECKOUT_LOOKS):
            if not git.is_checking_out(self._observer.latest.paths.root) or self._stopped.wait(0.02):
                return

    def _listen(self) -> None:
        failures, self._listening = 0, True
        while not self._stopped.is_set():
            started = time.monotonic()
            try:
                self._follow(self._observer.anchors, self._folders())
                failures = 0
            except FileNotFoundError:
                # A folder went away between the scan and the watch, as in the middle of a checkout.
                self._stopped.wait(0.05)
            except Exception:
                # The inotify limit, or a name that is not UTF-8; watchfiles has no common type for them.
                failures = failures + 1 if time.monotonic() - started < SAFETY_SECONDS else 1
                if failures >= _FAILURES_BEFORE_POLLING:
                    self._poll()
            self._hint(PARTS)

    def _follow(self, anchors: list[Path], folders: Folders) -> None:
        """Passes events on until the set of folders to watch has changed."""
        from watchfiles import watch

        due, rounds = 0.0, itertools.count()
        for changes in watch(
            *folders,
            watch_filter=None,
            debounce=100,
            # watchfiles wakes at every step, which is an idle dashboard's largest cost.
            step=30,
            recursive=False,
            stop_event=self._stopped,
            rust_timeout=500,
            yield_on_timeout=True,
            raise_interrupt=False,
        ):
            paths = {path for _, path in changes}
            hinted = {path: parts for path in paths if (parts := self._observer.parts_at(Path(path)))}
            self._hint({part for parts in hinted.values() for part in parts})
            # A deleted folder's inode is often given to its successor, so any event on one counts.
            if anchors != self._observer.anchors or any(
                path in folders or os.path.isdir(path) for path in hinted
            ):
                return
            # The first round also covers whatever happened while the watch was being set up.
            if time.monotonic() >= due:
                due = time.monotonic() + SAFETY_SECONDS * self._slowness
                self._set_polling(False)
                # Scanning a large root costs some thirty times as much as scanning the state.
                full = next(rounds) % _ROUNDS_PER_FULL_SCAN == 0
                self._hint(PARTS if full else ("state", "history", "agents"))
                if full and self._folders() != folders:
                    return

    def _poll(self) -> None:
        self._set_polling(True)
        until = time.monotonic() + _RETRY_EVENTS_SECONDS
        while time.monotonic() < until and not self._stopped.wait(POLL_SECONDS):
            self._hint(PARTS)

    def _set_polling(self, polling: bool) -> None:
        if polling != self._polling:
            self._polling = polling
            self._on_change()

    def _folders(self) -> Folders:
        found = {}
        for folder in self._observer.folders():
            try:
                folder.encode()
                if os.access(folder, os.R_OK):
                    found[folder] = os.stat(folder).st_ino
            except (OSError, UnicodeEncodeError):
                continue  # The safety scan covers what cannot be watched.
        return found

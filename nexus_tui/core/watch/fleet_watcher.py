"""Watches every workspace of a fleet, and follows those that come and go."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from nexus_tui.core import attention
from nexus_tui.core.fleet import Fleet
from nexus_tui.core.observer import Part
from nexus_tui.core.snapshot import Snapshot
from nexus_tui.core.watch.watcher import Watcher

_ROUND_SECONDS = 2.0


class FleetWatcher:
    """Calls `prepare` and then `on_change` from its own threads, so that a frame never waits for heavy work."""

    def __init__(
        self,
        fleet: Fleet,
        on_change: Callable[[], None],
        on_fault: Callable[[Exception], None],
        prepare: Callable[[Snapshot], None] = lambda _: None,
        *,
        alone: bool = False,
    ) -> None:
        self._fleet, self._on_change, self._on_fault, self._prepare = fleet, on_change, on_fault, prepare
        self._alone, self.foremost = alone, fleet.first.root
        """The workspace on screen. The others are scanned less often, though their events still count at once."""
        self._watchers: dict[Path, Watcher] = {}
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def mode(self) -> str:
        watcher = self._watchers.get(self.foremost)
        return watcher.mode if watcher else "live"

    def start(self, first: Part = "state") -> None:
        """`first` is the part that the user is waiting to see."""
        self._thread = threading.Thread(target=self._run, args=(first,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        for watcher in list(self._watchers.values()):
            watcher.stop()
        if self._thread:
            self._thread.join(2)

    def _run(self, first: Part) -> None:
        ticked = time.monotonic()
        failing = False
        while not self._stopped.is_set():
            try:
                self._follow(first)
                moved = not self._alone and self._fleet.discover()
                self._follow("state")
                # Ages grow and tasks fall quiet with no file changing.
                if moved or time.monotonic() - ticked >= attention.FRESH_SECONDS:
                    ticked = time.monotonic()
                    self._tick()
                failing = False
            except Exception as error:
                if not failing:
                    self._on_fault(error)
                failing = True
            self._stopped.wait(_ROUND_SECONDS)
        for watcher in self._watchers.values():
            watcher.stop()
            watcher.join()

    def _follow(self, first: Part) -> None:
        members = self._fleet.members
        for root in self._watchers.keys() - members.keys():
            self._watchers.pop(root).stop()
        for root, workspace in members.items():
            if root not in self._watchers and not self._stopped.is_set():
                watcher = Watcher(
                    workspace, self._changed, self._on_fault, lambda each: each == self.foremost
                )
                self._watchers[root] = watcher
                watcher.start(first)

    def _tick(self) -> None:
        for workspace in self._fleet.members.values():
            self._prepare(workspace.observer.latest)
            if not workspace.readonly:
                workspace.observer.save_activity()
        self._on_change()

    def _changed(self, snapshot: Snapshot) -> None:
        self._prepare(snapshot)
        self._on_change()

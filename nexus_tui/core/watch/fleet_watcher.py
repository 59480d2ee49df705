"""Watches every workspace of a fleet with one set of threads, and follows those that come and go."""

import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from nexus_tui.core.live.observer import PARTS, Part
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.needs import attention
from nexus_tui.core.watch.fleet import Fleet
from nexus_tui.core.watch.folder_events import FolderEvents
from nexus_tui.core.watch.lane import Lane
from nexus_tui.core.watch.watcher import WorkspaceWatcher

_ROUND_SECONDS = 2.0
_LOADING_SECONDS = 0.2
# A reading that is due this soon is done at once, so that an idle dashboard wakes less often.
_EARLY_SHARE = 0.2
_SLOW_PARTS = ("history", "specs")

Reading = tuple[WorkspaceWatcher, Part]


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
        self._alone, self._foremost = alone, fleet.first.root
        self._watchers: dict[Path, WorkspaceWatcher] = {}
        """Replaced, never changed, so any thread may read it."""
        self._stopped, self._woken = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None
        # The workspace on screen has a lane for each part, so that a large history never holds up the plan.
        self._lanes: dict[str, Lane[Reading]] = {name: Lane(self._read) for name in (*PARTS, "quick", "slow")}
        self._events = FolderEvents(lambda: self._watchers.values(), self._ask, self._woken.set)
        self._rounded = self._ticked = time.monotonic()
        self._shown_mode = "live"

    @property
    def foremost(self) -> Path:
        """The workspace on screen. Of the others only a summary is kept, though their events count as well."""
        return self._foremost

    @foremost.setter
    def foremost(self, root: Path) -> None:
        if root != self._foremost:
            self._foremost = root
            self._woken.set()

    @property
    def mode(self) -> str:
        watcher = self._watchers.get(self._foremost)
        return "stalled" if watcher and watcher.failed else "polling" if self._events.some_unheard else "live"

    def start(self, first: Part = "state") -> None:
        """`first` is the part that the user is waiting to see."""
        self._thread = threading.Thread(target=self._run, args=(first,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()
        for lane in self._lanes.values():
            lane.stop()
        if self._thread:
            self._thread.join(2)

    def _run(self, first: Part) -> None:
        if not self._fleet.first.readonly:
            self._fleet.first.home.make_private()
        self._load(first)
        failing = False
        while not self._stopped.is_set():
            self._woken.clear()
            try:
                self._follow_fleet()
                self._events.follow_folders(patient=not self._lanes["slow"].idle)
                pause, failing = self._ask_what_is_due(), False
            except Exception as error:
                if not failing:
                    self._on_fault(error)
                pause, failing = _ROUND_SECONDS, True
            self._woken.wait(pause)
        self._events.stop()
        for lane in self._lanes.values():
            lane.join()

    def _load(self, first: Part) -> None:
        """Reads the first workspace part by part, since reading all at once would slow the one that is awaited."""
        self._follow_members()
        watcher = self._watchers[self._fleet.first.root]

        def read_in_turn() -> None:
            if first == "specs":
                watcher.glance_at_specs()
            for part in dict.fromkeys(("state", "agents", first, "history", "work", "specs")):
                if not self._stopped.is_set():
                    watcher.read(part)

        loader = threading.Thread(target=read_in_turn, daemon=True)
        loader.start()
        # Nothing is listening yet, and a large project takes seconds to read.
        while loader.is_alive() and not self._stopped.is_set():
            loader.join(_LOADING_SECONDS)
            self._ask(watcher, ("state", "agents"))
        self._rounded -= _ROUND_SECONDS

    def _follow_fleet(self) -> None:
        now, moved = time.monotonic(), False
        if now - self._rounded >= _ROUND_SECONDS * (1 - _EARLY_SHARE):
            self._rounded = now
            moved = not self._alone and self._fleet.may_have_moved() and self._fleet.discover()
        for watcher in self._follow_members():
            self._ask(watcher, PARTS)
        # Ages grow and tasks fall quiet with no file changing.
        if moved or self.mode != self._shown_mode or now - self._ticked >= attention.FRESH_SECONDS:
            self._ticked, self._shown_mode = now, self.mode
            self._tick()

    def _follow_members(self) -> list[WorkspaceWatcher]:
        """Returns the watchers that are new, or whose workspace has come on screen or left it."""
        old, watchers, changed = self._watchers, {}, []
        for root, workspace in self._fleet.members.items():
            watcher = watchers[root] = old.get(root) or WorkspaceWatcher(
                workspace, self._changed, self._on_fault, self._stopped
            )
            if root not in old or watcher.on_screen != (root == self._foremost):
                watcher.observer.summarised, watcher.folders_moved = root != self._foremost, True
                changed.append(watcher)
        self._watchers = watchers
        return changed

    def _ask_what_is_due(self) -> float:
        """Returns how long it is until more is due."""
        now, wake = time.monotonic(), self._rounded + _ROUND_SECONDS
        for watcher in self._watchers.values():
            peers = 1 if watcher.on_screen else len(self._watchers) - 1
            for part, pause in watcher.pauses(polling=self._events.is_unheard(watcher), peers=peers).items():
                if now - watcher.read_at[part] >= pause * (1 - _EARLY_SHARE):
                    watcher.read_at[part] = now
                    self._ask(watcher, [part])
                wake = min(wake, watcher.read_at[part] + pause)
        return max(wake - now, 0.01)

    def _ask(self, watcher: WorkspaceWatcher, parts: Iterable[Part]) -> None:
        for part in parts:
            lane = part if watcher.on_screen else "slow" if part in _SLOW_PARTS else "quick"
            self._lanes[lane].add((watcher, part))

    def _read(self, reading: Reading) -> None:
        watcher, part = reading
        before = watcher.observer.latest
        watcher.read(part)
        # What was read may have made the next scan more urgent.
        if watcher.folders_moved or watcher.observer.latest is not before:
            self._woken.set()

    def _tick(self) -> None:
        for workspace in self._fleet.members.values():
            self._prepare(workspace.observer.latest)
            workspace.observer.drop_idle_parsers()
            if not workspace.readonly:
                workspace.observer.save_activity()
        self._on_change()

    def _changed(self, snapshot: Snapshot) -> None:
        self._prepare(snapshot)
        self._on_change()

"""Keeps one workspace's snapshot current. File events are only hints: a stat scan decides what changed."""

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from nexus_tui.core.base import git, log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.live.observer import PARTS, Part
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.workspace import Workspace

SAFETY_SECONDS = 5.0
"""How often the state is scanned in case an event was missed."""
POLL_SECONDS = 1.0
_SPECS_SLOWER = 12
_OFF_SCREEN_SLOWER = 5
# The share of one core that the scans of one part may take, over all workspaces.
_SAFETY_SHARE, _POLL_SHARE = 0.0005, 0.002
# A run's output, its supervisor's death and a due time raise no event that we watch.
_BUSY_SECONDS, _CALM_SECONDS = 0.2, 2.0
# Nor do an agent's death and an Esc in its pane.
_AGENT_SECONDS = 0.5
_CHECKOUT_LOOKS = 100


class WorkspaceWatcher:
    """Knows what to watch, what an event means and when a scan is due. `FleetWatcher` has the threads."""

    def __init__(
        self,
        workspace: Workspace,
        on_change: Callable[[Snapshot], None],
        on_fault: Callable[[Exception], None],
        stopped: threading.Event,
    ) -> None:
        self.observer, self._serve = workspace.observer, workspace.serve
        self._on_change, self._on_fault, self._stopped = on_change, on_fault, stopped
        self.failed: set[Part] = set()
        self.folders: frozenset[str] = frozenset()
        """Those that are watched for it."""
        self.folders_moved = True
        self._anchors: list[Path] = []
        self.read_at: dict[Part, float] = dict.fromkeys(PARTS, time.monotonic())
        self._costs: dict[Part, float] = dict.fromkeys(PARTS, 0.0)

    @property
    def on_screen(self) -> bool:
        return not self.observer.summarised

    @property
    def own_folders(self) -> list[str]:
        """Without the user's folders, which every workspace watches."""
        root = str(self.observer.latest.paths.root)
        return [folder for folder in self.folders if folder.startswith(root)]

    def glance_at_specs(self) -> None:
        # Whatever is wrong is met again, and reported, by the full reading.
        with log.surviving(Exception):
            self._on_change(self.observer.glance_at_specs())

    def read(self, part: Part) -> None:
        before, began = self.observer.latest, time.thread_time()
        try:
            if part == "work" and self.on_screen:
                # A database that cannot be used shows as a finding when it is read.
                with log.surviving(Error):
                    self._serve()
            if part == "specs":
                self._outwait_checkout()
            if self.observer.refresh(part) is not before or part in self.failed:
                self.failed.discard(part)
                self._on_change(self.observer.latest)
            if self._anchors != self.observer.anchors or (
                part == "specs" and self._find_folders() != self.folders
            ):
                self.folders_moved = True
            if self.observer.latest is before:
                # One slow reading on a busy machine should not put the next one off for long.
                self._costs[part] = min(time.thread_time() - began, 2 * self._costs[part] + 0.01)
        except Exception as error:
            if part not in self.failed:
                self.failed.add(part)
                self._on_fault(error)
        self.read_at[part] = time.monotonic()

    def parts_at(self, path: str) -> tuple[Part, ...]:
        """The parts that an event at `path` may affect."""
        is_ours = path in self.folders or os.path.dirname(path) in self.folders
        return self.observer.parts_at(Path(path)) if is_ours else ()

    def follow_folders(self) -> None:
        self.folders_moved, self._anchors = False, self.observer.anchors
        self.folders = self._find_folders()

    def pauses(self, *, polling: bool, peers: int) -> dict[Part, float]:
        """How long each part goes unread if no event comes. `peers` counts the workspaces that share its CPU time."""
        latest, slower = self.observer.latest, 1 if self.on_screen else _OFF_SCREEN_SLOWER
        least, share = (POLL_SECONDS, _POLL_SHARE) if polling else (SAFETY_SECONDS * slower, _SAFETY_SHARE)
        pauses = {part: max(least, cost * peers / share) for part, cost in self._costs.items()}
        if not polling:
            pauses["specs"] = max(pauses["specs"], least * _SPECS_SLOWER)
        busy = latest.work and latest.work.running
        if busy or self.on_screen:
            pauses["work"] = min(pauses["work"], (_BUSY_SECONDS if busy else _CALM_SECONDS) * slower)
        if any(draft.drafting for draft in latest.plan_drafts):
            pauses["state"] = min(pauses["state"], POLL_SECONDS)
        if latest.agents.sessions:
            pauses["agents"] = _AGENT_SECONDS
        return pauses

    def _outwait_checkout(self) -> None:
        """A change with half of its files would pass for an invalid one, and ring."""
        for _ in range(_CHECKOUT_LOOKS):
            if not git.is_checking_out(self.observer.latest.paths.root) or self._stopped.wait(0.02):
                return

    def _find_folders(self) -> frozenset[str]:
        return frozenset(filter(_can_be_watched, self.observer.folders()))


def _can_be_watched(folder: str) -> bool:
    """The safety scan covers the rest."""
    try:
        folder.encode()
    except UnicodeEncodeError:
        return False
    return os.access(folder, os.R_OK)

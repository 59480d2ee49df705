"""Turns the files into numbered snapshots. Its three parts reload independently of each other."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from nexus_tui.core.activity import ActivityLog
from nexus_tui.core.base import git
from nexus_tui.core.base.clock import Clock
from nexus_tui.core.base.config import Config
from nexus_tui.core.nexus import rescue
from nexus_tui.core.nexus.board import Board
from nexus_tui.core.nexus.models import Cycle
from nexus_tui.core.nexus.reader import LiveState, NexusReader, Source
from nexus_tui.core.nexus.store import Store
from nexus_tui.core.snapshot import Snapshot

if TYPE_CHECKING:
    from nexus_tui.core.openspec.reader import SpecsReader

Part = Literal["state", "history", "specs"]
PARTS: tuple[Part, ...] = ("state", "history", "specs")
_PARTS_OF: dict[str, tuple[Part, ...]] = {"*": ("state", "history"), "openspec": ("specs",)}


class Observer:
    """Thread-safe. Making one reads the small state files; the other parts wait for `refresh`."""

    def __init__(self, store: Store, start: Path, config: Config, folder: Path, clock: Clock) -> None:
        """`folder` is this project's place among the user's own files."""
        log = ActivityLog(folder / "activity.json")
        self._paths, self._log, self._clock, self._readonly = store.paths, log, clock, store.readonly
        self._rescue_file = folder / "rescued-history.json"
        self._history_read: Source[tuple[Cycle, ...]] | None = None
        self._nexus, self._start = NexusReader(store), start
        self._specs_reader: SpecsReader | None = None
        self._reading = {part: threading.Lock() for part in PARTS}
        self._merging = threading.Lock()
        self._saving = threading.Lock()
        state = self._nexus.state()
        board = self._see_state(None, state)
        self.latest = Snapshot(
            0, store.paths, config, git.branch(store.paths.root), state, board, log.current
        )

    @property
    def _specs(self) -> "SpecsReader":
        # Imported late: the first paint must not wait for the parsers.
        from nexus_tui.core.openspec.reader import SpecsReader

        with self._merging:
            self._specs_reader = self._specs_reader or SpecsReader(self._start)
            return self._specs_reader

    @property
    def spec_roots(self) -> list[Path]:
        """When these change, so do the `folders`."""
        return [state.root.path for state in self.latest.specs.roots] if self.latest.specs else []

    def refresh(self, *parts: Part) -> Snapshot:
        """Re-reads what changed in those parts, or in all. The number rises only if something did."""
        for part in parts or PARTS:
            with self._reading[part]:
                {"state": self._read_state, "history": self._read_history, "specs": self._read_specs}[part]()
        return self.latest

    def folders(self) -> list[str]:
        """The folders worth watching, whether or not they exist yet."""
        head = git.git_folder(self._paths.root)
        found = [
            *self._nexus.folders(),
            *self._specs.folders(self._paths.root),
            *([str(head)] if head else []),
        ]
        return list(dict.fromkeys(found))

    def parts_at(self, path: Path) -> tuple[Part, ...]:
        """The parts that a change at `path` may affect."""
        paths = self._paths
        if path in (paths.root, paths.folder):
            return PARTS
        if path == paths.history:
            return ("state", "history")
        if path.is_relative_to(paths.folder) or path.name in ("HEAD", ".git"):
            return ("state",)
        inside = path.relative_to(paths.root) if path.is_relative_to(paths.root) else path
        return ("specs",) if "openspec" in inside.parts else ()

    def open_archived(self, path: Path) -> Snapshot:
        self._specs.open_archived(path)
        return self.refresh("specs")

    @contextmanager
    def by_user(self, key: str) -> Iterator[None]:
        """Changes to `key` that are made in this block count as the user's own, not as news."""
        self.refresh("state")
        with self._merging:
            self._log.own.add(key)
        try:
            yield
        finally:
            self.refresh(*_PARTS_OF.get(key, ("state",)))
            with self._merging:
                self._log.own.discard(key)

    def mark_looked(self) -> Snapshot:
        with self._merging:
            self._log.mark_looked(self._clock())
            self._publish(self.latest)
        return self.latest

    def save_activity(self) -> None:
        with self._saving:
            self._log.save(self.latest.activity)

    def _read_state(self) -> None:
        state, branch = self._nexus.state(), git.branch(self._paths.root)
        with self._merging:
            board = self._see_state(self.latest, state)
            self._publish(replace(self.latest, state=state, branch=branch, board=board))

    def _see_state(self, old: Snapshot | None, state: LiveState) -> Board:
        if not state.plan.problem and (old is None or state.plan is not old.state.plan):
            self._log.see_plan(state.plan.value, self._when(state.plan.modified))
        if old and state.tasks is old.state.tasks:
            return old.board
        board = Board(state.tasks.value.tasks if state.tasks.value else ())
        if not state.tasks.problem:
            self._log.see_tasks(board, self._when(state.tasks.modified))
        return board

    def _read_history(self) -> None:
        history, before = self._nexus.history(), self._history_read
        if history is before:
            return
        self._history_read = history
        if not history.problem:
            cycles, writable = history.value or (), not self._readonly
            was_at_risk = before is not None and any(finding.urgent for finding in before.diagnostics)
            if writable and before and was_at_risk and rescue.was_wiped(before.value or (), cycles):
                rescue.rescue(self._rescue_file, before.value or ())
            history = replace(
                history,
                findings=history.findings + rescue.check_rescued(self._rescue_file, cycles, tidy=writable),
            )
        with self._merging:
            if not history.problem:
                self._log.see_history(history.value or (), self._when(history.modified))
            self._publish(replace(self.latest, history=history))

    def _read_specs(self) -> None:
        specs = self._specs.read()
        with self._merging:
            self._publish(replace(self.latest, specs=specs))

    def _publish(self, new: Snapshot) -> None:
        new = replace(new, activity=self._log.current, number=self.latest.number + 1)
        if new != self.latest:
            self.latest = new

    def _when(self, modified: float | None) -> float:
        now = self._clock()
        return now if modified is None else min(modified, now)

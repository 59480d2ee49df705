"""Turns the files into numbered snapshots. Its parts reload independently of each other."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from nexus_tui.core.base import git
from nexus_tui.core.base.answers import KeptAnswer
from nexus_tui.core.base.clock import Clock
from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.home import Home
from nexus_tui.core.live.activity import ActivityLog
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.nexus.models import Board, Cycle
from nexus_tui.core.nexus.reader import LiveState, NexusReader, Source
from nexus_tui.core.nexus.repair import rescue
from nexus_tui.core.nexus.store import Store
from nexus_tui.core.plan_drafts.reader import DraftReader
from nexus_tui.core.sessions.reader import SessionsReader
from nexus_tui.core.work.live.state import NO_WORK

if TYPE_CHECKING:
    from nexus_tui.core.live.specs_source import SpecsSource
    from nexus_tui.core.work.live.reader import WorkReader

Part = Literal["state", "history", "specs", "work", "agents"]
PARTS: tuple[Part, ...] = ("state", "history", "specs", "work", "agents")
_PARTS_OF: dict[str, tuple[Part, ...]] = {
    "*": ("state", "history", "work"),
    "openspec": ("specs",),
    "work": ("work", "state"),
}


class Observer:
    """Thread-safe. Making one reads the state files, unless they are large; the other parts wait for `refresh`."""

    def __init__(
        self, store: Store, start: Path, config: Callable[[], Config], home: Home, clock: Clock
    ) -> None:
        folder = home.folder_for(store.paths.root)
        self._home, self._config = home, config
        self._work_reader: WorkReader | None = None
        log = ActivityLog(folder / "activity.json")
        self._paths, self._log, self._clock, self._readonly = store.paths, log, clock, store.readonly
        self._rescue_file = folder / "rescued-history.json"
        self._history_read: Source[tuple[Cycle, ...]] | None = None
        self._history_branch: str | None = None
        self._nexus, self._start = NexusReader(store), start
        self._specs_source: SpecsSource | None = None
        self.summarised = False
        """The workspace is not on screen, so only a summary of its specs is kept."""
        self._sessions = SessionsReader(home, store.paths.root, tidy=not store.readonly)
        self._drafts = DraftReader(home, store.paths.root)
        self._reading = {part: threading.Lock() for part in PARTS}
        self._merging = threading.Lock()
        self._saving = threading.Lock()
        state = self._nexus.state(hurried=True)
        board = self._see_state(None, state)
        self.latest = Snapshot(
            0,
            store.paths,
            home,
            config(),
            git.branch(store.paths.root),
            state,
            board,
            log.current,
            work=None if os.path.lexists(home.database) else NO_WORK,
            repository=git.common_folder(top) if (top := git.top_level(store.paths.root)) else None,
        )

    @property
    def _specs(self) -> "SpecsSource":
        # Imported late: the first paint must not wait for the parsers.
        from nexus_tui.core.live.specs_source import SpecsSource

        with self._merging:
            self._specs_source = self._specs_source or SpecsSource(self._paths.root, self._start, self._home)
            return self._specs_source

    @property
    def anchors(self) -> list[Path]:
        """When this list changes, `folders` must be asked again, even if no file event has come."""
        roots = [state.root.path for state in self.latest.specs.roots] if self.latest.specs else []
        return [*roots, *filter(os.path.isdir, (self._home.config, self._home.data, self._drafts.folder))]

    def refresh(self, *parts: Part) -> Snapshot:
        """Re-reads what changed in those parts, or in all. The number rises only if something did."""
        readers = (self._read_state, self._read_history, self._read_specs, self._read_work, self._read_agents)
        for part in parts or PARTS:
            with self._reading[part]:
                readers[PARTS.index(part)]()
        return self.latest

    def folders(self) -> list[str]:
        """The folders worth watching, whether or not they exist yet."""
        head = git.git_folder(self._paths.root)
        found = [
            *self._nexus.folders(),
            *(self._specs.folders() if self.latest.specs else ()),
            *([str(head)] if head else []),
            str(self._home.config),
            str(self._home.data),
            str(self._drafts.folder),
            *map(str, self._sessions.folders),
        ]
        return list(dict.fromkeys(found))

    def parts_at(self, path: Path) -> tuple[Part, ...]:
        """The parts that a change at `path` may affect."""
        paths = self._paths
        if path in (paths.root, paths.folder):
            return PARTS
        # Where a folder can only be watched with all that is below it, the checkouts' build output is heard too.
        checkouts = self._home.data / "worktrees"
        if path.is_relative_to(checkouts) and not self._start.is_relative_to(checkouts):
            return ()
        if path == self._home.config_file or path.parent == self._drafts.folder:
            return ("state",)
        if path in self._sessions.folders or path.parent in self._sessions.folders:
            return ("agents",)
        if path.parent == self._home.data:
            return ("work",) if path.name.startswith(self._home.database.name) else ()
        if path == paths.history:
            return ("state", "history")
        if path.is_relative_to(paths.folder) or path.name in ("HEAD", ".git"):
            return ("state",)
        inside = path.relative_to(paths.root) if path.is_relative_to(paths.root) else path
        return ("specs",) if "openspec" in inside.parts else ()

    def drop_idle_parsers(self) -> None:
        """Frees the parsed files of a workspace that is off screen and has been still for a while."""
        if self._specs_source and self._reading["specs"].acquire(blocking=False):
            self._specs_source.drop_idle_parsers()
            self._reading["specs"].release()

    def summarise(self) -> Snapshot:
        """Reads everything once, for a command that asks only what needs the user. Of the history it keeps the end."""
        from nexus_tui.core.live.summary import Summary

        def read_history() -> tuple[Source[tuple[Cycle, ...]], list[str]]:
            history = self.refresh("history").history or Source()
            last = sorted(history.value or (), key=lambda cycle: cycle.index)[-1:]
            return replace(history, value=tuple(last)), [str(self._paths.history), str(self._rescue_file)]

        self.summarised = True
        history = Summary(KeptAnswer(self._home.data, "history", str(self._paths.root)), read_history)
        self._publish(replace(self.latest, history=history.get()))
        return self.refresh("state", "specs", "work", "agents")

    def sources(self) -> list[str] | None:
        """The paths that the snapshot of `summarise` rests on. None if it also rests on a running process."""
        latest, specs = self.latest, self._specs.summary.sources
        work = latest.work or NO_WORK
        has_runs = any(node.state.active_run for node in work.tasks.active)
        if (
            specs is None
            or has_runs
            or work.problem
            or latest.agents.sessions
            or any(draft.drafting for draft in latest.plan_drafts)
            or (work.graph and work.graph.open)
        ):
            return None
        own_git = git.git_folder(self._paths.root)
        folders = [*self._nexus.folders()[1:], *map(str, (*self._sessions.folders, self._drafts.folder))]
        return [
            *specs.paths,
            *folders,
            *(entry.path for folder in folders for entry in files.entries(folder)),
            *map(str, (self._home.config_file, self._home.database, self._rescue_file)),
            *(f"{self._home.database}-wal", str(self._rescue_file.with_name("activity.json"))),
            *([str(own_git / "HEAD")] if own_git else []),
        ]

    def glance_at_specs(self) -> Snapshot:
        """Lists the changes quickly, without validating them. A later `refresh` does that."""
        with self._reading["specs"]:
            if self.latest.specs is None and (specs := self._specs.reader.glance()):
                with self._merging:
                    self._publish(replace(self.latest, specs=specs))
        return self.latest

    def open_archived(self, path: Path) -> Snapshot:
        self._specs.reader.open_archived(path)
        return self.refresh("specs")

    def open_task(self, task_id: str) -> Snapshot:
        """Adds a durable task's whole history to the snapshot."""
        with self._reading["work"]:
            if reader := self._work():
                reader.want(task_id)
        return self.refresh("work")

    @contextmanager
    def by_user(self, key: str, *, undoing: bool = False) -> Iterator[None]:
        """Changes to `key` that are made in this block count as the user's own, not as news."""
        self.refresh("state")
        with self._merging:
            self._log.own.add(key)
            self._log.undoing = undoing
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
        state, branch, config = self._nexus.state(), git.branch(self._paths.root), self._config()
        drafts = self._drafts.all()
        with self._merging:
            board = self._see_state(self.latest, state)
            self._publish(
                replace(
                    self.latest, state=state, branch=branch, board=board, config=config, plan_drafts=drafts
                )
            )

    def _see_state(self, old: Snapshot | None, state: LiveState) -> Board:
        if not state.plan.problem and (old is None or state.plan is not old.state.plan):
            self._log.see_plan(state.plan.value, self._when(state.plan.modified))
        if old and state.tasks is old.state.tasks:
            return old.board
        board = state.tasks.value.board if state.tasks.value else Board(())
        if not (state.tasks.problem or state.tasks.unread):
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
            seen, branch = (before.value or ()) if before else (), git.branch(self._paths.root)
            # A shorter history is no loss after a branch switch: the other branch may have fewer cycles.
            mended = before and before.problem and branch == self._history_branch
            self._history_branch = branch
            lost = was_at_risk and (
                rescue.was_wiped(seen, cycles) or (mended and rescue.was_cut(seen, cycles))
            )
            if writable and lost:
                rescue.rescue(self._rescue_file, seen)
            history = replace(
                history,
                findings=history.findings + rescue.check_rescued(self._rescue_file, cycles, tidy=writable),
            )
        with self._merging:
            if not history.problem:
                self._log.see_history(history.value or (), self._when(history.modified))
            self._publish(replace(self.latest, history=history))

    def _read_specs(self) -> None:
        specs = self._specs.read(summarised=self.summarised)
        with self._merging:
            self._publish(replace(self.latest, specs=specs))

    def _work(self) -> "WorkReader | None":
        if self._work_reader is None and os.path.lexists(self._home.database):
            # Imported late: someone with no durable work never pays for it.
            from nexus_tui.core.work.ledger import Ledger
            from nexus_tui.core.work.live.reader import WorkReader

            self._work_reader = WorkReader(
                Ledger(self._home, self._paths.root, self._config, self._clock, readonly=True)
            )
        return self._work_reader

    def _read_work(self) -> None:
        work = reader.read() if (reader := self._work()) else NO_WORK
        with self._merging:
            self._publish(replace(self.latest, work=work))

    def _read_agents(self) -> None:
        agents = self._sessions.read(self._clock())
        with self._merging:
            self._publish(replace(self.latest, agents=agents))

    def _publish(self, new: Snapshot) -> None:
        new = replace(new, activity=self._log.current, number=self.latest.number + 1)
        if new != self.latest:
            self.latest = new

    def _when(self, modified: float | None) -> float:
        now = self._clock()
        return now if modified is None else min(modified, now)

"""Reads `.nexus/` again and again for a live display, keeping the last good state of each file."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.disk.cache import StatCache
from nexus_tui.core.base.disk.jsonfile import JsonFile, Raw, read_json
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.values import immutable
from nexus_tui.core.nexus import checks, dialects
from nexus_tui.core.nexus.artifacts import Artifacts
from nexus_tui.core.nexus.models import Artifact, Cycle, Invocation, Plan, TaskList
from nexus_tui.core.nexus.repair.leftovers import find_leftovers
from nexus_tui.core.nexus.store import Store
from nexus_tui.core.nexus.trackers import TRACKER, read_invocations

T = TypeVar("T")
_LOOKS_FOR_A_MISSING_FILE = 5
HURRIED_BYTES = 512 * 1024
_CYCLES: WeakValueDictionary[str, Cycle] = WeakValueDictionary()


@immutable
class Source(Generic[T]):
    """One file's content. With a `problem`, `value` is the last good content, if any was seen."""

    value: T | None = None
    problem: Diagnostic | None = None
    findings: tuple[Diagnostic, ...] = ()
    modified: float | None = None
    unread: bool = False
    """It is large, and was left for the next reading."""

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return (self.problem,) if self.problem else self.findings


@immutable
class LiveState:
    """Everything under `state/`."""

    plan: Source[Plan]
    tasks: Source[TaskList]
    artifacts: tuple[Artifact, ...]
    invocations: tuple[Invocation, ...]
    findings: tuple[Diagnostic, ...]
    history_modified: float | None
    """Tells whether a history that was read separately belongs to the same moment."""


_UNREAD: Source[TaskList] = Source(unread=True)


class _Followed(Generic[T]):
    def __init__(
        self,
        path: Path,
        open_file: Callable[[], JsonFile | None],
        parse: Callable[[Raw], T],
        check: Callable[[JsonFile, T], tuple[Diagnostic, ...]],
    ) -> None:
        self._path, self._open, self._parse, self._check = path, open_file, parse, check
        self._cache: StatCache[Source[T]] = StatCache()
        self._last: Source[T] = Source()

    def read(self) -> Source[T]:
        stamp = files.stamp(self._path)
        # A checkout deletes a file before it writes the new one, and in between a list would go blank.
        for _ in range(_LOOKS_FOR_A_MISSING_FILE if self._last.value is not None else 0):
            if stamp is None:
                time.sleep(0.01)
                stamp = files.stamp(self._path)
        source = self._cache.get(self._path, [stamp], lambda: self._load(stamp))
        if source is not self._last and source != self._last:
            self._last = source
        return self._last

    def _load(self, stamp: files.Stamp | None) -> Source[T]:
        try:
            file = self._open()
        except BadFile as error:
            return Source(self._last.value, checks.unusable(self._path.stem, error), (), self._last.modified)
        if file is None:
            # If it went just now, the event of its going brings us back here.
            return self._last if stamp else Source()
        value = self._parse(file.value)
        return Source(value, None, self._check(file, value), stamp and stamp.modified)


class NexusReader:
    """`state` and `history` may run at the same time, but each in one thread at a time."""

    def __init__(self, store: Store) -> None:
        paths = self._paths = store.paths
        self._artifacts = Artifacts(store)
        self._plan = _Followed(paths.plan, store.plan, dialects.read_plan, checks.check_plan)
        self._tasks = _Followed(paths.tasks, store.tasks, dialects.read_tasks, checks.check_tasks)
        self._history = _Followed(paths.history, store.history, _read_shared_cycles, checks.check_history)
        self._trackers: StatCache[Source[tuple[Invocation, ...]]] = StatCache()

    def state(self, *, hurried: bool = False) -> LiveState:
        problems: list[BadFile] = []
        large = hurried and (found := files.stamp(self._paths.tasks)) and found.size > HURRIED_BYTES
        plan, tasks = self._plan.read(), _UNREAD if large else self._tasks.read()
        artifacts, trackers = self._artifacts.all(problems), self._read_trackers()
        findings = (
            *find_leftovers(self._paths),
            *(problem.diagnostic("artifacts", "nexus.artifacts", severity="warning") for problem in problems),
            *(finding for tracker in trackers for finding in tracker.diagnostics),
        )
        invocations = tuple(entry for tracker in trackers for entry in tracker.value or ())
        history = files.stamp(self._paths.history)
        return LiveState(plan, tasks, artifacts, invocations, findings, history.modified if history else None)

    def history(self) -> Source[tuple[Cycle, ...]]:
        return self._history.read()

    def folders(self) -> list[str]:
        """The folders in which a change can alter what `state` or `history` returns."""
        paths = self._paths
        return [str(paths.root), str(paths.folder), str(paths.state), *files.folders_in(paths.state)]

    def _read_trackers(self) -> list[Source[tuple[Invocation, ...]]]:
        state = self._paths.state
        harnesses = (Path(entry.path) for entry in files.entries(state) if files.is_folder(entry))
        candidates = (folder / TRACKER for folder in (state, *harnesses) if folder != self._paths.artifacts)
        stamps = {path: stamp for path in candidates if (stamp := files.stamp(path))}
        self._trackers.keep(stamps)
        return [self._trackers.get(path, [stamp], partial(_tracker, path)) for path, stamp in stamps.items()]


def _read_shared_cycles(raw: Raw) -> tuple[Cycle, ...]:
    """Worktrees hold much the same history, so a cycle that another has read already is kept in memory once."""
    shared = ((cycle, _CYCLES.setdefault(cycle.key, cycle)) for cycle in dialects.read_cycles(raw))
    return tuple(known if known.raw == cycle.raw else cycle for cycle, known in shared)


def _tracker(path: Path) -> Source[tuple[Invocation, ...]]:
    try:
        file = read_json(path)
        return Source(read_invocations(file) if file else None)
    except BadFile as error:
        return Source(problem=error.diagnostic("tracker", "nexus.runs", severity="warning"))

"""Everything known about a workspace at one moment. Immutable, so any thread may read it."""

from collections.abc import Callable, Iterator
from dataclasses import field
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.values import immutable
from nexus_tui.core.live.activity import Activity
from nexus_tui.core.nexus.models import Board, Cycle, Plan, TaskList
from nexus_tui.core.nexus.paths import Paths
from nexus_tui.core.nexus.reader import LiveState, Source
from nexus_tui.core.openspec.live.models import SpecsState
from nexus_tui.core.sessions.reader import NO_SESSIONS, SessionsState
from nexus_tui.core.sources.openspec.unticked import Unticked, unticked
from nexus_tui.core.work.live.state import NO_WORK, Catalogue, Durable, TaskNode, WorkState
from nexus_tui.core.work.tasks.status import Standing

if TYPE_CHECKING:
    from nexus_tui.core.plan_drafts.draft import PlanDraft

T = TypeVar("T")


@immutable
class Snapshot:
    number: int = field(compare=False)
    paths: Paths
    home: Home
    config: Config
    branch: str | None
    state: LiveState
    board: Board = field(compare=False)
    activity: Activity
    history: Source[tuple[Cycle, ...]] | None = None
    """None until it has been read. So are `specs` and `work`."""
    specs: SpecsState | None = None
    work: WorkState | None = None
    agents: SessionsState = NO_SESSIONS
    repository: Path | None = None
    """The same for all worktrees of one git repository."""
    plan_drafts: tuple["PlanDraft", ...] = ()
    _derived: dict[object, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def durable(self) -> Durable:
        return (self.work or NO_WORK).tasks

    def status(self, node: TaskNode) -> Standing:
        return (self.work or NO_WORK).status(node)

    @property
    def unticked(self) -> Iterator[Unticked]:
        return unticked(self.specs.changes if self.specs else (), self.durable.board.tasks, self.paths.root)

    @property
    def catalogue(self) -> Catalogue:
        return (self.work or NO_WORK).catalogue

    @property
    def plan(self) -> Plan | None:
        return self.state.plan.value

    @property
    def task_list(self) -> TaskList | None:
        return self.state.tasks.value

    @property
    def openspec(self) -> SpecsState:
        """Empty until the specs have been read."""
        return self.specs or SpecsState()

    @property
    def cycles(self) -> tuple[Cycle, ...]:
        return (self.history.value or ()) if self.history else ()

    @property
    def uses_nexus(self) -> bool:
        return bool(self.plan or self.task_list or self.cycles)

    @property
    def only_openspec(self) -> bool:
        """The project uses OpenSpec and not Nexus, so the screen speaks of changes rather than plans."""
        return bool(self.specs and self.specs.roots) and not self.uses_nexus

    @property
    def complete(self) -> bool:
        return not (self.state.tasks.unread or (self.specs and self.specs.partial)) and all(
            each is not None for each in (self.history, self.specs, self.work)
        )


def per_snapshot(derive: Callable[[Snapshot], T]) -> Callable[[Snapshot], T]:
    """Works a value out once for each snapshot. The watcher's thread asks for most before a frame needs them."""

    @wraps(derive)
    def kept(snapshot: Snapshot) -> T:
        if derive not in snapshot._derived:
            snapshot._derived[derive] = derive(snapshot)
        return cast(T, snapshot._derived[derive])

    return kept

"""The OpenSpec writes, for a workspace. A keystroke, a tool and a command all come through the same functions."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from nexus_tui.core.base.clock import Clock
from nexus_tui.core.base.disk.cache import StatCache
from nexus_tui.core.base.errors import Error, ReadOnly
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.written import Edit, Written
from nexus_tui.core.openspec import authoring, drafting
from nexus_tui.core.openspec.archive import archive, transaction
from nexus_tui.core.openspec.archive.archive import ArchivePlan
from nexus_tui.core.openspec.archive.order import archive_order
from nexus_tui.core.openspec.archive.refusals import drift_refusal
from nexus_tui.core.openspec.batch import ArchiveBatch
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.history.drift import load_history
from nexus_tui.core.openspec.history.timeline import Timeline, timeline
from nexus_tui.core.openspec.history.versions import remember_replaced
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.parse.tasks import Checkbox
from nexus_tui.core.openspec.rebase import rebase
from nexus_tui.core.openspec.rebase.conflicts import Answers
from nexus_tui.core.openspec.rebase.rebase import RebasePlan
from nexus_tui.core.openspec.records import Rewrite
from nexus_tui.core.openspec.roots import Root, resolve_root


class Changes:
    def __init__(
        self,
        start: Path,
        store: str | None = None,
        *,
        home: Home | None = None,
        readonly: bool = False,
        clock: Clock = time.time,
    ) -> None:
        self._start, self._store, self._readonly, self._clock = start, store, readonly, clock
        self._home = home or Home.find()

    def create(
        self, name: str, *, schema: str | None = None, description: str | None = None, goal: str | None = None
    ) -> Written[str]:
        library = Library(self._writable_root())
        return authoring.new_change(
            library, name, self._today, schema=schema, description=description, goal=goal
        )

    def library(self, cache: StatCache[Any] | None = None) -> Library:
        return Library(resolve_root(self._start, self._store), cache, self._home)

    def folder(self, name: str) -> ChangeFolder:
        return ChangeFolder.named(self.library(), name)

    def archived_folder(self, name: str) -> ChangeFolder:
        return ChangeFolder(library := self.library(), library.root.archive / name)

    def start_document(self, change: str, artifact: str, name: str = "") -> Written[Path]:
        self._writable_root()
        return drafting.start_document(self.folder(change), artifact, name)

    def in_package(self, package: str) -> "Changes":
        """The same service for the root of one of a monorepo's packages."""
        start = self._start / package
        return (
            Changes(start, home=self._home, readonly=self._readonly, clock=self._clock) if package else self
        )

    def set_task(self, task: Checkbox, done: bool) -> Written[Checkbox]:
        return authoring.set_task(self._writable_root(), task, done)

    def plan_archive(self, name: str, *, skip_specs: bool = False, validate: bool = True) -> ArchivePlan:
        return archive.plan_archive(
            self.library(), name, self._today, skip_specs=skip_specs, validate=validate
        )

    def archive(self, plan: ArchivePlan, *, allow_drift: bool = False) -> Written[ArchivePlan]:
        self._writable_root()
        if plan.drifts and not (allow_drift or plan.refusal):
            raise drift_refusal(plan.name, plan.drifts)
        move = archive.execute(plan)
        remember_replaced(self._home, plan.root, plan.archived_as, plan.replaced)
        return Written(plan, move)

    def batch(
        self,
        names: Sequence[str],
        *,
        skip_specs: bool = False,
        validate: bool = True,
        allow_drift: bool = False,
    ) -> ArchiveBatch:
        """Several changes, in the order in which to archive them. Nothing is written until it is run."""
        cache = StatCache[Any]()
        library = self.library(cache)
        load_history(ChangeFolder.of(library, name) for name in names if name in library.change_names)

        def plan(name: str) -> ArchivePlan:
            # Each is planned on what the last one left. The cache spares parsing the other files again.
            fresh = Library(library.root, cache, self._home)
            return archive.plan_archive(fresh, name, self._today, skip_specs=skip_specs, validate=validate)

        return ArchiveBatch(
            archive_order(library, names),
            plan,
            partial(self.archive, allow_drift=allow_drift),
            allow_drift,
        )

    def plan_rebase(self, name: str, answers: Answers | None = None) -> RebasePlan:
        return rebase.plan_rebase(self.folder(name), answers or {})

    def plan_rebases(self, names: Sequence[str]) -> list[RebasePlan | Error]:
        """A plan for each change, or why it has none. This is much faster than planning each alone."""
        library, plans = self.library(), list[RebasePlan | Error]()
        load_history(ChangeFolder.of(library, name) for name in names if name in library.change_names)
        for name in names:
            try:
                plans.append(rebase.plan_rebase(ChangeFolder.named(library, name), {}))
            except Error as error:
                plans.append(error)
        return plans

    def why_not_archivable(self, name: str) -> list[Error]:
        """What archive would refuse the change for, as it is now."""
        try:
            plan = self.plan_archive(name)
        except Error as error:
            return [error]
        return [plan.invalid] if plan.invalid else list(plan.obstacles)

    def record_base(self, name: str) -> None:
        """Before someone writes a change's deltas."""
        self._writable_root()
        drafting.record_base(self.folder(name))

    def history(self, root: Root, spec_id: str, requirement: str | None = None) -> Timeline:
        """`root` may be any that the workspace shows, such as a store that it refers to."""
        return timeline(Library(root, home=self._home), spec_id, requirement)

    def rebase(self, plan: RebasePlan) -> Written[RebasePlan]:
        """Refuses with `rebase_conflict` while the plan has conflicts."""
        # Taking back a killed archive changes specs, which the rebase then notices.
        transaction.recover(self._writable_root())
        return Written(plan, rebase.execute(plan))

    def recover(self) -> None:
        """Finishes or takes back an archive that was killed."""
        transaction.recover(self._writable_root())

    def undo(self, edit: Edit) -> None:
        if self._readonly:
            raise ReadOnly
        if isinstance(edit, Rewrite):
            rebase.carry_out(edit.reversed())
        else:
            authoring.undo(edit)

    @property
    def _today(self) -> str:
        return time.strftime("%Y-%m-%d", time.localtime(self._clock()))

    def _writable_root(self) -> Root:
        if self._readonly:
            raise ReadOnly
        return resolve_root(self._start, self._store)

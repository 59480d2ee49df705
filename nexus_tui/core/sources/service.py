"""A workspace's sources, and the operations that are the same for all of them."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, assert_never, cast, get_args

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Conflict, Error, LockBusy
from nexus_tui.core.base.refs import SourceName
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus.plans import Plans
from nexus_tui.core.nexus.tasks import Tasks
from nexus_tui.core.sources.keys import Key
from nexus_tui.core.sources.linked_tasks import start_linked
from nexus_tui.core.sources.nexus import NexusSource
from nexus_tui.core.sources.source import Original, Source
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.models import Origin, Task
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import lifecycle, queries
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.requests import Start
from nexus_tui.core.work.tasks.state import TaskState

if TYPE_CHECKING:
    from nexus_tui.core.openspec.service import Changes
    from nexus_tui.core.sources.openspec.source import ChangeSource


@immutable
class Sources:
    work: Work
    tasks: Tasks
    plans: Plans
    changes_from: Callable[[Path], "Changes"]
    start: Path
    """The folder from which the OpenSpec root is found."""

    @cached_property
    def nexus(self) -> NexusSource:
        return NexusSource(self.work, self.tasks, self.plans, self.start)

    @cached_property
    def changes(self) -> "ChangeSource":
        from nexus_tui.core.sources.openspec.source import ChangeSource

        return ChangeSource(self.changes_from, self.start)

    def named(self, name: SourceName) -> Source:
        match name:
            case "nexus":
                return self.nexus
            case "change":
                return self.changes
            case _:
                assert_never(name)

    @cached_property
    def by_name(self) -> Mapping[str, Source]:
        return {name: self.named(name) for name in get_args(SourceName)}

    def start_run(self, original: Original, start: Start | None = None) -> Written[Commanded]:
        return self.work.write(lambda tx: start_linked(tx, original, start or Start()))

    def update_originals(self) -> None:
        """Of the tasks that have started or closed since, and then lets go on what waited for them."""
        due = self.work.read(
            lambda tx: [
                queries.state_of(tx, task) for task in tx.all(Task, origin_due=True, workspace=tx.workspace)
            ]
        )
        for state in due:
            if state.task.origin:
                self._update(state, state.task.origin)
        if self.work.read(queries.waits_for_originals):
            self.nexus.end_waits_that_are_met()

    def close_outlived(self) -> None:
        if self.work.read(self._outlived):
            with self.work.ledger.writing("system") as tx:
                for task, origin in self._outlived(tx):
                    # Nobody has accepted its result, so it is not called done.
                    lifecycle.close(tx, task, "cancelled", "system")
                    tx.put(tx.get(Task, task.id).but(origin=origin))

    def _outlived(self, tx: Transaction) -> list[tuple[Task, Origin]]:
        found = []
        for task in tx.all(Task, queries.MAY_BE_OUTLIVED, workspace=tx.workspace):
            state, origin = queries.state_of(tx, task), task.origin
            if origin and not state.active_run and (why := self._source_of(origin).outlived(state, origin)):
                found.append((task, origin.but(due=False, remark=why)))
        return found

    def _update(self, state: TaskState, origin: Origin) -> None:
        try:
            remark = self._source_of(origin).update(state, origin)
        except (LockBusy, Conflict) as error:
            log.survived(error)
            return
        except Error as error:
            remark = str(error)
        with self.work.ledger.writing("system") as tx:
            current = tx.get(Task, state.task.id)
            if current.origin and current.origin.due and current.closed_at == state.task.closed_at:
                tx.put(current.but(origin=current.origin.but(due=False, remark=remark)))

    def _source_of(self, origin: Origin) -> Source:
        return self.named(cast(SourceName, Key.parse(origin.key).source))

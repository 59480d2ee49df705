"""The named operations on durable work. A keystroke, a tool call and a command line run the same ones.

Each operation is one transaction, and returns all that its caller needs to show.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Final, Written
from nexus_tui.core.work.judge import outcomes
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.runner import landings, runner
from nexus_tui.core.work.store.edits import ResultEdit, RowsEdit, edit_of
from nexus_tui.core.work.store.models import Actor, Edge, Link, Run, Task
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import editing, finding, lifecycle, queries, runs
from nexus_tui.core.work.tasks.operations import reading, writing
from nexus_tui.core.work.tasks.queries import RunDetails, TaskDetails

if TYPE_CHECKING:
    from nexus_tui.core.work.checkouts.task_lists import TaskLists
    from nexus_tui.core.work.cleanup import Kind, Share
    from nexus_tui.core.work.landing.service import Landing
    from nexus_tui.core.work.planning.service import Planning
    from nexus_tui.core.work.runner.reports import Report
    from nexus_tui.core.work.runner.steering import Steering

T = TypeVar("T")


@immutable
class Work:
    """Where an operation takes a `version`, it refuses if the record is at another one. None accepts any."""

    ledger: Ledger
    task_lists: "TaskLists"
    actor: Actor = "user"
    dry_run: bool = False
    """Every write runs all its checks, and is then rolled back."""

    def acting_as(self, actor: Actor, *, dry_run: bool = False) -> "Work":
        return replace(self, actor=actor, dry_run=dry_run)

    @cached_property
    def planning(self) -> "Planning":
        from nexus_tui.core.work.planning.service import Planning

        return Planning(self)

    @cached_property
    def landing(self) -> "Landing":
        from nexus_tui.core.work.landing.service import Landing

        return Landing(self, self.ledger, self.task_lists)

    @cached_property
    def steering(self) -> "Steering":
        from nexus_tui.core.work.runner.steering import Steering

        return Steering(self, self.ledger, self.landing)

    @property
    def now(self) -> int:
        return self.ledger.now()

    # Tasks

    list_tasks = reading(queries.list_tasks)
    task = reading(queries.task_details)
    find = reading(finding.by_reference)
    """The task that a reference such as `nexus:7`, `task:t3` or `run:r5` stands for."""
    unfinished = reading(finding.unfinished)
    """This workspace's tasks that are running, or have changes that have not landed."""
    create_task = writing(editing.add)
    add_ready_task = writing(editing.add_ready)
    remove_task = writing(editing.remove)
    edit_task = writing(editing.edit)
    command = writing(lifecycle.command)
    start_again = writing(lifecycle.start_again)

    def set_dependencies(
        self, task_id: str, version: int | None, needs: Sequence[str]
    ) -> Written[TaskDetails]:
        return self.write(
            lambda tx: queries.task_details(tx, editing.set_dependencies(tx, task_id, version, needs).id)
        )

    def add_context(self, task_id: str, version: int | None, link: Link) -> Written[tuple[Edge, list[Edge]]]:
        """The new link, and all the links that the task now has."""
        return self._change_context(task_id, version, lambda tx: editing.add_context(tx, task_id, link))

    def remove_context(
        self, task_id: str, version: int | None, edge_id: str
    ) -> Written[tuple[Edge, list[Edge]]]:
        return self._change_context(task_id, version, lambda tx: editing.remove_context(tx, task_id, edge_id))

    def _change_context(
        self, task_id: str, version: int | None, change: Callable[[Transaction], Edge]
    ) -> Written[tuple[Edge, list[Edge]]]:
        def changed(tx: Transaction) -> tuple[Edge, list[Edge]]:
            task = tx.expect(Task, task_id, version)
            return change(tx), tx.all(Edge, task_id=task.id)

        return self.write(changed)

    # Runs and their review

    list_runs = reading(queries.list_runs)
    run = reading(queries.run_details)

    def cancel_run(self, run_id: str, version: int | None, reason: str | None = None) -> Written[RunDetails]:
        return self.write(lambda tx: queries.run_details(tx, runs.cancel(tx, run_id, version, reason).id))

    def cancel_every_run(self) -> Written[list[Run]]:
        """In every workspace."""
        return self.write(
            lambda tx: [
                runs.cancel(tx, run_id, None) for run_id in tx.ids(Run, Where("completed_at IS NULL"))
            ]
        )

    def report_turn(self, run_id: str, report: "Report") -> None:
        """Takes a turn of an agent that works elsewhere, and returns after its review."""
        from nexus_tui.core.work.runner.reports import take_report

        self.run(run_id)  # An unknown run is refused before a database is made.
        take_report(self.ledger, run_id, report)

    confirm_criterion = writing(outcomes.confirm)
    judge_again = writing(outcomes.judge_again)

    def undo(self, edit: RowsEdit | ResultEdit) -> None:
        if isinstance(edit, ResultEdit):
            self.landing.undo(edit)
        else:
            from nexus_tui.core.work.undo import undo

            self.write(lambda tx: undo(tx, edit))

    def clean(self, *, days: float, discarded: bool = False, dry_run: bool = False) -> "Mapping[Kind, Share]":
        """Removes old logs, backups, worktrees and snapshots, of every workspace."""
        from nexus_tui.core.work.cleanup import Cleanup

        return Cleanup(self.ledger, self.task_lists, days, discarded).run(dry_run=dry_run)

    # Keeping work moving

    def serve(self) -> None:
        """Starts the runs and the landings that are due. There is no daemon, so every process calls this."""
        if self.ledger.readonly or not os.path.exists(self.ledger.database.path):
            return
        runner.serve(self.ledger)
        landings.serve(self.ledger)

    def fire_automations(self) -> None:
        """Only a dashboard or a worker calls this: a tool call starts only what someone has already asked for."""
        self.acting_as("system").planning.fire_due_automations()

    # For the core's own operations. A door never calls these.

    def read(self, query: Callable[[Transaction], T]) -> T:
        with self.ledger.reading() as tx:
            return query(tx)

    def rehearse(self, command: Callable[[Transaction], T], actor: Actor | None = None) -> T:
        """Runs every check of the command, and writes nothing."""
        with self.ledger.transaction("rehearse", actor or self.actor) as tx:
            return command(tx)

    def write(self, command: Callable[[Transaction], T], actor: Actor | None = None) -> Written[T]:
        """Runs the command in one transaction, and then starts whatever it made due."""
        if self.dry_run:
            return Written(self.rehearse(command, actor), Final())
        if not os.path.exists(self.ledger.database.path):
            # A command that is refused should not leave a database behind.
            self.rehearse(command, actor)
        with self.ledger.writing(actor or self.actor) as tx:
            written = Written(command(tx), edit_of(tx.changes))
        # The write has succeeded whatever happens now. If this fails, the next process starts what is due.
        with log.surviving(Error):
            self.serve()
        return written

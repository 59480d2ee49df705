"""Durable work for a workspace. A keystroke and a tool call run the same functions through it."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from nexus_tui.core.base.errors import Conflict, Error, LockBusy
from nexus_tui.core.base.written import Written
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.runner import runner
from nexus_tui.core.work.store.edits import RowsEdit
from nexus_tui.core.work.store.models import Actor, Receipt, Task
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.undo import edit_of, undo

T = TypeVar("T")


class Work:
    def __init__(self, ledger: Ledger, hand_back: Callable[[Task, str], str | None]) -> None:
        """`hand_back` gives a task and its last summary to its original, and says why if that could not be done."""
        self.ledger, self._hand_back = ledger, hand_back

    def read(self, query: Callable[[Transaction], T]) -> T:
        with self.ledger.reading() as tx:
            return query(tx)

    def rehearse(self, command: Callable[[Transaction], T], actor: Actor) -> T:
        """Runs every check of the command, and writes nothing."""
        with self.ledger.transaction("rehearse", actor) as tx:
            return command(tx)

    def write(self, command: Callable[[Transaction], T], actor: Actor) -> Written[T]:
        """One transaction; then whatever it made due is set going."""
        if not os.path.exists(self.ledger.database.path):
            # A command that is refused should not leave a database behind.
            self.rehearse(command, actor)
        with self.ledger.writing(actor) as tx:
            written = Written(command(tx), edit_of(tx.changes))
        # The write stands whatever happens now, and the next process to look takes up what is left.
        with suppress(Error):
            self.serve()
        return written

    def undo(self, edit: RowsEdit) -> None:
        self.write(lambda tx: undo(tx, edit), "user")

    def fire_automations(self) -> None:
        """Only a dashboard or a worker calls this: a tool call starts only what someone has already asked for."""
        from nexus_tui.core.work.planning import firing

        if self.read(firing.due):
            with self.ledger.writing("system") as tx:
                firing.fire_due(tx)

    def serve(self) -> None:
        if self.ledger.readonly or not os.path.exists(self.ledger.database.path):
            return
        runner.serve(self.ledger)
        for task in self.read(lambda tx: tx.all(Task, origin_due=True)):
            self._tell_original(task)

    def _tell_original(self, task: Task) -> None:
        try:
            receipt = self.read(lambda tx: tx.last(Receipt, task_id=task.id))
            remark = self._hand_back(
                task, receipt.summary if receipt and receipt.status == "succeeded" else ""
            )
        except (LockBusy, Conflict):
            return
        except Error as error:
            remark = str(error)
        with self.ledger.writing("system") as tx:
            current = tx.get(Task, task.id)
            if current.origin and current.origin.due and current.closed_at == task.closed_at:
                tx.put(current.but(origin=current.origin.but(due=False, remark=remark)))

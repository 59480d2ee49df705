"""`work.db` and the folders beside it, as seen from one workspace."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeVar

from nexus_tui.core.base.clock import Clock
from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.errors import LockBusy, WriteFailed
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.store.database import Database, Mode
from nexus_tui.core.work.store.leases import Lease, Leases
from nexus_tui.core.work.store.models import Actor, Run, TerminalCode
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import runs

T = TypeVar("T")

TRANSIENT_ERRORS = (LockBusy, WriteFailed)
"""The database is locked, or the disk is full. Either may be over in a moment."""
_RETRY_SECONDS = 1.0


class Ledger:
    def __init__(
        self, home: Home, root: Path, config: Callable[[], Config], clock: Clock, *, readonly: bool = False
    ) -> None:
        self.home, self.root, self.readonly = home, root, readonly
        self.logs, self.leases = home.logs, Leases(home.data / "leases")
        self.drivers = Leases(home.data / "drivers")
        """The leases of the processes that drive graph runs."""
        self.database = Database(home.database, readonly=readonly)
        self.config, self._clock = config, clock

    def reading(self) -> AbstractContextManager[Transaction]:
        return self.transaction("read", "system")

    def writing(self, actor: Actor) -> AbstractContextManager[Transaction]:
        return self.transaction("write", actor)

    @contextmanager
    def transaction(self, mode: Mode, actor: Actor) -> Iterator[Transaction]:
        config = self.config()
        with self.database.transaction(mode) as connection:
            yield Transaction(
                connection, self.home, str(self.root), config, actor, self.now(), mode != "write"
            )

    def now(self) -> int:
        return int(self._clock() * 1000)

    def patiently(self, command: Callable[[Transaction], T], mode: Mode = "write") -> T:
        """Tries for as long as it takes. It is for a supervisor, which holds the only copy of a turn's result."""
        while True:
            try:
                with self.transaction(mode, "system") as tx:
                    return command(tx)
            except TRANSIENT_ERRORS:
                if not self.database.path.exists():
                    raise
                time.sleep(_RETRY_SECONDS)

    def take_free_lease(self, key: str, job: str) -> Lease | None:
        """None if someone has it. Only the taking of one that looks free needs the database's lock."""
        if self.leases.is_held(key, job):
            return None
        with self.writing("system"):
            return self.leases.take(key, job)

    def current(self, run: Run) -> Run:
        with self.reading() as tx:
            return tx.get(Run, run.id)

    def fail(self, run_id: str, message: str, code: TerminalCode = "execution_failed") -> None:
        """Ends a run that we could not look after, unless it has ended or its database is gone."""

        def abandon(tx: Transaction) -> None:
            if (run := tx.find(Run, run_id)) and run.active:
                runs.abandon(tx, run, "failed", code, message)

        if self.database.path.exists():
            self.patiently(abandon)

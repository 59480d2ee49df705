"""Waits out a full disk, so that it does not fail a turn that has gone well."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.models import Run

_ALMOST_NOTHING = 64 * 1024
_LOOK_SECONDS = 1.0


def when_there_is_room(ledger: Ledger, run: Run, repository: Path, write: Callable[[], None]) -> None:
    """Tries `write` again whenever space has been freed. It gives up on any other error, or when the run ends."""

    def free() -> list[int]:
        with suppress(OSError):
            return [shutil.disk_usage(folder).free for folder in (repository, ledger.home.data)]
        return []

    while True:
        try:
            return write()
        except Error as error:
            before = free()
            # Git does not always name the cause.
            if not before or not ("No space left" in str(error) or min(before) < _ALMOST_NOTHING):
                raise
            logs.append(
                logs.log_path(ledger.logs, run), "! The disk is full. The run goes on once there is room.\n"
            )
            while (now := free()) and max(a - b for a, b in zip(now, before, strict=True)) < _ALMOST_NOTHING:
                if not ledger.patiently(lambda tx: tx.get(Run, run.id), "read").active:
                    raise
                time.sleep(_LOOK_SECONDS)

"""Proof that a living process is in charge of a run: a locked file with a heartbeat in it.

The kernel drops the lock the moment its holder dies. The heartbeat catches a holder that hangs; it is on the
monotonic clock, which stands still while the machine sleeps.
"""

import fcntl
import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from nexus_tui.core.base.disk import files
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.errors import WriteFailed
from nexus_tui.core.base.text import digest

BEAT_SECONDS = 2.0
SILENT_SECONDS = 60.0


class Lease:
    """As a context manager it beats, and gives the lease up at the end."""

    def __init__(self, path: Path, descriptor: int) -> None:
        self.path, self.descriptor = path, descriptor
        self._released = threading.Event()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)

    def beat(self) -> None:
        with suppress(OSError):
            os.pwrite(self.descriptor, f"{time.monotonic():020.1f} {os.getpid():10}\n".encode(), 0)

    def __enter__(self) -> Self:
        self.beat()
        self._heart.start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._released.set()
        self._heart.join()
        self.release()

    def release(self) -> None:
        with suppress(OSError):
            self.path.unlink()
        os.close(self.descriptor)

    def _keep_beating(self) -> None:
        while not self._released.wait(BEAT_SECONDS):
            self.beat()


class Leases:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, workspace: str, run_id: str) -> Path:
        return self._folder / f"{digest(workspace)}.{run_id}"

    def take(self, workspace: str, run_id: str) -> Lease | None:
        """None while another process has it. Call it inside a write transaction, so that takers take turns."""
        path = self.path(workspace, run_id)
        make_folder(self._folder, 0o700)
        try:
            # Someone who only looks holds the lock for an instant.
            for _ in range(10):
                lease = Lease(path, os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
                if _lock(lease.descriptor, fcntl.LOCK_EX) and os.fstat(lease.descriptor).st_nlink:
                    lease.beat()
                    return lease
                os.close(lease.descriptor)
                time.sleep(0.002)
        except OSError as error:
            raise WriteFailed.because(path, error) from error
        return None

    def is_held(self, workspace: str, run_id: str) -> bool:
        return _is_held(self.path(workspace, run_id))

    def held_in(self, workspace: str) -> int:
        prefix = digest(workspace)
        return sum(_is_held(Path(e.path)) for e in files.entries(self._folder) if e.name.startswith(prefix))

    def forget(self, workspace: str, run_id: str) -> None:
        with suppress(OSError):
            self.path(workspace, run_id).unlink()


def _is_held(path: Path) -> bool:
    try:
        with open(path, "rb") as file:
            if _lock(file.fileno(), fcntl.LOCK_SH):
                return False
            beat = file.read(20)
    except FileNotFoundError:
        return False
    except OSError:
        return True  # What cannot be checked is not declared dead.
    try:
        return time.monotonic() - float(beat) < SILENT_SECONDS
    except ValueError:
        return True


def _lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True

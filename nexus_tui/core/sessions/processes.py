"""Finds the agent's process from inside its hook, and tells whether it still runs."""

import os
import sys
from typing import NamedTuple

from nexus_tui.core.sessions.models import Process, Session

_WRAPPERS = ("sh", "bash", "dash", "zsh", "fish", "ksh", "ash", "timeout", "uv", "uvx")
"""Programs that may stand between an agent and its hook, and that end with the hook."""
_SILENT_SECONDS = 12 * 3600


class Facts(NamedTuple):
    name: str
    parent: int
    started: str
    terminal: int


def facts(pid: int) -> Facts | None:
    """None if no such process runs."""
    if sys.platform != "linux":
        return _from_psutil(pid)
    # Importing psutil takes longer than all the rest of a hook.
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            head, _, tail = file.read().decode(errors="replace").rpartition(") ")
    except OSError:
        return None
    state, parent, _, _, terminal, *rest = tail.split()
    return None if state in "ZX" else Facts(head.partition("(")[2], int(parent), rest[14], int(terminal))


def _from_psutil(pid: int) -> Facts | None:
    import psutil

    try:
        found = psutil.Process(pid)
        if found.status() == psutil.STATUS_ZOMBIE:
            return None
        device = os.stat(terminal).st_rdev if (terminal := found.terminal()) else 0
        # On macOS, `create_time` shifts once the machine has slept. The hash is of the id and the unshifted time.
        return Facts(found.name(), found.ppid(), str(hash(found)), device)
    except (psutil.Error, OSError):
        return None


def identify(pid: int) -> Process:
    found = facts(pid)
    return Process(pid, found.started) if found else Process()


def caller() -> int:
    """The id of the nearest ancestor that is not a wrapper, or 0."""
    pid = os.getppid()
    while pid > 1 and (found := facts(pid)):
        if found.name not in _WRAPPERS:
            return pid
        pid = found.parent
    return 0


def has_ended(process: Process) -> bool:
    return bool(process.pid) and identify(process.pid) != process


def is_over(session: Session, now: float) -> bool:
    if has_ended(session.process):
        return True
    # A process with no terminal, such as Codex's daemon, may long outlive the session.
    return not (session.pane.device or session.run) and now - session.updated > _SILENT_SECONDS

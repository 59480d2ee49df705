"""Keeps the machine from going to sleep while work is going on, where the system has a command for that."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from nexus_tui.core.base import log
from nexus_tui.core.base.system.programs import find_program

_COMMANDS = (
    ("caffeinate", "-i"),
    ("systemd-inhibit", "--what=sleep:idle", "--who=nexus-tui", "--why=Agents are at work"),
)
_OF_SYSTEMD = ("/usr/bin/systemd-inhibit", "/bin/systemd-inhibit")


@contextmanager
def awake() -> Iterator[None]:
    """The command lasts as long as its `cat`, whose input closes when we end, however we end."""
    with ExitStack() as ending:
        if words := _command():
            began, quiet = time.monotonic(), subprocess.DEVNULL
            with log.surviving(OSError):
                # With no terminal, it cannot ask for a password.
                process = subprocess.Popen(
                    words, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True
                )
                ending.callback(_end, process, words, began)
        yield


def _command() -> list[str] | None:
    for name, *options in _COMMANDS:
        program = find_program(name)
        # Containers often have systemd's programs, and no systemd.
        if program and (program not in _OF_SYSTEMD or os.path.isdir("/run/systemd/system")):
            return [program, *options, "cat"]
    return None


def _end(process: "subprocess.Popen[bytes]", words: list[str], began: float) -> None:
    try:
        process.communicate(timeout=1)
    except subprocess.TimeoutExpired:
        process.kill()
    log.ran(words, None, f"exit {process.wait()}", began)

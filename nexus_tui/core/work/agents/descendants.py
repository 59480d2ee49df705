"""The commands that a program is running. Agents give each a process group of its own, and some never end it."""

import os
from contextlib import suppress

import psutil


class Descendants:
    """Take them while the program lives: after that, nothing shows whose they were."""

    def __init__(self, pid: int) -> None:
        self._found = set[psutil.Process]()
        with suppress(psutil.Error):
            self._found.update(_below(psutil.Process(pid)))

    def terminate(self, but_group: int) -> None:
        for process in self._found:
            with suppress(psutil.Error, OSError):
                if os.getpgid(process.pid) != but_group:
                    process.terminate()

    def alive(self) -> bool:
        return any(map(_is_alive, self._found))

    def kill(self) -> None:
        for process in self._found.union(*map(_below, self._found)):
            with suppress(psutil.Error):
                process.kill()


def _below(parent: psutil.Process) -> list[psutil.Process]:
    try:
        return parent.children(recursive=True)
    except psutil.Error:
        return []


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

"""Finds and ends the commands that a program has started outside its own process group."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

_MOST_SWEEPS = 10


class Descendants:
    """Make this while the program still lives, because its children are only known as such until then."""

    def __init__(self, pid: int, mark: tuple[str, str]) -> None:
        """`mark` is a variable and its value. It finds the commands that have detached from their parents."""
        self._found = set[psutil.Process]()
        self.detached: list[str] = []
        """The name and id of each command that only the mark gave away."""
        with suppress(psutil.Error):
            program = psutil.Process(pid)
            self._found.update(_below(program))
            for process in _started_since(program.create_time()):
                with suppress(psutil.Error, OSError):
                    known = process == program or process in self._found
                    if not known and process.environ().get(mark[0]) == mark[1]:
                        self._found.add(process)
                        self.detached.append(f"{process.name()} (process {process.pid})")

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


def _started_since(moment: float) -> list[psutil.Process]:
    return [
        each for each in psutil.process_iter(["create_time"]) if (each.info["create_time"] or 0) >= moment
    ]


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


def end_marked(name: str, value: str) -> list[str]:
    """Kills every process that has this variable, however far it has detached. Returns their names."""
    ended: dict[psutil.Process, str] = {}
    # One of them may start another meanwhile.
    for _ in range(_MOST_SWEEPS):
        before = len(ended)
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if (
                    process.pid != os.getpid()
                    and process not in ended
                    and process.environ().get(name) == value
                ):
                    ended[process] = process.name()
                    process.kill()
        if len(ended) == before:
            break
    return list(ended.values())


def has_unmarked_in(folder: Path, name: str) -> bool:
    """Whether a process that lacks this variable works in the folder. It may be the user's, so it is not ended."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if Path(process.cwd()).is_relative_to(folder) and name not in process.environ():
                return True
    return False

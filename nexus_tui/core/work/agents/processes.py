"""Runs a program in a process group that cannot outlive its turn, nor the process that started it."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal, NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.system.programs import find_program
from nexus_tui.core.work.agents.descendants import Descendants

GRACE_SECONDS = 3.0
LINGER_SECONDS = 20.0
"""How long a program that has given its final result may take to exit."""
MARK = "NEXUS_TUI_PROGRAM"
"""A variable with a value of its own for each program, which every command that it starts inherits."""
CHECKOUT_MARK = "NEXUS_TUI_CHECKOUT"
"""It names the checkout of ours in which an agent or a check runs. What they leave running is ended by it."""
_LOOK_SECONDS = 0.1
# The group's leader. Its input closes when we die, however we die, and it then takes the group with it.
_KEEPER = ("/bin/sh", "-c", "trap '' TERM INT HUP; read line; kill -s KILL 0")

Sink = Callable[[bytes], None]
How = Literal["exited", "lingered", "timed_out", "stopped", "unstartable"]


class Ending(NamedTuple):
    how: How
    problem: str = ""
    """Empty if it exited with status 0, or only lingered."""


def locate(word: str) -> str | None:
    """The program that the first word of a command stands for."""
    return os.path.expanduser(word) if "/" in word else find_program(word)


def run_program(
    words: Sequence[str],
    folder: Path,
    given: str | Iterable[str],
    sinks: tuple[Sink, Sink],
    *,
    seconds: float,
    stop: Callable[[], bool],
    environment: Mapping[str, str | None] | None = None,
    waiting: Callable[[], bool] = lambda: False,
    finished: Callable[[], bool] = lambda: False,
    linger: float | None = None,
    wrapper: Sequence[str] = (),
) -> Ending:
    """Writes `given` to its input, and passes its output and its errors to the two sinks as they come.

    `environment` is laid over ours, and None there removes a variable. Time in which it is `waiting` for a
    person does not count towards `seconds`. Once it has `finished`, it has `linger` seconds to exit.
    `wrapper` is a command that runs it, such as the sandbox.
    """
    began, name, program = time.monotonic(), os.path.basename(words[0]), locate(words[0])

    def ended(how: How, problem: str = "") -> Ending:
        log.ran(words, folder, problem or ("exit 0" if how == "exited" else how), began)
        return Ending(how, problem)

    if program is None:
        return ended("unstartable", f"{name} is not on PATH")
    mark = os.urandom(8).hex()
    variables = {**os.environ, "PWD": str(folder), **(environment or {}), MARK: mark}
    try:
        with _group() as group, selectors.DefaultSelector() as selector:
            process = subprocess.Popen(
                [*wrapper, program, *words[1:]],
                cwd=folder,
                env={key: value for key, value in variables.items() if value is not None},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                process_group=group,
                bufsize=0,
            )
            assert process.stdin and process.stdout and process.stderr
            texts = [given] if isinstance(given, str) else given
            threading.Thread(target=_feed, args=(process.stdin, texts), daemon=True).start()
            with process.stdout, process.stderr:
                for pipe, sink in zip((process.stdout, process.stderr), sinks, strict=True):
                    selector.register(pipe, selectors.EVENT_READ, sink)
                try:
                    how = _follow(process, selector, _Timer(seconds, stop, waiting, finished, linger))
                finally:
                    detached = _end(process, selector, group, mark)
    except OSError as error:
        why = (
            f"{error.strerror} ({error.filename or folder})" if os.path.isdir(folder) else f"{folder} is gone"
        )
        return ended("unstartable", f"Cannot run {name}: {why}")
    if how == "timed_out":
        also = f". It had detached {', '.join(detached[:5])}, which was ended too" if detached else ""
        return ended(how, f"{name} ran for over {seconds:g} s{also}")
    if how != "exited":
        return ended(how, "stopped" if how == "stopped" else "")
    status = process.returncode
    fate = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    return ended("exited", f"{name} {fate}" if status else "")


@dataclass
class _Timer:
    """Says when a program that still runs must be ended."""

    left: float
    stop: Callable[[], bool] = lambda: False
    waiting: Callable[[], bool] = lambda: False
    finished: Callable[[], bool] = lambda: False
    linger: float | None = None

    def __post_init__(self) -> None:
        self._lingered, self._looked = 0.0, time.monotonic()

    def due(self) -> How | None:
        passed = time.monotonic() - self._looked
        if passed < _LOOK_SECONDS:
            return None
        self._looked += passed
        if self.stop():
            return "stopped"
        if self.finished():
            self._lingered += passed
            return "lingered" if self._lingered > (self.linger or LINGER_SECONDS) else None
        self._lingered = 0
        self.left -= 0 if self.waiting() else passed
        return "timed_out" if self.left <= 0 else None


@contextmanager
def _group() -> Iterator[int]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        _KEEPER, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0
    ) as keeper:
        yield keeper.pid


def _feed(pipe: IO[bytes], texts: Iterable[str]) -> None:
    with suppress(OSError), pipe:
        for text in texts:
            data = memoryview(text.encode(errors="replace"))
            while data:
                data = data[os.write(pipe.fileno(), data) :]


def _follow(process: subprocess.Popen[bytes], selector: selectors.BaseSelector, timer: _Timer) -> How:
    """Passes output on until the program exits, or the timer says that it must be ended."""
    while process.poll() is None:
        if how := timer.due():
            return how
        if selector.get_map():
            _pass_on(selector, _LOOK_SECONDS)
        else:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_LOOK_SECONDS)
    return "exited"


def _pass_on(selector: selectors.BaseSelector, patience: float) -> bool:
    ready = selector.select(patience)
    for key, _ in ready:
        if data := os.read(key.fd, 1 << 16):
            key.data(data)
        else:
            selector.unregister(key.fileobj)
    return bool(ready)


def _end(
    process: subprocess.Popen[bytes], selector: selectors.BaseSelector, group: int, mark: str
) -> list[str]:
    """Returns the names of the detached commands that it has ended."""
    try:
        with _commands_ending(process, group, mark) as detached:
            with suppress(OSError):
                os.killpg(group, signal.SIGTERM)
            _follow(process, selector, _Timer(GRACE_SECONDS))
    finally:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)
        process.kill()
        process.wait()
    # Something that left the group may hold the pipes open for ever.
    deadline = time.monotonic() + 1
    while _pass_on(selector, 0) and time.monotonic() < deadline:
        pass
    return detached


@contextmanager
def _commands_ending(process: subprocess.Popen[bytes], group: int, mark: str) -> Iterator[list[str]]:
    """A program that is cut short takes its commands along, whatever their group."""
    if process.returncode is not None:
        yield []
        return
    commands, deadline = Descendants(process.pid, (MARK, mark)), time.monotonic() + GRACE_SECONDS
    try:
        commands.terminate(but_group=group)
        yield commands.detached
        while commands.alive() and time.monotonic() < deadline:
            time.sleep(0.01)
    finally:
        commands.kill()

"""Runs a program in a process group that cannot outlive its turn, nor the process that started it."""

import os
import selectors
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Literal, NamedTuple

GRACE_SECONDS = 3.0
_LOOK_SECONDS = 0.1
# The group's leader. Its input closes when we die, however we die, and it then takes the group with it.
_KEEPER = ("/bin/sh", "-c", "trap '' TERM INT HUP; read line; kill -s KILL 0")

Sink = Callable[[bytes], None]


class Ending(NamedTuple):
    how: Literal["exited", "timed_out", "stopped", "unstartable"]
    problem: str = ""
    """Empty if it exited with status 0."""


def find_program(name: str) -> str | None:
    """Relative entries of PATH are left out: they would find a program inside a cloned repository."""
    folders = (folder for folder in os.get_exec_path() if os.path.isabs(folder))
    return shutil.which(name, path=os.pathsep.join(folders))


def run_program(
    words: Sequence[str],
    folder: Path,
    given: str,
    sinks: tuple[Sink, Sink],
    *,
    seconds: float,
    stop: Callable[[], bool],
    environment: Mapping[str, str] | None = None,
) -> Ending:
    """Writes `given` to its input, and passes its output and its errors to the two sinks as they come."""
    name = os.path.basename(words[0])
    program = os.path.expanduser(words[0]) if "/" in words[0] else find_program(words[0])
    if program is None:
        return Ending("unstartable", f"{name} is not on PATH")
    try:
        with _group() as group, selectors.DefaultSelector() as selector:
            process = subprocess.Popen(
                [program, *words[1:]],
                cwd=folder,
                env={**os.environ, "PWD": str(folder), **(environment or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                process_group=group,
                bufsize=0,
            )
            assert process.stdin and process.stdout and process.stderr
            threading.Thread(target=_feed, args=(process.stdin, given), daemon=True).start()
            with process.stdout, process.stderr:
                for pipe, sink in zip((process.stdout, process.stderr), sinks, strict=True):
                    selector.register(pipe, selectors.EVENT_READ, sink)
                try:
                    stopped = _follow(process, selector, seconds, stop)
                    status = process.returncode
                finally:
                    _end(process, selector, group)
    except OSError as error:
        why = (
            f"{error.strerror} ({error.filename or folder})" if os.path.isdir(folder) else f"{folder} is gone"
        )
        return Ending("unstartable", f"Cannot run {name}: {why}")
    if status is None:
        return (
            Ending("stopped", "stopped")
            if stopped
            else Ending("timed_out", f"{name} ran for over {seconds:g} s")
        )
    fate = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    return Ending("exited", f"{name} {fate}" if status else "")


@contextmanager
def _group() -> Iterator[int]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        _KEEPER, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0
    ) as keeper:
        yield keeper.pid


def _feed(pipe: IO[bytes], given: str) -> None:
    data = memoryview(given.encode(errors="replace"))
    with suppress(OSError), pipe:
        while data:
            data = data[os.write(pipe.fileno(), data) :]


def _follow(
    process: subprocess.Popen[bytes],
    selector: selectors.BaseSelector,
    seconds: float,
    stop: Callable[[], bool],
) -> bool:
    """Passes output on until the program ends or time is up. True if `stop` said so first."""
    deadline, looked = time.monotonic() + seconds, time.monotonic()
    while process.poll() is None and (now := time.monotonic()) < deadline:
        if now - looked >= _LOOK_SECONDS:
            looked = now
            if stop():
                return True
        _pass_on(selector, _LOOK_SECONDS if selector.get_map() else 0.01)
    return False


def _pass_on(selector: selectors.BaseSelector, patience: float) -> bool:
    ready = selector.select(patience)
    for key, _ in ready:
        if data := os.read(key.fd, 1 << 16):
            key.data(data)
        else:
            selector.unregister(key.fileobj)
    return bool(ready)


def _end(process: subprocess.Popen[bytes], selector: selectors.BaseSelector, group: int) -> None:
    try:
        with _commands_ending(process, group):
            with suppress(OSError):
                os.killpg(group, signal.SIGTERM)
            _follow(process, selector, GRACE_SECONDS, lambda: False)
    finally:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)
        process.kill()
        process.wait()
    # Something that left the group may hold the pipes open for ever.
    deadline = time.monotonic() + 1
    while _pass_on(selector, 0) and time.monotonic() < deadline:
        pass


@contextmanager
def _commands_ending(process: subprocess.Popen[bytes], group: int) -> Iterator[None]:
    """A program that is cut short takes its commands along, whatever their group."""
    if process.returncode is not None:
        yield
        return
    from nexus_tui.core.work.agents.descendants import Descendants

    commands, deadline = Descendants(process.pid), time.monotonic() + GRACE_SECONDS
    try:
        commands.terminate(but_group=group)
        yield
        while commands.alive() and time.monotonic() < deadline:
            time.sleep(0.01)
    finally:
        commands.kill()

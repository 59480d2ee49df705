"""Git commands that answer one request after another. A busy process keeps them running, which saves starting git.

Only commands that remember nothing between requests belong here. They run no hook and fetch nothing.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base.disk.files import stamp
from nexus_tui.core.base.git import commands
from nexus_tui.core.base.git.commands import NO_FETCH, NO_PROGRAMS

if TYPE_CHECKING:
    from subprocess import Popen

_PIPE_BYTES = 4096
"""A longer request could fill both pipes."""
_FLUSH = {"GIT_FLUSH": "1"}
_ANSWERS_AT_ONCE = (2, 34)
"""Older versions hold some answers back until their input ends."""

_idle: dict[tuple[object, ...], list[tuple["Popen[bytes]", ExitStack]]] | None = None
"""The commands that wait for a request, each with what ends it. None outside `kept_running`."""


@contextmanager
def kept_running() -> Iterator[None]:
    global _idle
    idle = _idle = {}
    try:
        yield
    finally:
        _idle = None
        for _, ending in chain(*idle.values()):
            ending.close()


def ask(folder: Path, words: Sequence[str], lines: Sequence[str], answers: int) -> list[str]:
    """Gives the command these lines, to which it prints `answers` lines. Raises GitFailed if it fails."""
    request = os.fsencode("".join(f"{line}\n" for line in lines))
    printed = _ask_running(folder, words, request, answers) if answers else b""
    # A command that has ended, on an error or by a kill, is run afresh, and then says what is wrong.
    if printed is None:
        printed = commands.run(folder, *words, input=request, env=NO_FETCH, config=NO_PROGRAMS).data
    return os.fsdecode(printed).splitlines()


def _ask_running(folder: Path, words: Sequence[str], request: bytes, answers: int) -> bytes | None:
    if _idle is None or len(request) > _PIPE_BYTES or not (found := stamp(folder)) or not _can_stay(folder):
        return None
    # A folder that was deleted and made again is another one.
    idle = _idle.setdefault((folder, found.inode, *words), [])
    try:
        process, ending = idle.pop()
    except IndexError:
        ending = ExitStack()
        process = ending.enter_context(commands.started(folder, words, NO_FETCH | _FLUSH, NO_PROGRAMS))
    with ending:
        printed = commands.exchange(process, request, lambda answer: answer.count(b"\n") >= answers)
        if printed is not None:
            idle.append((process, ending.pop_all()))
        return printed


@cache
def _can_stay(folder: Path) -> bool:
    return commands.version(folder) >= _ANSWERS_AT_ONCE

"""The log: each command that we ran, and each error that we chose to survive. Writing to it never fails.

The hook imports this module, so whatever is slow to import waits until there is a line to write.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from nexus_tui.core.base.data_folder import data_folder

NAME = "nexus-tui.log"
MAX_BYTES = 4 << 20
"""A full file becomes `<name>.1`, in place of the one before."""
_WORD_CHARS, _LINE_CHARS = 300, 2000
_REPEAT_SECONDS = 60.0

_last_written: dict[str, float] = {}


def location() -> str:
    return os.path.join(data_folder(), NAME)


def ran(words: Sequence[str], folder: os.PathLike[str] | str | None, ending: str, began: float) -> None:
    """`ending` is such as `exit 0`. `began` is the `time.monotonic()` of its start."""
    import shlex

    from nexus_tui.core.base.secrets import hide_known_in

    # Text is cut only after secrets are hidden, or half of one could stay.
    command = shlex.join(word[:_WORD_CHARS] for word in hide_known_in(words))
    note(f"ran {command[: _LINE_CHARS // 2]} in {folder or '.'} ({time.monotonic() - began:.2f} s): {ending}")


def survived(error: BaseException) -> None:
    """For an `except` block that goes on. A loop that keeps meeting one error logs it once a minute."""
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    place = f"{frames.tb_frame.f_globals['__name__']}.{frames.tb_frame.f_code.co_name}" if frames else "?"
    text, now = f"survived {type(error).__name__} in {place}: {error}", time.monotonic()
    if now - _last_written.get(text, -_REPEAT_SECONDS) >= _REPEAT_SECONDS:
        if len(_last_written) > 1000:
            _last_written.clear()
        _last_written[text] = now
        note(text)


@contextmanager
def surviving(*kinds: type[BaseException]) -> Iterator[None]:
    """`suppress` for a real failure. What is merely expected, such as a file that is gone, needs no line."""
    try:
        yield
    except kinds as error:
        survived(error)


def hidden(text: str) -> str:
    from nexus_tui.core.base.secrets import hide_known

    return hide_known(text)


def note(text: str) -> None:
    from nexus_tui.core.base.text import one_line

    # For a user who has only ever looked there is no data folder, and the log makes none.
    with suppress(OSError):
        append(NAME, one_line(hidden(text))[:_LINE_CHARS])


def append(name: str, text: str) -> str:
    """Many processes write at once, each entry in one call. `logging` would lose entries when it rotates."""
    path = os.path.join(data_folder(), name)
    entry = f"{time.strftime('%Y-%m-%d %H:%M:%S')} [{os.getpid()}] {text}\n"
    with open(path, "ab", 0, opener=lambda at, flags: os.open(at, flags | os.O_NONBLOCK, 0o600)) as file:
        file.write(entry.encode(errors="backslashreplace"))
        if file.tell() > MAX_BYTES and os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
            os.replace(path, f"{path}.1")
    return path

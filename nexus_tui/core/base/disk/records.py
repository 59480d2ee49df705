"""Our own small JSON files in the user's folders, each marked with its format version."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from nexus_tui.core.base.disk.jsonfile import Raw, encode_json, read_json
from nexus_tui.core.base.disk.writes import make_folder, write_atomic
from nexus_tui.core.base.errors import BadFile, WriteFailed

VERSION = 1
T = TypeVar("T")


def load_record(path: Path, parse: Callable[[Raw], T]) -> T | None:
    """What `parse` makes of the file. None if it is missing, damaged or from a newer release."""
    try:
        file = read_json(path)
        return parse(file.value) if file and file.value["version"] == VERSION else None
    except (BadFile, AttributeError, KeyError, TypeError, ValueError):
        return None


def save_record(path: Path, content: Raw, *, sync: bool = True) -> None:
    """Writes the file. A damaged one is set aside first, and a newer release's is left alone."""
    make_folder(path.parent, 0o700)
    try:
        file = read_json(path)
        newer = file is not None and file.value["version"] > VERSION
    except (BadFile, KeyError, TypeError):
        newer = False
        with suppress(OSError):
            path.rename(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))
    if newer:
        raise WriteFailed(f"{path} was written by a newer nexus-tui and is left as it is")
    write_atomic(path, encode_json({"version": VERSION, **content}), sync=sync)

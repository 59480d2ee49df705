"""Prints a list of changed files, and a patch."""

import os
import sys
from collections.abc import Sequence

from nexus_tui.cli.output import say
from nexus_tui.core.base.text import clean, count, one_line
from nexus_tui.core.work.store.results import ChangedFile

_COLOURS = {"diff --git": "1", "+++": "1", "---": "1", "@@": "36", "+": "32", "-": "31"}


def size_of(files: Sequence[ChangedFile]) -> str:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return f"{count(len(files), 'file')} +{added} −{removed}" if files else "no changes"


def say_files(files: Sequence[ChangedFile]) -> None:
    for file in files:
        say(f"  {_file_line(file)}")


def _file_line(file: ChangedFile) -> str:
    name = one_line(f"{file.old_path} → {file.path}" if file.old_path else file.path)
    return f"{file.status:8} {name}  " + ("binary" if file.binary else f"+{file.added} −{file.removed}")


def say_patch(data: bytes) -> None:
    patch = data.decode(errors="replace")
    lines = ["", *patch.removesuffix("\n").replace("\r\n", "\n").split("\n")]
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        say("\n".join(lines))
        return
    for line in map(clean, lines):
        colour = next((code for start, code in _COLOURS.items() if line.startswith(start)), "0")
        sys.stdout.write(f"\x1b[{colour}m")
        say(line)
    sys.stdout.write("\x1b[0m")

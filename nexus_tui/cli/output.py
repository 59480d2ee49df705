"""Prints results and failures, so that no text from a file can steer the terminal."""

import json
import re
import sys
from typing import Any, TextIO

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk.jsonfile import dump_json
from nexus_tui.core.base.text import HARMFUL, clean

YES = ("y", "yes")
_NOT_ASCII = re.compile(r"[^\x00-\x7e]")
_COLUMNS = re.compile(r".{0,24}  (?=\S)")


def say(text: str, stream: TextIO | None = None) -> None:
    print(printable(text, stream), file=stream or sys.stdout)


def say_wrapped(text: str, stream: TextIO | None = None) -> None:
    """In a terminal, a long line breaks between words and goes on under its last column."""
    stream = stream or sys.stdout
    if not stream.isatty():
        say(text, stream)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(file=stream)
    for line in clean(text).split("\n"):
        lead = _COLUMNS.match(line)
        start = lead.end() if lead and lead.end() < console.width // 2 else 0
        for number, part in enumerate(Text(line[start:]).wrap(console, console.width - start)):
            say((" " * start if number else line[:start]) + part.plain.rstrip(), stream)


def say_json(value: Any, *, one_line: bool = False) -> None:
    print(printable_json(value, one_line=one_line))


def answer_to(question: str, stream: TextIO | None = None) -> str:
    """In lower case, to compare with `YES`. It is empty at the end of the input."""
    print(printable(f"{question} [y/N] ", stream), end="", file=stream or sys.stdout, flush=True)
    return sys.stdin.readline().strip().lower()


def lacks_unicode(stream: TextIO) -> bool:
    return "utf" not in (stream.encoding or "").lower()


def printable(text: str, stream: TextIO | None = None) -> str:
    encoding = (stream or sys.stdout).encoding or "utf-8"
    return clean(text).encode(encoding, "replace").decode(encoding)


def printable_json(value: Any, *, one_line: bool = False) -> str:
    """One JSON document. Characters that a terminal would act on, or cannot encode, are escaped."""
    unsafe = HARMFUL if (sys.stdout.encoding or "").lower() == "utf-8" else _NOT_ASCII
    return unsafe.sub(
        lambda found: json.dumps(found[0])[1:-1].replace("\x7f", "\\u007f"),
        dump_json(value, "", "") if one_line else dump_json(value),
    )


def fail(message: str, *, as_json: bool = False) -> int:
    if as_json:
        say_json({"status": [Diagnostic("error", "command_failed", message).envelope()]})
    else:
        say(f"nexus-tui: {message}", sys.stderr)
    return 1

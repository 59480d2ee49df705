"""Finds the checkboxes in a change's task files, counting exactly those that `openspec` counts."""

import re
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.openspec.parse.markdown import S, Text, trim

LIST_MARKER = rf"(?P<indent>{S}*+)(?:[-*+]|[0-9]{{1,9}}[.)])"
# A box holds blanks or one UTF-16 unit. A marked box that is followed by `(` or `[` is a link.
CHECKBOX = re.compile(
    rf"{LIST_MARKER}{S}*+\[(?:{S}++\]|{S}*+(?P<mark>[^\]\U00010000-\U0010ffff]?){S}*+\](?![(\[]))"
)


class Checkbox(NamedTuple):
    file: Path
    line: int
    text: str
    done: bool
    indent: int
    section: str

    @property
    def number(self) -> str:
        """Such as `2.1`, however it is marked up; empty if its text starts with none."""
        first = next(iter(self.text.split(maxsplit=1)), "").strip("*.:)")
        return first if first[:1].isdigit() else ""


def with_mark(line: str, done: bool) -> str:
    """The line of a checkbox, with the one character changed that ticks or unticks it."""
    box = CHECKBOX.match(line)
    assert box
    start = box.start("mark") if box["mark"] else line.index("[") + 1
    end = start if line[start] == "]" else start + 1
    return line[:start] + ("x" if done else " ") + line[end:]


class TaskFile(Text):
    def __init__(self, path: Path, text: str) -> None:
        super().__init__(text)
        self.path = path
        self.boxes: list[Checkbox] = []
        section = ""
        for at, line in enumerate(self.lines):
            if found := CHECKBOX.match(line):
                done, indent = found["mark"] in ("x", "X"), len(found["indent"].expandtabs(4))
                self.boxes.append(Checkbox(path, at + 1, trim(line[found.end() :]), done, indent, section))
            elif line[:1] == "#" and at not in self.fenced:
                section = line.lstrip("#").strip()

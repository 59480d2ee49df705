"""Finds the checkboxes in a change's task files, counting exactly those that `openspec` counts."""

import re
from dataclasses import dataclass
from pathlib import Path

from nexus_tui.core.openspec.markdown import split_lines

# A box holds blanks or one UTF-16 unit. With a mark in it and `(` or `[` behind it, it is a link.
_CHECKBOX = re.compile(
    r"(?P<indent>\s*+)(?:[-*+]|[0-9]{1,9}[.)])\s*+\["
    r"(?:\s++\]|\s*+(?P<mark>[^\]\s\U00010000-\U0010ffff]?)\s*+\](?![(\[]))"
)


@dataclass(frozen=True, slots=True)
class Checkbox:
    file: Path
    line: int
    text: str
    done: bool
    indent: int
    section: str


def parse_tasks(file: Path, text: str) -> list[Checkbox]:
    boxes, section = [], ""
    for number, line in enumerate(split_lines(text), 1):
        if found := _CHECKBOX.match(line):
            done, indent = found["mark"] in ("x", "X"), len(found["indent"].expandtabs(4))
            boxes.append(Checkbox(file, number, line[found.end() :].strip(), done, indent, section))
        elif line.startswith("#"):
            section = line.lstrip("#").strip()
    return boxes

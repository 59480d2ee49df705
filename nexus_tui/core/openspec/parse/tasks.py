"""Finds the checkboxes in a change's task files, counting exactly those that `openspec` counts."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.openspec.issues import Issue
from nexus_tui.core.openspec.parse.markdown import S, Text, trim

_MARKER = rf"(?P<indent>{S}*+)(?:[-*+]|[0-9]{{1,9}}[.)])"
# A box holds blanks or one UTF-16 unit. With a mark in it and `(` or `[` behind it, it is a link.
CHECKBOX = re.compile(
    rf"{_MARKER}{S}*+\[(?:{S}++\]|{S}*+(?P<mark>[^\]\U00010000-\U0010ffff]?){S}*+\](?![(\[]))"
)
_WORD_BOX = re.compile(rf"{_MARKER}\s*+\[[^\[\]]{{1,20}}+\](?![(\[:])")
_LIST_ITEM = re.compile(r" {0,3}(?:[-*+]|[0-9]{1,9}[.)])\s++\S")
_GROUP = re.compile(r" {0,3}##[ \t]++(?:([0-9]++)\.(?:\s|$))?")
_TASK_ID = re.compile(r"([0-9]++)(?:\.[0-9]++)++[A-Za-z]*+(?=\s|$)")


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

    def miscounts(self) -> Iterator[Issue]:
        """Lines that are counted though they are no work, and work that is not counted."""
        counted = {box.line - 1 for box in self.boxes}
        for at in sorted(counted & (self.fenced | self.commented)):
            place = "code fence" if at in self.fenced else "comment"
            message, fix = (
                f"A checkbox inside a {place} is counted as a task",
                "Delete it, or remove its brackets.",
            )
            yield Issue("WARNING", "task_hidden", message, fix, at + 1, file=self.path)
        for at, line in enumerate(self.lines):
            if (
                at not in counted
                and _WORD_BOX.match(line)
                and at not in self.fenced
                and at not in self.commented
            ):
                message, fix = f"“{line.strip()[:60]}” is not counted as a task", "Write [ ] or [x]."
                yield Issue("WARNING", "task_uncounted", message, fix, at + 1, file=self.path)

    def first_plain_item(self) -> int | None:
        front = self.lines.index("---", 1) if self.lines[0] == "---" and "---" in self.lines[1:] else -1
        visible = (
            at
            for at in range(front + 1, len(self.lines))
            if at not in self.fenced and at not in self.commented
        )
        return next((at + 1 for at in visible if _LIST_ITEM.match(self.lines[at])), None)

    def numbering(self) -> Iterator[Issue]:
        texts = {box.line: box.text for box in self.boxes}
        first_lines: dict[str, int] = {}
        group = None

        def issue(message: str) -> Issue:
            return Issue(
                "WARNING", "task_numbering", message, "Renumber it.", number, numbered=True, file=self.path
            )

        for number, line in enumerate(self.lines, 1):
            if heading := _GROUP.match(line):
                group = heading[1]
            elif group and (task_id := _TASK_ID.match(texts.get(number, ""))):
                if task_id[1].lstrip("0") != group.lstrip("0"):
                    yield issue(f"Task {task_id[0]} is in group {group}")
                if first_lines.setdefault(task_id[0], number) != number:
                    yield issue(f"Task {task_id[0]} is also on line {first_lines[task_id[0]]}")

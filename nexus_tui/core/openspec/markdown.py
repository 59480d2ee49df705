"""The little Markdown structure that OpenSpec gives meaning to: lines, fences and headings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LINE_END = re.compile(r"\r\n?|\n")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")
_HEADING = re.compile(r"(#{1,6})\s(.*)")


class Heading(NamedTuple):
    line: int
    level: int
    title: str


def split_lines(text: str) -> list[str]:
    return _LINE_END.split(text) if "\r" in text else text.split("\n")


def fenced(lines: list[str]) -> list[bool]:
    """For each line, whether it belongs to a code fence, the fence's own lines included."""
    mask, opening = [], ""
    for line in lines:
        fence = _FENCE.match(line) if "```" in line or "~~~" in line else None
        mask.append(bool(opening or fence))
        if fence and not opening:
            opening = fence[1]
        elif fence and fence[1].startswith(opening) and not fence[2].strip():
            opening = ""
    return mask


def headings(lines: list[str]) -> Iterator[Heading]:
    for number, (line, hidden) in enumerate(zip(lines, fenced(lines), strict=True), 1):
        if not hidden and (found := _HEADING.match(line)):
            yield Heading(number, len(found[1]), found[2].strip())

"""The little Markdown structure that OpenSpec gives meaning to: lines, fences, comments and headings."""

import re
from bisect import bisect_right
from functools import cached_property
from io import StringIO
from typing import NamedTuple

# What JavaScript, and so `openspec`, takes for white space. It includes the byte order mark.
BLANKS = " \t\n\r\f\v\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
S = f"[{BLANKS}]"

_LINE_END = re.compile(r"\r\n?|\n")
_FENCE = re.compile(rf"{S}*+(`{{3,}}+|~{{3,}}+)(.*)")
_CONFLICT_MARKER = re.compile(r"(?:<{7,}+|>{7,}+|\|{7,}+)(?: |$)")
_HEADING = re.compile(rf"(#{{1,6}}){S}(.*)", re.DOTALL)


class Heading(NamedTuple):
    at: int
    """Its index among the lines, from 0."""
    level: int
    title: str


def trim(text: str) -> str:
    return text.strip(BLANKS)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def split_lines(text: str) -> list[str]:
    return _LINE_END.split(text) if "\r" in text else text.split("\n")


def lines_with_ends(text: str) -> list[str]:
    return StringIO(text, newline="").readlines()


def find_fences(lines: list[str]) -> tuple[set[int], int | None]:
    """The lines in code fences, with the fence lines themselves, and the start of a fence that is never closed."""
    inside: set[int] = set()
    opening, start = "", 0
    for at in [at for at, line in enumerate(lines) if "```" in line or "~~~" in line]:
        fence = _FENCE.match(lines[at])
        if fence and not opening:
            opening, start = fence[1], at
        elif fence and fence[1].startswith(opening) and not trim(fence[2]):
            inside.update(range(start, at + 1))
            opening = ""
    return (inside.union(range(start, len(lines))), start) if opening else (inside, None)


class Text:
    """One Markdown file, as lines."""

    def __init__(self, text: str) -> None:
        self.lines = split_lines(text)
        self.fenced, self.open_fence = find_fences(self.lines if "```" in text or "~~~" in text else [])
        self.has_comment_sign = "<!--" in text
        self.has_open_comment = self.has_comment_sign and text.rfind("<!--") > text.rfind("-->")
        self.comments = self._find_comments() if self.has_comment_sign else []
        self.commented = {at for first, last in self.comments for at in range(first + 1, last + 1)}
        """The lines that begin inside an HTML comment."""
        self.hashed = [at for at, line in enumerate(self.lines) if line[:1] == "#" and at not in self.fenced]
        """The lines outside code fences that begin with `#`."""
        self.conflict_markers = self._find_conflict_markers(text)
        """The lines that git writes around the sides of a merge conflict."""

    @cached_property
    def headings(self) -> list[Heading]:
        """The headings outside code fences. Like `openspec`, this includes those in comments."""
        found = ((at, _HEADING.match(self.lines[at])) for at in self.hashed)
        return [Heading(at, len(match[1]), trim(match[2])) for at, match in found if match and match[2]]

    @cached_property
    def _starts(self) -> list[int]:
        return [heading.at for heading in self.headings]

    def hashed_in(self, start: int, end: int) -> list[int]:
        """The lines outside fences that begin with `#`, after line `start` and before line `end`."""
        return self.hashed[bisect_right(self.hashed, start) : bisect_right(self.hashed, end - 1)]

    def headings_in(self, start: int, end: int) -> list[Heading]:
        """The headings after line `start` and before line `end`."""
        return self.headings[bisect_right(self._starts, start) : bisect_right(self._starts, end - 1)]

    def find(self, title: str) -> Heading | None:
        return next((heading for heading in self.headings if heading.title.lower() == title.lower()), None)

    def end_of(self, heading: Heading) -> int:
        """The first line after the heading's section."""
        for index in range(bisect_right(self._starts, heading.at), len(self.headings)):
            if self.headings[index].level <= heading.level:
                return self.headings[index].at
        return len(self.lines)

    def children(self, heading: Heading, limit: int | None = None) -> list[Heading]:
        found: list[Heading] = []
        for inner in self.headings_in(heading.at, min(limit or len(self.lines), self.end_of(heading))):
            if not found or inner.level <= found[-1].level:
                found.append(inner)
        return found

    def between(self, start: int, end: int) -> str:
        return trim("\n".join(self.lines[start:end]))

    def body(self, heading: Heading) -> str:
        return self.between(heading.at + 1, self.end_of(heading))

    def _find_conflict_markers(self, text: str) -> list[int]:
        if not any(sign * 7 in text for sign in "<>|"):
            return []
        return [at for at, line in enumerate(self.lines) if _CONFLICT_MARKER.match(line)]

    def _find_comments(self) -> list[tuple[int, int]]:
        """The first and last line of each comment that spans lines. One that never ends hides nothing."""
        spans = []
        start, inline = None, False
        for at, line in enumerate(self.lines):
            if inline and "<!--" in line.partition("-->")[0]:
                start = None
            if start is not None and "-->" in line:
                line = line.partition("-->")[2]
                # Prose may mention both signs. A comment that opens in mid-line counts only if it ends a line.
                spans += [] if inline and line.strip() else [(start, at)]
                start = None
            if start is None and "<!--" in line and at not in self.fenced:
                before, _, after = line.rpartition("<!--")
                # An odd number of backticks puts it in a code span.
                if "-->" not in after and before.count("`") % 2 == 0:
                    start, inline = at, bool(before.strip())
        return spans

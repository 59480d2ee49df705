"""A `### Requirement:` block, as it stands in a spec or in a delta."""

import re
import unicodedata
from functools import cached_property
from typing import NamedTuple

from nexus_tui.core.openspec.parse.markdown import BLANKS, Heading, S, Text, trim

HEADER = re.compile(rf"###{S}*+Requirement:(.+)", re.IGNORECASE)
_SECTION = re.compile(rf"##{S}")
_ANY_HEADING = re.compile(rf"#{{1,6}}{S}")
_METADATA = re.compile(r"\*\*[^*]++\*\*:")
_NORMATIVE = re.compile(r"\b(SHALL|MUST)\b", re.ASCII)


class Scenario(NamedTuple):
    name: str
    text: str
    at: int
    """The index of its heading's line."""


class Statement(NamedTuple):
    """A requirement as `show` prints it."""

    text: str
    scenarios: list[str]


def composed(text: str) -> str:
    """`text` with accents and Hangul in their composed form. macOS and some editors write them in pieces."""
    return unicodedata.normalize("NFC", text)


def plain_name(written: str) -> str:
    """The composed name, without the closing hashes that Markdown allows after a heading."""
    name = composed(trim(written))
    bare = name.rstrip("#")
    return trim(bare) if bare[-1:] in (" ", "\t") else name


def folded(name: str) -> str:
    """A key that is the same for two names that differ only in case or spacing."""
    return " ".join(name.lower().split())


def is_normative(text: str) -> bool:
    return _NORMATIVE.search(text) is not None


def statement_text(text: Text, start: int, end: int) -> str:
    """The prose from line `start` to the next heading. Lines like `**ID**: 4` count only if there is no other."""
    prose: list[str] = []
    metadata: list[str] = []
    for at in range(start, end):
        if at not in text.fenced:
            line = text.lines[at]
            if line[:1] == "#" and _ANY_HEADING.match(line):
                break
            if line := line.strip(BLANKS):
                (metadata if line[0] == "*" and _METADATA.match(line) else prose).append(line)
    return "\n".join(prose or metadata)


class Requirement:
    """The lines from `start` up to `end`. `boundaries` finds which of them are really its own."""

    def __init__(self, source: Text, name: str, start: int, end: int) -> None:
        self.source, self.name, self.start, self.end = source, name, start, end

    @property
    def line(self) -> int:
        return self.start + 1

    @cached_property
    def raw(self) -> str:
        return "\n".join(self.source.lines[self.start : self.end]).rstrip(BLANKS)

    @cached_property
    def text(self) -> str:
        return statement_text(self.source, self.start + 1, self.end)

    @cached_property
    def scenarios(self) -> list[Scenario]:
        """Every level-four heading counts, whatever it is called, even with nothing under it."""
        source = self.source
        heads = [
            h
            for h in source.headings_in(self.start, self.end)
            if h.level <= 4 and h.at not in source.commented
        ]
        ends = [*(heading.at for heading in heads[1:]), self.end]
        return [
            Scenario(_scenario_name(heading.title), source.between(heading.at + 1, end), heading.at)
            for heading, end in zip(heads, ends, strict=False)
            if heading.level == 4
        ]

    @property
    def statement(self) -> Statement:
        source = self.source
        heading = Heading(self.start, 3, f"Requirement: {self.name}")
        bodies = (
            source.between(c.at + 1, min(self.end, source.end_of(c)))
            for c in source.children(heading, self.end)
        )
        return Statement(self.text or heading.title, list(filter(None, bodies)))


def _scenario_name(title: str) -> str:
    name = plain_name(title)
    return trim(name[9:]) if name[:9].lower() == "scenario:" else name


def sections(text: Text) -> list[tuple[str, int, int]]:
    """Each `##` section's title, its heading's line and its end. Commented-out headings start none."""
    starts = [at for at in text.hashed if at not in text.commented and _SECTION.match(text.lines[at])]
    ends = [*starts[1:], len(text.lines)]
    return [(trim(text.lines[at][2:]), at, end) for at, end in zip(starts, ends, strict=False)]


def header_name(line: str) -> str | None:
    return plain_name(found[1]) if (found := HEADER.match(line)) else None


def find_requirements(text: Text, start: int, end: int) -> list[Requirement]:
    lines = text.lines
    heads = [
        (at, name)
        for at in text.hashed_in(start, end)
        if at not in text.commented and (name := header_name(lines[at])) is not None
    ]
    ends = [*(at for at, _ in heads[1:]), end]
    return [Requirement(text, name, at, stop) for (at, name), stop in zip(heads, ends, strict=False)]

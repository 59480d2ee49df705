"""Parses a delta: the requirements that a change adds to, modifies in, removes from or renames in one spec."""

import re
from copy import copy
from functools import cached_property
from typing import Literal, NamedTuple

from nexus_tui.core.openspec.parse.markdown import S, Text
from nexus_tui.core.openspec.parse.requirements import Requirement, find_requirements, plain_name, sections

Operation = Literal["ADDED", "MODIFIED", "REMOVED", "RENAMED"]
OPERATIONS: tuple[Operation, ...] = ("ADDED", "MODIFIED", "REMOVED", "RENAMED")

_TITLES = {f"{operation.lower()} requirements": operation for operation in OPERATIONS}
_QUOTED = rf"{S}*+`?###{S}*+Requirement:(.+)"
REMOVAL_BULLET = re.compile(rf"{S}*+[-*+]{_QUOTED}")
RENAME_LINE = re.compile(rf"{S}*+[-*+]?{S}*+(FROM|TO):{_QUOTED}")
REPLACED = " (replaced)"
"""Ends the name under which a requirement's old text is removed. See `Delta.replacements`."""


class Rename(NamedTuple):
    old: str
    new: str
    line: int


class HalfRename(NamedTuple):
    side: str
    name: str
    line: int


class Section(NamedTuple):
    title: str
    operation: Operation | None
    at: int
    end: int


class Delta(Text):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.sections = [
            Section(title, _TITLES.get(title.lower()), at, end) for title, at, end in sections(self)
        ]
        self.added, self.modified = self._blocks("ADDED"), self._blocks("MODIFIED")
        bullets = [
            Requirement(self, _quoted_name(found[1]), at, at + 1)
            for section in self._sections("REMOVED")
            for at, found in self._matches(section, REMOVAL_BULLET)
        ]
        self.removed = sorted([*self._blocks("REMOVED"), *bullets], key=lambda requirement: requirement.start)
        self.renamed: list[Rename] = []
        self.unpaired: list[HalfRename] = []
        for section in self._sections("RENAMED"):
            self._read_renames(section)

    @property
    def blocks(self) -> list[tuple[Operation, Requirement]]:
        groups = (self.added, self.modified, self.removed)
        return [
            (operation, block)
            for operation, group in zip(OPERATIONS, groups, strict=False)
            for block in group
        ]

    @cached_property
    def replacements(self) -> dict[str, Rename]:
        """The requirements that are written anew, which is the only way in which `openspec` lets a scenario go.

        Each is renamed to "NAME (replaced)", removed under that name, and added again as NAME.
        """
        added, removed = ({block.name for block in each} for each in (self.added, self.removed))
        return {
            name: rename
            for rename in self.renamed
            if rename.new in removed and (name := rename.new.removesuffix(REPLACED)) in added - removed
        }

    @cached_property
    def plain(self) -> "Delta":
        """The delta as it is meant: each replacement is a MODIFIED entry."""
        if not self.replacements:
            return self
        plain, names = copy(self), {rename: name for name, rename in self.replacements.items()}
        plain.added = [block for block in self.added if block.name not in self.replacements]
        plain.modified = [*self.modified, *(block for block in self.added if block.name in self.replacements)]
        plain.removed = [block for block in self.removed if all(block.name != each.new for each in names)]
        renames = (each._replace(new=names.get(each, each.new)) for each in self.renamed)
        plain.renamed = [each for each in renames if each.old != each.new or each in self.renamed]
        plain.replacements = {}
        return plain

    @property
    def size(self) -> int:
        return len(self.added) + len(self.modified) + len(self.removed) + len(self.renamed)

    @property
    def has_sections(self) -> bool:
        return any(section.operation for section in self.sections)

    @property
    def purpose(self) -> str:
        """The Purpose for a spec that this delta creates."""
        return next(
            (self.between(s.at + 1, s.end) for s in self.sections if s.title.lower() == "purpose"), ""
        )

    def is_live(self, at: int) -> bool:
        """Whether the line counts: it is in neither a code fence nor a comment."""
        return at not in self.fenced and at not in self.commented

    def _sections(self, operation: Operation) -> list[Section]:
        return [section for section in self.sections if section.operation == operation]

    def _blocks(self, operation: Operation) -> list[Requirement]:
        return [block for s in self._sections(operation) for block in find_requirements(self, s.at, s.end)]

    def _matches(self, section: Section, pattern: re.Pattern[str]) -> list[tuple[int, re.Match[str]]]:
        live = filter(self.is_live, range(section.at + 1, section.end))
        return [(at, found) for at in live if (found := pattern.match(self.lines[at]))]

    def _read_renames(self, section: Section) -> None:
        waiting = None
        for at, found in self._matches(section, RENAME_LINE):
            half = HalfRename(found[1], _quoted_name(found[2]), at + 1)
            if half.side == "FROM":
                self.unpaired += [waiting] if waiting else []
                waiting = half
            elif waiting:
                self.renamed.append(Rename(waiting.name, half.name, waiting.line))
                waiting = None
            else:
                self.unpaired.append(half)
        self.unpaired += [waiting] if waiting else []


def _quoted_name(written: str) -> str:
    return plain_name(written.rstrip().removesuffix("`"))

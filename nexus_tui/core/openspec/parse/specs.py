"""Parses a main spec."""

from functools import cached_property

from nexus_tui.core.openspec.parse.markdown import Heading, Text
from nexus_tui.core.openspec.parse.requirements import (
    Requirement,
    Statement,
    find_requirements,
    sections,
    statement_text,
)

NO_PURPOSE = 'The spec has no "## Purpose" section with text in it'
NO_REQUIREMENTS = 'The spec has no "## Requirements" section'


class SpecText(Text):
    @cached_property
    def purpose(self) -> str:
        heading = self.find("Purpose")
        return self.body(heading) if heading else ""

    @cached_property
    def missing(self) -> str | None:
        """Which essential section the spec lacks, as a message. None if it has both."""
        return NO_PURPOSE if not self.purpose else None if self.find("Requirements") else NO_REQUIREMENTS

    @cached_property
    def outline(self) -> list[Heading]:
        """The headings right under "Requirements". `openspec` lists and shows each as a requirement."""
        heading = self.find("Requirements")
        return self.children(heading) if heading else []

    def statement(self, heading: Heading) -> Statement:
        text = statement_text(self, heading.at + 1, self.end_of(heading)) or heading.title
        return Statement(text, [body for child in self.children(heading) if (body := self.body(child))])

    @cached_property
    def section(self) -> tuple[int, int] | None:
        """The line of `## Requirements`, and the section's end."""
        return next(((at, end) for title, at, end in sections(self) if title.lower() == "requirements"), None)

    @cached_property
    def requirements(self) -> list[Requirement]:
        """The blocks that a delta can name."""
        return find_requirements(self, *self.section) if self.section else []

    @cached_property
    def by_name(self) -> dict[str, Requirement]:
        return {requirement.name: requirement for requirement in self.requirements}

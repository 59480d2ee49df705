"""Finds where a requirement really ends.

`openspec` gives a requirement every line up to the next `### Requirement:`. That can take in a note, another
section, or a whole requirement whose heading is mistyped, and none of those may go when the requirement does.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from nexus_tui.core.openspec.parse.markdown import Text, trim
from nexus_tui.core.openspec.parse.requirements import Requirement, header_name, is_normative

_REQUIREMENT_WORD = (
    r"(?:requi?r?e?ment|req(?![a-z])|n?fr(?=[-_ ]?\d)|anforderung|exigence|requisito|requerimiento|vereiste"
    r"|wymaganie|требование|вимога|需求|要求|要件|요구\s?사항)"
)
_NUMBER = r"(?:[\[(]?\d[\d.]*+[\])]?)?"
_NAMED_REQUIREMENT = re.compile(
    rf"[\W_]*+{_NUMBER}[\W_]*+{_REQUIREMENT_WORD}(?![a-z])[^:：\n]{{0,12}}+(?P<colon>[:：])?", re.IGNORECASE
)
_LOOSE_HEADING = re.compile(r"[\s>\ufeff\u200b]*+(?:[-*+]\s++)?(?P<hashes>[#＃]++)(?P<title>.*)", re.DOTALL)
_UNDERLINE = re.compile(r"(?:={3,}+|-{3,}+)\s*+$")
_SCENARIO = re.compile(r"[\W\d_]*+scenario", re.IGNORECASE)
_LABELLED = re.compile(r"[:：\d]")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d++[.)])\s")
_NOTE = re.compile(r">|<!--|(?:-{3,}+|\*{3,}+|_{3,}+)\s*+$")


class Title(NamedTuple):
    """A line that a reader would take for a heading, whether or not it is a well-formed one."""

    at: int
    kind: Literal["requirement", "section", "group"]
    """A requirement's title here is a mistyped one. A group is a title over some of a requirement's scenarios."""


class Parts(NamedTuple):
    """A block is its own text, then perhaps a note, then perhaps lines that belong to something else."""

    body_end: int
    note_end: int


def titles(text: Text, start: int, end: int) -> Iterator[Title]:
    """The titles, other than scenarios', after line `start` and before line `end`."""
    lines = enumerate(text.lines[start + 1 : end], start + 1)
    # Nearly every line is blank, a step or a scenario's heading, so those are told apart first and cheaply.
    others = [at for at, line in lines if line and not line.startswith(("- **", "#### Scenario:"))]
    if not any(_read_title(text, at) for at in others):
        return
    found = [(at, *read) for at in range(start + 1, end) if (read := _read_title(text, at))]
    after_scenario = header_name(text.lines[start]) is None
    for index, (at, level, title) in enumerate(found):
        following, following_level, _ = found[index + 1] if index + 1 < len(found) else (end, 0, "")
        prose, over_scenarios = text.between(at + 1, following), following_level == 4
        named = _NAMED_REQUIREMENT.match(title)
        if not level:
            # Without hashes, it takes scenarios under it to tell a heading from a remark.
            if over_scenarios and after_scenario and (named or (prose and _is_underlined(text, at, end))):
                yield Title(at, "requirement")
        elif named and (level <= 3 or named["colon"]):
            yield Title(at, "requirement")
        elif _SCENARIO.match(title):
            after_scenario = True
        elif level >= 4:
            states_rule = is_normative(prose.partition("\n")[0]) and not _LIST_ITEM.match(prose)
            if states_rule and over_scenarios and after_scenario:
                yield Title(at, "requirement")
            after_scenario = True
        elif is_normative(prose) or (over_scenarios and _LABELLED.search(title)):
            yield Title(at, "requirement")
        else:
            yield Title(at, "group" if over_scenarios and not (prose and after_scenario) else "section")


def _read_title(text: Text, at: int) -> tuple[int, str] | None:
    """The level and the words of a title. The level is 0 for one that has no hashes."""
    line = text.lines[at]
    if not line or at in text.fenced or at in text.commented:
        return None
    if ("#" in line or "＃" in line) and (heading := _LOOSE_HEADING.match(line)):
        level, title = len(heading["hashes"]), heading["title"]
        # "#12" is an issue's number, and an indented "# text" is a comment in a code example.
        is_heading = level > 1 or (line[0] == "#" and title[:1].isspace())
        return (level, title) if is_heading or _NAMED_REQUIREMENT.match(title) else None
    if line[0] == "-":
        return None
    named = _NAMED_REQUIREMENT.match(line)
    emphasised = line.rstrip().endswith(("**", "__"))
    if named and (named["colon"] or emphasised):
        return 0, line
    return (0, line) if not trim(text.lines[at - 1]) and _is_underlined(text, at, len(text.lines)) else None


def _is_underlined(text: Text, at: int, end: int) -> bool:
    return at + 1 < end and _UNDERLINE.match(text.lines[at + 1]) is not None


def own_end(block: Requirement) -> int:
    """The line on which another requirement or section begins, or else the block's end."""
    found = titles(block.source, block.start, block.end)
    return next((each.at for each in found if each.kind in ("requirement", "section")), block.end)


def parts(block: Requirement) -> Parts:
    source, lines, end = block.source, block.source.lines, own_end(block)
    # A commented-out requirement belongs to the spec, with the line that opens its comment.
    hidden = (each for each in source.headings_in(block.start, end) if each.at in source.commented)
    scenarios = [
        each.at
        for each in source.headings_in(block.start, end)
        if each.level == 4 and each.at not in source.commented
    ]
    last = max(scenarios, default=block.start)
    end = next((each.at for each in hidden if each.level <= 3 and each.at > last), end)
    while end in source.commented:
        end -= 1
    note_end = _before_blanks(lines, max(end, block.start + 1))
    first = skip_blanks(lines, last + 1, note_end)
    is_list = last > block.start and first < note_end and _LIST_ITEM.match(lines[first].lstrip())
    for at in range(first + 1, note_end):
        line = lines[at]
        if trim(lines[at - 1]) or at in source.fenced or at in source.commented:
            continue
        is_prose = line[:1].strip() and line[0] not in "#|" and not _LIST_ITEM.match(line)
        if _NOTE.match(line) or (is_list and is_prose):
            return Parts(_before_blanks(lines, at), note_end)
    return Parts(note_end, note_end)


def own_text(block: Requirement) -> str:
    """The block without the notes and sections that only follow it."""
    return "\n".join(block.source.lines[block.start : parts(block).body_end])


def trimmed(block: Requirement) -> Requirement:
    """The block without any other requirement or section that it runs into."""
    return Requirement(block.source, block.name, block.start, own_end(block))


def skip_blanks(lines: list[str], at: int, end: int) -> int:
    while at < end and not trim(lines[at]):
        at += 1
    return at


def _before_blanks(lines: list[str], at: int) -> int:
    while not trim(lines[at - 1]):
        at -= 1
    return at

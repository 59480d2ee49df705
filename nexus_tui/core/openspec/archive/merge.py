"""Applies a delta's edits to a spec's text. Every line that they do not name stays, with its line ending."""

import re
from typing import NamedTuple

from nexus_tui.core.base.disk.jsonfile import newline_of
from nexus_tui.core.openspec.edits import Edit
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.markdown import Text, trim
from nexus_tui.core.openspec.parse.requirements import Requirement
from nexus_tui.core.openspec.parse.specs import SpecText

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d++[.)])\s")
_ASIDE = re.compile(r">|<!--|(?:-{3,}+|\*{3,}+|_{3,}+)\s*+$")
_SCENARIO = re.compile("scenario", re.IGNORECASE)
_ASIDES = [
    re.compile(rf"\s*+(?:{start})", re.IGNORECASE)
    for start in (">", "<!--", r"\|", "```|~~~", "#####", r"[*_]*+notes?\b")
]
_HIDDEN_HEADING = re.compile(r"##(?:#\s*+Requirement:|\s)", re.IGNORECASE)


class Merged(NamedTuple):
    text: str
    warnings: list[str]


class _Parts(NamedTuple):
    """Where a block's own text ends, and a note after it. What follows that belongs to the spec."""

    body_end: int
    note_end: int


def new_spec(spec_id: str, change: str, delta: Delta) -> str:
    # `openspec validate` knows this very placeholder, and asks for it to be replaced.
    purpose = (
        delta.purpose
        if _is_prose(delta.purpose)
        else f"TBD - created by archiving change {change}. Update Purpose after archive."
    )
    return f"# {spec_id} Specification\n\n## Purpose\n{purpose}\n\n## Requirements\n"


def _is_prose(purpose: str) -> bool:
    visible = "".join(
        part.partition("-->")[2] if at else part for at, part in enumerate(purpose.split("<!--"))
    )
    return bool(trim(visible)) and all(
        each.level > 2 and not each.title.lower().startswith("requirement:")
        for each in Text(purpose).headings
    )


def merge(original: str, spec: SpecText, edits: list[Edit]) -> Merged:
    """`spec` is `original` parsed, and `edits` come from simulating a delta on it."""
    mark = "\ufeff" if original.startswith("\ufeff") else ""
    newline = newline_of(original)
    lines: list[str] = _LINE.findall(original[len(mark) :])
    warnings: list[str] = []

    def written(texts: list[str]) -> str:
        return "".join(text + newline for text in texts)

    # Each slot holds what its line becomes, so that line numbers stay true until the end.
    slots = [*lines, ""]
    if lines and lines[-1][-1] not in "\r\n":
        slots[-2] += newline
    section_end = min(spec.section[1], len(lines)) if spec.section else len(lines)
    for edit in edits:
        if edit.old is None:
            continue
        old, parts = edit.old, _parts(edit.old)
        note = spec.between(parts.body_end, parts.note_end)
        if edit.operation == "RENAMED":
            slots[old.start] = written([f"### Requirement: {edit.name}"])
        elif edit.new is None:
            end = _skip_blanks(spec.lines, parts.note_end, min(old.end, len(lines)))
            slots[old.start : end] = [""] * (end - old.start)
            warnings += [f"The note after “{old.name}” goes with it: {_excerpt(note)}"] if note else []
        else:
            new_parts, block = _parts(edit.new), _block_lines(edit.new, warnings)
            keep = note and new_parts.body_end == new_parts.note_end and note not in edit.new.raw
            end = parts.body_end if keep else parts.note_end
            slots[old.start : end] = [written(block), *[""] * (end - old.start - 1)]
            lost = _lost_asides(old, parts.body_end, edit.new)
            warnings += (
                f"“{old.name}” loses what starts with {_excerpt(line)}, which the delta leaves out"
                for line in lost
            )
            if note and note not in edit.new.raw:
                fate = "is kept, though the delta leaves it out" if keep else "is replaced by the delta's"
                warnings.append(f"The note after “{old.name}” {fate}: {_excerpt(note)}")
    head, tail = "".join(slots[:section_end]), "".join(slots[section_end:])
    added = [_block_lines(edit.new, warnings) for edit in edits if edit.old is None and edit.new]
    if added or (not tail and any(edit.new is None and edit.operation == "REMOVED" for edit in edits)):
        heading = [] if spec.section else ["", "## Requirements"]
        blocks = [*heading, *(line for block in added for line in ("", *block))]
        head = _without_blank_end(head) + written(blocks) + (newline if tail else "")
    text = head + tail
    if tail and original[-1] not in "\r\n":
        text = text.removesuffix(newline)
    return Merged(mark + text, warnings)


def _without_blank_end(text: str) -> str:
    lines: list[str] = _LINE.findall(text)
    while lines and not trim(lines[-1]):
        lines.pop()
    return "".join(lines)


def _skip_blanks(lines: list[str], at: int, end: int) -> int:
    while at < end and not trim(lines[at]):
        at += 1
    return at


def _before_blanks(lines: list[str], at: int) -> int:
    while not trim(lines[at - 1]):
        at -= 1
    return at


def own_text(block: Requirement) -> str:
    """The block without the notes and headings that merely follow it."""
    return "\n".join(block.source.lines[block.start : _parts(block).body_end])


def _outer_heading(block: Requirement) -> int:
    """The first heading of another section within the block, or the block's end."""
    headings = block.source.headings_in(block.start, block.end)
    scenarios = (
        each.at
        for each in headings
        if each.level == 4 and _SCENARIO.match(each.title) and each.at not in block.source.commented
    )
    last = max(scenarios, default=block.start)
    return next((each.at for each in headings if each.level <= 3 and each.at > last), block.end)


def _parts(block: Requirement) -> _Parts:
    source, lines, outer = block.source, block.source.lines, _outer_heading(block)
    headings = source.headings_in(block.start, outer)
    last = max(
        (each.at for each in headings if each.level == 4 and each.at not in source.commented),
        default=block.start,
    )
    while outer in source.commented:
        outer -= 1
    note_end = _before_blanks(lines, max(outer, block.start + 1))
    first = _skip_blanks(lines, last + 1, note_end)
    listed = last > block.start and first < note_end and _LIST_ITEM.match(lines[first].lstrip())
    for at in range(first + 1, note_end):
        line, begins = (
            lines[at],
            not trim(lines[at - 1]) and at not in source.fenced and at not in source.commented,
        )
        if begins and (
            _ASIDE.match(line)
            or (listed and line[:1].strip() and line[0] not in "#|" and not _LIST_ITEM.match(line))
        ):
            return _Parts(_before_blanks(lines, at), note_end)
    return _Parts(note_end, note_end)


def _block_lines(block: Requirement, warnings: list[str]) -> list[str]:
    """A delta's block without what would damage a spec: grouping headings, and comments that hide headings."""
    source, lines = block.source, block.source.lines
    headings = [
        each for each in source.headings_in(block.start, block.end) if each.at not in source.commented
    ]
    kept, outer = {at: lines[at] for at in range(block.start, block.end)}, _outer_heading(block)
    for first, last in source.comments:
        if (
            block.start <= first
            and last < block.end
            and any(_HIDDEN_HEADING.match(line) for line in lines[first + 1 : last + 1])
        ):
            kept[first] = (kept[first].rpartition("<!--")[0] + lines[last].partition("-->")[2]).rstrip()
            kept = {at: line for at, line in kept.items() if not first < at <= last}
    for heading, end in zip(headings, [*(each.at for each in headings[1:]), block.end], strict=False):
        if heading.level <= 3 and heading.at in kept:
            dropped = range(heading.at, block.end if heading.at >= outer else end)
            kept = {at: line for at, line in kept.items() if at not in dropped}
            warnings.append(
                f"The grouping {_excerpt(source.between(heading.at, dropped.stop))} is not copied into the spec"
            )
    return "\n".join(kept.values()).rstrip().split("\n")


def _lost_asides(old: Requirement, end: int, new: Requirement) -> list[str]:
    """The first line of each kind of note that `old` has before line `end` and `new` has none of."""
    lines = old.source.lines[old.start : end]
    missing = (kind for kind in _ASIDES if not any(kind.match(line) for line in new.raw.split("\n")))
    return [line for kind in missing if (line := next(filter(kind.match, lines), None))]


def _excerpt(text: str) -> str:
    return f"“{' '.join(text.split())[:120]}”"

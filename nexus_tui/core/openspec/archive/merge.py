"""Applies a delta's edits to a spec's text. Every line that they do not name stays, with its line ending."""

import re
from itertools import pairwise
from typing import NamedTuple

from nexus_tui.core.base.disk.jsonfile import newline_of
from nexus_tui.core.openspec.edits import Edit
from nexus_tui.core.openspec.parse.boundaries import parts, skip_blanks, titles
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.markdown import Text, lines_with_ends, trim
from nexus_tui.core.openspec.parse.requirements import Requirement, composed, is_normative
from nexus_tui.core.openspec.parse.specs import SpecText

_PROSE = re.compile(r"(?![-*+]\s|\d++[.)]\s|[#|>\s]).")
_ASIDES = [
    re.compile(rf"\s*+(?:{start})", re.IGNORECASE)
    for start in (">", "<!--", r"\|", "```|~~~", "#####", r"[*_]*+notes?\b")
]
_HIDDEN_HEADING = re.compile(r"##(?:#\s*+Requirement:|\s)", re.IGNORECASE)


class Merged(NamedTuple):
    text: str
    warnings: list[str]


def new_spec(spec_id: str, change: str, delta: Delta) -> str:
    # `openspec validate` recognises exactly this placeholder, and asks for it to be replaced.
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
    lines = lines_with_ends(original[len(mark) :])
    warnings: list[str] = []

    def written(texts: list[str]) -> str:
        return "".join(text + newline for text in texts)

    # Each slot holds what its line becomes, so that line numbers stay true until the end.
    slots = [*lines, ""]
    if lines and lines[-1][-1] not in "\r\n":
        slots[-2] += newline
    section_end = min(spec.section[1], len(lines)) if spec.section else len(lines)
    for edit in edits:
        if (old := edit.old) is None:
            continue
        if edit.operation == "RENAMED":
            slots[old.start] = written([f"### Requirement: {edit.name}"])
        elif edit.new is None:
            end = skip_blanks(spec.lines, _removed_end(old, warnings), min(old.end, len(lines)))
            slots[old.start : end] = [""] * (end - old.start)
        else:
            block, end = _block_lines(edit.new, warnings), _replaced_end(old, edit.new, warnings)
            if composed(block[0]) == composed(spec.lines[old.start]):
                # `openspec` compares names byte for byte, so other deltas need the spec's spelling to stay.
                block[0] = spec.lines[old.start]
            slots[old.start : end] = [written(block), *[""] * (end - old.start - 1)]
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
    lines = lines_with_ends(text)
    while lines and not trim(lines[-1]):
        lines.pop()
    return "".join(lines)


def _removed_end(old: Requirement, warnings: list[str]) -> int:
    """Where the lines end that go with a removed requirement."""
    body_end, note_end = parts(old)
    if note := old.source.between(body_end, note_end):
        warnings.append(f"The note after “{old.name}” goes with it: {_excerpt(note)}")
    warnings += (f"{_excerpt(line)} goes with “{old.name}”" for line in _doubtful_lines(old, body_end))
    return note_end


def _replaced_end(old: Requirement, new: Requirement, warnings: list[str]) -> int:
    """Where the lines end that a modified requirement replaces. Its note stays, unless the delta has one."""
    (body_end, note_end), new_parts = parts(old), parts(new)
    note, new_lines = old.source.between(body_end, note_end), new.raw.split("\n")
    lost = [line for line in _doubtful_lines(old, body_end) if line not in new_lines]
    for kind in _ASIDES:
        if not any(map(kind.match, new_lines)):
            lost += list(filter(kind.match, old.source.lines[old.start : body_end]))[:1]
    warnings += (
        f"“{old.name}” loses what starts with {_excerpt(line)}, which the delta leaves out" for line in lost
    )
    if not note or note in new.raw:
        return note_end
    keep = new_parts.body_end == new_parts.note_end
    fate = "is kept, though the delta leaves it out" if keep else "is replaced by the delta's"
    warnings.append(f"The note after “{old.name}” {fate}: {_excerpt(note)}")
    return body_end if keep else note_end


def _doubtful_lines(block: Requirement, end: int) -> list[str]:
    """Lines that are taken for part of the requirement, but could begin another: titles, and rules among scenarios."""
    source = block.source
    found = [each.at for each in titles(source, block.start, end) if each.kind == "group"]
    starts = [scenario.at for scenario in block.scenarios if scenario.at < end]
    for start, stop in pairwise(starts):
        paragraphs = [at for at in range(start + 3, stop) if not trim(source.lines[at - 1])]
        prose = [at for at in paragraphs if at not in source.fenced and _PROSE.match(source.lines[at])]
        found += prose[:1] if prose and is_normative(source.between(prose[0], stop)) else []
    return [source.lines[at] for at in found]


def _block_lines(block: Requirement, warnings: list[str]) -> list[str]:
    """A delta's block without what would damage a spec: grouping headings, and comments that hide headings."""
    source, lines = block.source, block.source.lines
    headings = [
        each for each in source.headings_in(block.start, block.end) if each.at not in source.commented
    ]
    last_scenario = max(
        (each.at for each in headings if each.level == 4 and each.title.lower().startswith("scenario")),
        default=block.start,
    )
    kept = {at: lines[at] for at in range(block.start, block.end)}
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
            dropped = range(heading.at, block.end if heading.at > last_scenario else end)
            kept = {at: line for at, line in kept.items() if at not in dropped}
            warnings.append(
                f"The grouping {_excerpt(source.between(heading.at, dropped.stop))} is not copied into the spec"
            )
    return "\n".join(kept.values()).rstrip().split("\n")


def _excerpt(text: str) -> str:
    return f"“{' '.join(text.split())[:120]}”"

"""Finds text that a merge would drop or misread, and that `openspec` does not report."""

import re
from collections.abc import Iterator
from itertools import pairwise

from nexus_tui.core.openspec.issues import Issue
from nexus_tui.core.openspec.parse.boundaries import titles
from nexus_tui.core.openspec.parse.deltas import REMOVAL_BULLET, RENAME_LINE, Delta, Section
from nexus_tui.core.openspec.parse.markdown import Text
from nexus_tui.core.openspec.parse.requirements import find_requirements, header_name
from nexus_tui.core.openspec.parse.specs import SpecText

_DECORATION = r"[\s>*_`#+-]*+"
_LIKE_REQUIREMENT = re.compile(
    rf"\s*+#++[\s*_]*+req\w*+[\s*_]*+(?:\d++\s*+)?[:：]|\s*+#{{3}}\s*+requirement\b|{_DECORATION}requirement[*_]*+\s*+[:：]",
    re.I,
)
_LIKE_SECTION = re.compile(
    r"\s*+(?:#++|\*\*)[\s*_]*+(?:add|modif|remov|renam|delet|updat|chang)\w*+[\s*_]++req\w*+[\s*_:#]*+$", re.I
)
_BARE_SECTION = re.compile(r"#++\s*+(?:ADDED|MODIFIED|REMOVED|RENAMED)[\s:]*+$")
_LIKE_RENAME = re.compile(rf"{_DECORATION}(?:from|to)[*_]*+\s*+[:：]|.*?(?:->|→|=>)", re.I)
_BULLET = re.compile(r"(?:[-*+]|\d++[.)])\s++(?![*_]*+(?:reason|migration))", re.I)
_EXPLANATION = re.compile(rf"{_DECORATION}(?:reason|migration)", re.I)
_NOTHING = re.compile(rf"{_DECORATION}\(?(?:none|n/a|nothing|no )|[\s*_-]*+$|\s*+<!--", re.I)

_SHALLOW_SCENARIO = re.compile(r"(?:#|###)\s++scenario\s*+[:：]", re.I)
PENDING_RENAME = re.compile(r"\s*+<!-- To be renamed: (.*?) -->\s*+$")
"""Release 0.2.0 put this under a scenario's heading when it had given that heading to another scenario's steps."""
_WORTH_A_LOOK = re.compile(r"^[ \t]*+#|[rR][eE][qQ]|<!--")

_FIXES = {
    "commented_operation": "Delete it, or move it out of the comment.",
    "section_malformed": 'Write exactly "## ADDED Requirements", or MODIFIED, REMOVED or RENAMED.',
    "requirement_malformed": 'Write "### Requirement: NAME" at the start of a line.',
    "rename_malformed": "Write - FROM: `### Requirement: OLD` and, on the next line, - TO: `### Requirement: NEW`.",
    "scenario_malformed": 'Write "#### Scenario: NAME", with four hashes.',
    "fence_unclosed": "Close the fence.",
    "rename_pending": "Run `nexus-tui openspec rebase`, which asks what was meant.",
}
LOSES_MEANING = frozenset({*_FIXES, "requirement_orphaned"} - {"commented_operation"})
"""Codes of the issues that mean an operation would be lost, or pasted into the spec as prose."""


def check_conflict_markers(text: Text) -> Iterator[Issue]:
    """One issue for a file that git left half merged. Markers in a code fence may be an example."""
    fix = "Resolve the conflict, and delete the markers."
    if outside := [at for at in text.conflict_markers if at not in text.fenced]:
        message = f"{_quote(text.lines[outside[0]])} is a git conflict marker"
        yield Issue("ERROR", "conflict_markers", message, fix, outside[0] + 1, numbered=True)
    elif text.conflict_markers:
        at = text.conflict_markers[0]
        message = f"{_quote(text.lines[at])} in a code fence looks like a git conflict marker"
        yield Issue(
            "INFO",
            "conflict_markers_fenced",
            message,
            f"Unless it is an example: {fix}",
            at + 1,
            numbered=True,
        )


def check_pending_renames(text: Text) -> Iterator[Issue]:
    for at, line in enumerate(text.lines if text.has_comment_sign else ()):
        if at not in text.fenced and (found := PENDING_RENAME.match(line)):
            message = f"“To be renamed”: the steps of “{found[1]}” stand under another scenario's heading"
            yield _warning("rename_pending", message, at)


def check_spec_headings(spec: SpecText) -> Iterator[Issue]:
    """Requirements whose heading is mistyped, so that no delta can name them."""
    if spec.section:
        starts = [spec.section[0], *(each.start for each in spec.requirements)]
        for at in _mistyped(spec, starts, spec.section[1]):
            yield _not_a_requirement(spec.lines[at], at)


def _mistyped(text: Text, starts: list[int], end: int) -> Iterator[int]:
    for start, stop in pairwise([*starts, end]):
        yield from (each.at for each in titles(text, start, stop) if each.kind == "requirement")


def find_malformed(delta: Delta, *, new_spec: bool) -> Iterator[Issue]:
    first = delta.sections[0].at if delta.sections else len(delta.lines)
    for section in (Section("", None, -1, first), *delta.sections):
        yield from (issues := list(_in_section(delta, section, new_spec)))
        if section.operation in ("ADDED", "MODIFIED"):
            told = {issue.line for issue in issues if issue.level == "WARNING"}
            starts = [section.at, *(each.start for each in find_requirements(delta, section.at, section.end))]
            mistyped = (at for at in _mistyped(delta, starts, section.end) if at + 1 not in told)
            yield from (_not_a_requirement(delta.lines[at], at) for at in mistyped)
    yield from check_pending_renames(delta)
    if delta.open_fence is not None and any(
        line.startswith("##") for line in delta.lines[delta.open_fence :]
    ):
        yield _warning(
            "fence_unclosed", "This code fence never ends, and hides the headings after it", delta.open_fence
        )


def _in_section(delta: Delta, section: Section, new_spec: bool) -> Iterator[Issue]:
    # `placed`: prose here belongs to a block, a rename, or the Purpose of a new spec.
    # `told`: this section's stray prose has been reported, which is done only once.
    placed = told = section.title.lower() == "purpose" and new_spec
    in_block = False
    for at in range(max(section.at, 0), section.end):
        line = delta.lines[at]
        plain = in_block and section.operation != "RENAMED" and not _WORTH_A_LOOK.search(line)
        if plain or not line or (at == section.at and section.operation):
            continue
        if at in delta.commented or line.lstrip().startswith("<!--"):
            if _is_operation(line.strip().removeprefix("<!--").removesuffix("-->").strip()):
                yield _warning(
                    "commented_operation", f"{_quote(line)} is inside a comment, so it is not applied", at
                )
        elif at in delta.fenced:
            if not (placed or told) and section.operation:
                told = True
                yield _unmerged(line, at)
        elif header_name(line) is not None:
            placed = in_block = True
            if section.operation == "RENAMED":
                yield _warning("rename_malformed", f"{_quote(line)} is not a FROM or TO line", at)
        elif (section.operation == "REMOVED" and REMOVAL_BULLET.match(line)) or (
            section.operation == "RENAMED" and RENAME_LINE.match(line)
        ):
            placed, in_block = True, False
        elif issue := _malformed(line, at, section, in_block):
            placed = True
            yield issue
        elif not (placed or told or line[0] == "#" or _NOTHING.match(line) or _EXPLANATION.match(line)):
            told = True
            yield _unmerged(line, at)


def _is_operation(line: str) -> bool:
    patterns = (_LIKE_SECTION, REMOVAL_BULLET, RENAME_LINE)
    return (
        header_name(line) is not None
        or line.startswith("#### Scenario")
        or any(p.match(line) for p in patterns)
    )


def _malformed(line: str, at: int, section: Section, in_block: bool) -> Issue | None:
    if _LIKE_SECTION.match(line) or _BARE_SECTION.match(line):
        return _warning("section_malformed", f"{_quote(line)} looks like a delta section, but is not one", at)
    if RENAME_LINE.match(line) or (section.operation == "RENAMED" and _LIKE_RENAME.match(line)):
        return _warning("rename_malformed", f"{_quote(line)} is not read as a rename", at)
    if section.operation in ("ADDED", "MODIFIED") and _SHALLOW_SCENARIO.match(line):
        return _warning("scenario_malformed", f"{_quote(line)} is not read as a scenario", at)
    listed = (
        section.operation == "REMOVED" and not in_block and (_BULLET.match(line) or line.startswith("### "))
    )
    if _LIKE_REQUIREMENT.match(line) or (listed and not _NOTHING.match(line)):
        return _not_a_requirement(line, at)
    return None


def _not_a_requirement(line: str, at: int) -> Issue:
    return _warning("requirement_malformed", f"{_quote(line)} is not read as a requirement", at)


def _quote(line: str) -> str:
    return f"“{line.strip()[:100]}”"


def _warning(code: str, message: str, at: int) -> Issue:
    return Issue("WARNING", code, message, _FIXES[code], at + 1, numbered=True)


def _unmerged(line: str, at: int) -> Issue:
    message = f"{_quote(line)} is in no requirement, so it stays in the change and does not reach the spec"
    return Issue(
        "INFO",
        "text_unmerged",
        message,
        "If the spec needs it, put it in a requirement.",
        at + 1,
        numbered=True,
    )

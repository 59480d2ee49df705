"""Finds the text in a delta that a merge would drop or misread. `openspec` passes over all of it in silence."""

import re
from collections.abc import Iterator

from nexus_tui.core.openspec.issues import Issue
from nexus_tui.core.openspec.parse.deltas import REMOVAL_BULLET, RENAME_LINE, Delta, Section
from nexus_tui.core.openspec.parse.requirements import header_name, is_normative, statement_text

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
_WORTH_A_LOOK = re.compile(r"^[ \t]*+#|[rR][eE][qQ]|<!--")

_FIXES = {
    "commented_operation": "Delete it, or move it out of the comment.",
    "section_malformed": 'Write exactly "## ADDED Requirements", or MODIFIED, REMOVED or RENAMED.',
    "requirement_malformed": 'Write "### Requirement: NAME" at the start of a line.',
    "rename_malformed": "Write - FROM: `### Requirement: OLD` and, on the next line, - TO: `### Requirement: NEW`.",
    "scenario_malformed": 'Write "#### Scenario: NAME", with four hashes.',
    "fence_unclosed": "Close the fence.",
}
LOSES_MEANING = frozenset({*_FIXES, "requirement_orphaned"} - {"commented_operation"})
"""Codes of the issues that mean an operation would be lost, or pasted into the spec as prose."""


def find_strays(delta: Delta, *, new_spec: bool) -> Iterator[Issue]:
    first = delta.sections[0].at if delta.sections else len(delta.lines)
    for section in (Section("", None, -1, first), *delta.sections):
        yield from _in_section(delta, section, new_spec)
    yield from _unnamed_requirements(delta)
    if delta.open_fence is not None and any(
        line.startswith("##") for line in delta.lines[delta.open_fence :]
    ):
        yield _warning(
            "fence_unclosed", "This code fence never ends, and hides the headings after it", delta.open_fence
        )


def _unnamed_requirements(delta: Delta) -> Iterator[Issue]:
    """A heading that lacks the word "Requirement:" is a harmless grouping, unless it states a rule."""
    for section in delta.sections:
        for heading in (
            delta.headings_in(section.at, section.end) if section.operation in ("ADDED", "MODIFIED") else ()
        ):
            line = delta.lines[heading.at]
            other = (
                heading.level == 3
                and delta.is_live(heading.at)
                and not (_LIKE_REQUIREMENT.match(line) or _LIKE_SECTION.match(line))
            )
            if other and is_normative(statement_text(delta, heading.at + 1, section.end)):
                yield _warning(
                    "requirement_malformed", f"{_quote(line)} is not read as a requirement", heading.at
                )


def _in_section(delta: Delta, section: Section, new_spec: bool) -> Iterator[Issue]:
    # Prose is placed once a block or a rename has begun. In a Purpose it is placed if the spec is new.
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
        return _warning("requirement_malformed", f"{_quote(line)} is not read as a requirement", at)
    return None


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

"""Validates a main spec."""

import re
from collections.abc import Iterator

from nexus_tui.core.openspec.issues import Issue
from nexus_tui.core.openspec.parse.markdown import Heading, S, utf16_length
from nexus_tui.core.openspec.parse.requirements import Requirement, header_name, is_normative
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.validate.malformed_text import (
    check_conflict_markers,
    check_pending_renames,
    check_spec_headings,
)

SHORTEST_PURPOSE, LONGEST_REQUIREMENT = 50, 500
ADD_SCENARIO = 'Add a "#### Scenario: …" heading with its WHEN and THEN under it.'

_DELTA_HEADING = re.compile(rf"##{S}++(ADDED|MODIFIED|REMOVED|RENAMED){S}++Requirements{S}*+$", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"(?:TBD|TODO)(?!\w)|(?i:tbd|todo)(?!\w)(?![ \t]+\w)")
_LEFT_BY_ARCHIVE = "TBD - created by archiving change "


def check_spec(spec: SpecText) -> Iterator[Issue]:
    """First what `openspec` reports, in its order, then what only we do."""
    if spec.missing:
        yield Issue("ERROR", "spec_section_missing", spec.missing, "Add the section.", 1)
    else:
        yield from _check_content(spec)
    yield from check_conflict_markers(spec)
    yield from check_spec_headings(spec)
    fix = "Correct the heading and delete the comment. `nexus-tui openspec history` shows the steps that were there."
    yield from (issue._replace(fix=fix) for issue in check_pending_renames(spec))


def _check_content(spec: SpecText) -> Iterator[Issue]:
    statements = [(heading, spec.statement(heading)) for heading in spec.outline]
    if not statements:
        fix = 'Add a "### Requirement: …" block.'
        yield Issue("ERROR", "spec_empty", "The spec has no requirement", fix, None, "requirements")
    for index, (heading, statement) in enumerate(statements):
        if not statement.scenarios:
            message, path = f"“{_name(heading)}” has no scenario", f"requirements.{index}.scenarios"
            yield Issue("ERROR", "scenario_missing", message, ADD_SCENARIO, heading.at + 1, path)
    yield from check_structure(spec)
    yield from _check_purpose(spec)
    for index, (heading, statement) in enumerate(statements):
        path = f"requirements[{index}]"
        if utf16_length(statement.text) > LONGEST_REQUIREMENT:
            message = f"“{_name(heading)}” is over {LONGEST_REQUIREMENT} characters long"
            yield Issue("INFO", "requirement_long", message, "Split it into several.", heading.at + 1, path)
        if not statement.scenarios:
            message = f"“{_name(heading)}” has no heading with text under it that could be a scenario"
            yield Issue(
                "WARNING", "scenario_format", message, ADD_SCENARIO, heading.at + 1, f"{path}.scenarios"
            )
    for index, requirement in enumerate(spec.requirements):
        yield from (issue._replace(path=f"requirements[{index}]") for issue in check_wording(requirement))
    for at in spec.hashed:
        if at in spec.commented and (name := header_name(spec.lines[at])):
            message = f"“{name}” is inside a comment. It is counted and validated, but no change can name it"
            yield Issue(
                "INFO",
                "commented_requirement",
                message,
                "Delete it, or end the comment.",
                at + 1,
                numbered=True,
            )


def _name(heading: Heading) -> str:
    return header_name(f"### {heading.title}") or heading.title


def check_wording(requirement: Requirement, label: str = "") -> Iterator[Issue]:
    name = f"{label}“{requirement.name}”"
    fix = "State it in a sentence with SHALL or MUST, under the heading."
    if not requirement.text:
        yield Issue("ERROR", "requirement_empty", f"{name} has no text", fix, requirement.line)
    elif not is_normative(requirement.text):
        yield Issue(
            "WARNING",
            "requirement_not_normative",
            f"{name} has no SHALL or MUST in its text",
            fix,
            requirement.line,
        )


def check_structure(spec: SpecText) -> Iterator[Issue]:
    """The faults that would hide a requirement from a merge, or make its name ambiguous."""
    start, end = spec.section or (0, 0)
    first_lines: dict[str, int] = {}

    def issue(code: str, message: str, fix: str) -> Issue:
        return Issue("ERROR", code, message, fix, at + 1, numbered=True)

    for at in spec.hashed:
        line = spec.lines[at]
        if at in spec.commented:
            continue
        if _DELTA_HEADING.match(line):
            message = f"“{line.strip()}” belongs in a change, and ends the Requirements section here"
            yield issue("spec_delta_heading", message, "Remove the heading.")
        elif line[3:4].isspace() and (name := header_name(line)) is not None:
            if not start < at < end:
                message = f"“{name}” is outside the Requirements section, so tools do not see it"
                yield issue("requirement_outside", message, 'Move it under "## Requirements".')
            elif first_lines.setdefault(name, at + 1) != at + 1:
                message = f"“{name}” is already a requirement, on line {first_lines[name]}"
                yield issue("requirement_duplicate", message, "Rename or merge one of the two.")


def _check_purpose(spec: SpecText) -> Iterator[Issue]:
    heading = spec.find("Purpose")
    assert heading
    written = [
        at
        for at in range(heading.at + 1, spec.end_of(heading))
        if at not in spec.fenced and spec.lines[at].strip()
    ]
    left = [at for at in written[:1] if _PLACEHOLDER.match(spec.lines[at].strip())]
    left += [
        at
        for at in written
        if _LEFT_BY_ARCHIVE in spec.lines[at] and "Update Purpose after archive." in spec.lines[at]
    ]
    fix = f"Say in {SHORTEST_PURPOSE} characters or more what this capability is for."
    if left:
        message = "The Purpose is still a placeholder"
        yield Issue("WARNING", "purpose_placeholder", message, fix, left[0] + 1, "overview", numbered=True)
    elif utf16_length(spec.purpose) < SHORTEST_PURPOSE:
        yield Issue("WARNING", "purpose_brief", "The Purpose is very short", fix, heading.at + 1, "overview")

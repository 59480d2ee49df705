"""Validates one delta, by the rules that `openspec` has too."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from nexus_tui.core.openspec.issues import Issue
from nexus_tui.core.openspec.parse.boundaries import trimmed
from nexus_tui.core.openspec.parse.deltas import Delta
from nexus_tui.core.openspec.parse.markdown import S
from nexus_tui.core.openspec.parse.requirements import Requirement, folded, header_name
from nexus_tui.core.openspec.parse.specs import SpecText
from nexus_tui.core.openspec.validate.spec_rules import ADD_SCENARIO, check_wording

_THIRD_LEVEL = re.compile(rf"###{S}.")
_KEEP_ONE = "Keep only one of them."


def check_delta(delta: Delta, spec: SpecText | None) -> Iterator[Issue]:
    yield from _misplaced(delta)
    yield from _blocks("ADDED", delta.added)
    yield from _blocks("MODIFIED", delta.modified)
    if spec:
        yield from _lost_scenarios(delta, spec)
    yield from _repeats("REMOVED", ((each.name, each.line) for each in delta.removed))
    olds: set[str] = set()
    news: set[str] = set()
    for rename in delta.renamed:
        yield from _repeats("RENAMED FROM", [(rename.old, rename.line)], olds)
        yield from _repeats("RENAMED TO", [(rename.new, rename.line)], news)
    yield from _contradictions(delta)


def _misplaced(delta: Delta) -> Iterator[Issue]:
    for section in delta.sections:
        if section.operation in ("ADDED", "MODIFIED"):
            for at in delta.hashed_in(section.at, section.end):
                line = delta.lines[at]
                if delta.is_live(at) and _THIRD_LEVEL.match(line) and header_name(line) is None:
                    fix = 'If it is a requirement, write "### Requirement: NAME".'
                    yield Issue(
                        "INFO",
                        "heading_ignored",
                        f"“{line.strip()}” is not a requirement",
                        fix,
                        at + 1,
                        numbered=True,
                    )
    for half in delta.unpaired:
        message = f"RENAMED {half.side} “{half.name}” has no {'TO' if half.side == 'FROM' else 'FROM'} line"
        yield Issue(
            "ERROR", "rename_unpaired", message, "Write FROM and then TO for each.", half.line, numbered=True
        )
    first = delta.sections[0].at if delta.sections else len(delta.lines)
    for start, end in [(-1, first), *((s.at, s.end) for s in delta.sections if not s.operation)]:
        for at in filter(delta.is_live, delta.hashed_in(start, end)):
            if (name := header_name(delta.lines[at])) is not None:
                message = f"“{name}” is in no delta section, so archiving would leave it out"
                fix = 'Move it under "## ADDED Requirements" or another delta section.'
                yield Issue("WARNING", "requirement_orphaned", message, fix, at + 1, numbered=True)


def _blocks(operation: str, blocks: list[Requirement]) -> Iterator[Issue]:
    seen: set[str] = set()
    for block in blocks:
        yield from _repeats(operation, [(block.name, block.line)], seen)
        yield from check_wording(block, f"{operation} ")
        if not any(scenario.text for scenario in block.scenarios):
            yield Issue(
                "ERROR",
                "scenario_missing",
                f"{operation} “{block.name}” has no scenario",
                ADD_SCENARIO,
                block.line,
            )


def _repeats(
    operation: str, names: Iterable[tuple[str, int]], seen: set[str] | None = None
) -> Iterator[Issue]:
    seen = set() if seen is None else seen
    for name, line in names:
        if name in seen:
            yield Issue(
                "ERROR", "requirement_duplicate", f"“{name}” is twice in {operation}", _KEEP_ONE, line
            )
        seen.add(name)


def lost_scenarios(old: Requirement, new: Requirement) -> list[str]:
    """The names of the scenarios that the spec's block `old` has, and the delta's block `new` lacks."""
    kept = Counter(scenario.name for scenario in new.scenarios)
    return list((Counter(scenario.name for scenario in trimmed(old).scenarios) - kept).elements())


def current_version(delta: Delta, spec: SpecText, name: str) -> Requirement | None:
    """The spec's requirement that `name` means once the delta's renames are done."""
    for rename in reversed(delta.renamed):
        if name not in spec.by_name and rename.new == name:
            name = rename.old
    return spec.by_name.get(name)


def _lost_scenarios(delta: Delta, spec: SpecText) -> Iterator[Issue]:
    renamed_away = {rename.old for rename in delta.renamed}
    for block in delta.modified:
        old = None if block.name in renamed_away else current_version(delta, spec, block.name)
        if old and (lost := lost_scenarios(old, block)):
            message = f"MODIFIED “{block.name}” would delete the spec's scenario " + ", ".join(
                f"“{n}”" for n in lost
            )
            fix = "Run `nexus-tui openspec rebase` to keep, rename or remove each."
            yield Issue("ERROR", "scenario_dropped", message, fix, block.line)


def _contradictions(delta: Delta) -> Iterator[Issue]:
    added, modified, removed = (
        {b.name: b.line for b in blocks} for blocks in (delta.added, delta.modified, delta.removed)
    )
    removed_twins = set(map(folded, removed))

    def both(name: str, first: str, second: str, line: int, fix: str = _KEEP_ONE) -> Issue:
        return Issue("ERROR", "operations_conflict", f"“{name}” is in both {first} and {second}", fix, line)

    for name, line in modified.items():
        yield from (
            both(name, "MODIFIED", o, line)
            for o, names in (("REMOVED", removed), ("ADDED", added))
            if name in names
        )
    yield from (both(name, "ADDED", "REMOVED", line) for name, line in added.items() if name in removed)
    for old, new, line in delta.renamed:
        if old in modified:
            yield both(old, "RENAMED FROM", "MODIFIED", line, f"Use the new name, “{new}”, in MODIFIED.")
        if new in added:
            yield both(new, "RENAMED TO", "ADDED", line)
        if folded(old) in removed_twins:
            yield both(old, "RENAMED FROM", "REMOVED", line)

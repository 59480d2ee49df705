"""Works out what a delta would do to a spec, without writing anything."""

from dataclasses import dataclass, field
from typing import NamedTuple

from nexus_tui.core.openspec.parse.deltas import Delta, Operation
from nexus_tui.core.openspec.parse.requirements import Requirement, composed, folded
from nexus_tui.core.openspec.parse.specs import SpecText


class Edit(NamedTuple):
    operation: Operation
    name: str
    """The requirement's name after the edit."""
    line: int
    """In the delta."""
    old: Requirement | None = None
    """The spec's block, whatever it is called there."""
    new: Requirement | None = None


class Obstacle(NamedTuple):
    message: str
    line: int
    missing: str | None = None
    """The requirement that would have to exist."""
    taken: str | None = None
    """The requirement that would have to be gone."""


@dataclass(slots=True)
class Outcome:
    edits: list[Edit] = field(default_factory=list)
    already_applied: list[Edit] = field(default_factory=list)
    obstacles: list[Obstacle] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """The spec's requirements afterwards."""


def simulate(delta: Delta, spec: SpecText | None) -> Outcome:
    """Applies RENAMED, REMOVED, MODIFIED and ADDED, in that order, to the spec's names."""
    outcome, delta = Outcome(), delta.plain
    names: dict[str, Requirement] = dict(spec.by_name) if spec else {}
    spellings = {folded(name): name for name in names}

    def twin(name: str) -> str | None:
        other = spellings.get(folded(name))
        return other if other != name and other in names else None

    def refuse(operation: str, name: str, line: int, why: str = "") -> None:
        if not why and (other := twin(name)):
            why = f"differs from “{other}” only in case or spacing"
        absent = "is not in the spec" if spec else "has no spec to be in yet"
        outcome.obstacles.append(
            Obstacle(
                f"{operation} “{name}” {why or absent}", line, None if why else name, name if why else None
            )
        )

    for old, new, line in delta.renamed:
        if old not in names and new in names and twin(old) in (None, new):
            outcome.already_applied.append(Edit("RENAMED", new, line))
        elif old not in names:
            refuse("RENAMED", old, line)
        elif new in names or twin(new) not in (None, old):
            refuse("RENAMED to", new, line, "is already in the spec" if new in names else "")
        else:
            names[new], spellings[folded(new)] = names.pop(old), new
            outcome.edits.append(Edit("RENAMED", new, line, names[new]))
    for block in delta.removed:
        if block.name in names:
            outcome.edits.append(Edit("REMOVED", block.name, block.line, names.pop(block.name)))
        elif twin(block.name):
            refuse("REMOVED", block.name, block.line)
        else:
            outcome.already_applied.append(Edit("REMOVED", block.name, block.line))
    for block in delta.modified:
        if (current := names.get(block.name)) is None:
            refuse("MODIFIED", block.name, block.line)
        else:
            done = outcome.already_applied if _same(current, block) else outcome.edits
            done.append(Edit("MODIFIED", block.name, block.line, current, block))
    for block in delta.added:
        if (current := names.get(block.name)) and _same(current, block):
            outcome.already_applied.append(Edit("ADDED", block.name, block.line, current, block))
        elif current or twin(block.name):
            refuse(
                "ADDED", block.name, block.line, "is already in the spec, with other text" if current else ""
            )
        else:
            names[block.name], spellings[folded(block.name)] = block, block.name
            outcome.edits.append(Edit("ADDED", block.name, block.line, None, block))
    outcome.names = list(names)
    return outcome


def _same(one: Requirement, other: Requirement) -> bool:
    return composed(one.raw) == composed(other.raw)

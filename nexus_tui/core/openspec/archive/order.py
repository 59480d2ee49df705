"""Puts several changes in an order in which each can be archived."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nexus_tui.core.base.dag.graph import Graph
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.issues import Issue
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.validate.delta_rules import lost_scenarios
from nexus_tui.core.openspec.validate.metadata_rules import HIDES_ORDER, check_metadata
from nexus_tui.core.openspec.validate.review import obstacles_of, overlaps_of


class Turn(NamedTuple):
    name: str
    depends_on: tuple[str, ...] = ()
    """The open changes that its metadata says must be archived first."""
    after: tuple[str, ...] = ()
    """The earlier ones in this order that add or edit a requirement which it edits too."""
    fault: Issue | None = None
    """Why it is not known which changes must come first."""


def finished_changes(library: Library) -> list[str]:
    """Those that have tasks, all of them done."""
    tasks = {name: ChangeFolder.of(library, name).tasks for name in library.change_names}
    return [name for name, boxes in tasks.items() if boxes and all(box.done for box in boxes)]


def archive_order(library: Library, names: Sequence[str]) -> list[Turn]:
    """Oldest first, except that a change comes after those that it builds on. Unknown names come last."""
    known = [ChangeFolder.of(library, name) for name in dict.fromkeys(names) if name in library.change_names]
    known.sort(key=lambda change: (change.metadata.created or "", change.name))
    place = {change.name: at for at, change in enumerate(known)}
    declared = [
        [n for n in c.metadata.depends_on if n in library.change_names and n != c.name] for c in known
    ]
    required = [
        [place[n] for n in (*needs, *_providers(c)) if n in place]
        for c, needs in zip(known, declared, strict=True)
    ]
    wished = [
        [*needs, *(place[n] for n in (*_built_on(c), *_last_users(c)) if n in place)]
        for c, needs in zip(known, required, strict=True)
    ]
    looped = Graph(wished).looped
    order = Graph(required[at] if at in looped else needs for at, needs in enumerate(wished)).order
    turns: dict[str, Turn] = {}
    for at in order:
        change = known[at]
        met = dict.fromkeys(
            (*_providers(change), *_last_users(change), *(name for _, _, name in _rivals(change)))
        )
        fault = next((each for each in check_metadata(change) if each.code in HIDES_ORDER), None)
        turns[change.name] = Turn(
            change.name, tuple(declared[at]), tuple(n for n in met if n in turns), fault
        )
    return [*turns.values(), *(Turn(name) for name in dict.fromkeys(names) if name not in turns)]


def _providers(change: ChangeFolder) -> Iterator[str]:
    """The open changes that add a requirement which this one edits or removes, or free a name which it takes."""
    for spec_id in change.delta_ids:
        for obstacle in obstacles_of(change, spec_id):
            overlaps = overlaps_of(change.library, spec_id)
            provider = obstacle.missing and overlaps.provider(obstacle.missing, change.name)
            remover = obstacle.taken and overlaps.remover(obstacle.taken, change.name)
            yield from filter(None, (provider, remover))


def _last_users(change: ChangeFolder) -> Iterator[str]:
    """The open changes that modify a requirement under a name which this one takes away."""
    for spec_id in change.delta_ids:
        delta = change.delta(spec_id).value.plain
        for name in (*(each.name for each in delta.removed), *(each.old for each in delta.renamed)):
            yield from overlaps_of(change.library, spec_id).modifiers(name, change.name)


def _rivals(change: ChangeFolder) -> Iterator[tuple[str, str, str]]:
    """The spec, the requirement and the other change, wherever another one edits the same requirement."""
    for spec_id in change.delta_ids:
        for edit, others in overlaps_of(change.library, spec_id).rivals(change.name):
            yield from ((spec_id, edit.name, other) for other in others)


def _built_on(change: ChangeFolder) -> Iterator[str]:
    """The changes whose scenarios this one has, with more besides. After it, they would be refused."""
    for spec_id, requirement, other in _rivals(change):
        ours, theirs = (
            next(
                (block for block in each.delta(spec_id).value.plain.modified if block.name == requirement),
                None,
            )
            if spec_id in each.delta_ids
            else None
            for each in (change, ChangeFolder.of(change.library, other))
        )
        if ours and theirs and lost_scenarios(ours, theirs) and not lost_scenarios(theirs, ours):
            yield other

"""Carries an agent's ticks over by their words. As lines of a diff, neighbouring ticks would conflict."""

from collections.abc import Collection, Sequence
from pathlib import Path

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk import writes
from nexus_tui.core.base.disk.files import read_bytes
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.checkouts.task_lists import TaskLists, by_file
from nexus_tui.core.work.store.results import Tick


def into_tree(
    repository: Repository, lists: TaskLists, tree: str, ticks: Sequence[Tick], but: Collection[str]
) -> tuple[str, tuple[Tick, ...]]:
    """The tree with the ticks made, and those that are left because their file is not in it or is in `but`."""
    ticked = {}
    for path, boxes in by_file(ticks).items():
        entry = None if path in but or Path(path).is_absolute() else trees.entry_at(repository, tree, path)
        if entry and entry.is_file:
            content = lists.with_boxes(trees.read(repository, entry), boxes, True)
            ticked[path] = trees.rewritten(repository, entry, content)
    return trees.edited(repository, tree, ticked), tuple(tick for tick in ticks if tick.path not in ticked)


def into_folder(folder: Path, lists: TaskLists, ticks: Sequence[Tick], done: bool = True) -> None:
    for path, boxes in by_file(ticks).items():
        file = Path(path) if Path(path).is_absolute() else writes.confine(folder, folder / path)
        before = read_bytes(file, limits.DOCUMENT_BYTES)
        if before is not None and (after := lists.with_boxes(before, boxes, done)) != before:
            writes.replace_unchanged(file, before, after)

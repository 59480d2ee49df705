"""Carries an agent's ticks over by their words. As lines of a diff, neighbouring ticks would conflict."""

from collections.abc import Collection, Sequence
from pathlib import Path

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk import writes
from nexus_tui.core.base.disk.files import entries, read_bytes
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.checkouts.task_lists import TaskLists, by_file
from nexus_tui.core.work.store.results import Tick


def in_tree(
    repository: Repository, lists: TaskLists, tree: str, path: str
) -> tuple[str, trees.TreeEntry] | None:
    """Where the tree has a task file. A tick keeps the path of the open change, even once that is archived."""

    def names_in(folder: str) -> list[str]:
        listed = repository.git.look(
            "--literal-pathspecs", "ls-tree", "-z", "--name-only", tree, "--", f"{folder}/"
        )
        return [each.rpartition("/")[2] for each in listed.fields]

    entry = trees.entry_at(repository, tree, path)
    if entry is None and (archived := lists.archived_path(path, names_in)):
        path, entry = archived, trees.entry_at(repository, tree, archived)
    return (path, entry) if entry and entry.is_file else None


def in_folder(folder: Path, lists: TaskLists, path: str) -> Path:
    """Likewise. `path` is absolute if the file lies outside the folder."""
    if not (folder / path).exists():
        path = (
            lists.archived_path(path, lambda inner: (each.name for each in entries(folder / inner))) or path
        )
    return Path(path) if Path(path).is_absolute() else writes.confine(folder, folder / path)


def into_tree(
    repository: Repository, lists: TaskLists, tree: str, ticks: Sequence[Tick], but: Collection[str]
) -> tuple[str, tuple[Tick, ...]]:
    """The tree with the ticks made, and those that are left because their file is not in it or is in `but`.

    Those that went into the archive are left too, since the user may still have the open change, uncommitted.
    """
    ticked = {}
    for path, boxes in by_file(ticks).items():
        found = None if Path(path).is_absolute() else in_tree(repository, lists, tree, path)
        if found and found[0] not in but:
            content = lists.with_boxes(trees.read(repository, found[1]), boxes, True)
            ticked[found[0]] = trees.rewritten(repository, found[1], content)
    return trees.edited(repository, tree, ticked), tuple(tick for tick in ticks if tick.path not in ticked)


def into_folder(folder: Path, lists: TaskLists, ticks: Sequence[Tick], done: bool = True) -> None:
    for path, boxes in by_file(ticks).items():
        file = in_folder(folder, lists, path)
        before = read_bytes(file, limits.DOCUMENT_BYTES)
        if before is not None and (after := lists.with_boxes(before, boxes, done)) != before:
            writes.replace_unchanged(file, before, after)

"""Works out a task's result from the files of its checkout: what is part of it, and what is left out."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import limits
from nexus_tui.core.base.disk.files import read_bytes, stamp
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.folder import history, reading
from nexus_tui.core.work.checkouts.folder.given import Given, content_id
from nexus_tui.core.work.checkouts.folder.reading import Reading
from nexus_tui.core.work.checkouts.folder.worktree import SETTINGS, Worktree
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository, scratch_index
from nexus_tui.core.work.checkouts.task_lists import Box, TaskLists, by_file
from nexus_tui.core.work.checkouts.ticks import in_folder, in_tree
from nexus_tui.core.work.store.results import ChangedFile, Result, Tick

_LARGE_BYTES = 8 << 20
"""Larger untracked files in the user's folder are data, which is not copied."""
_MOST_NAMED = 200
# Only the user's workspace writes these, so they never enter a commit of ours.
_TRACKER = re.compile(r"(^|/)\.nexus/(state/|history\.json[^/]*$)")


class Snapshot(NamedTuple):
    base: str
    tree: str
    files: tuple[ChangedFile, ...]
    ticks: tuple[Tick, ...] = ()
    left_out: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    reading: Reading | None = None
    """All files as they are. None unless a worktree was read."""

    @property
    def in_submodules(self) -> tuple[str, ...]:
        return self.reading.in_submodules if self.reading else ()


def take(repository: Repository, result: Result, lists: TaskLists) -> Snapshot:
    """It writes objects, and changes nothing else. `repository` is `Repository.of(result)`."""
    if not result.isolated:
        everything = folder_tree(repository)
        changed = trees.changes(repository, result.base, everything)
        trackers = {path: change.old for path, change in changed.items() if _TRACKER.search(path)}
        tree = trees.edited(repository, everything, trackers)
        return Snapshot(result.base, tree, _files(repository, result, result.base, tree))
    if not result.worktree or result.stale or not os.path.isdir(result.worktree):
        return Snapshot(result.base, result.tree, result.files, result.ticks, result.left_out, result.ignored)
    worktree = Worktree(repository, Path(result.worktree))
    found = reading.read(worktree, result.base)
    base = history.start_of_changes(worktree, result.base, result.branch)
    tree, ticks = _without_trackers(repository, result, lists, base, found.tree)
    document_ticks, only_ticked = _in_documents(worktree, lists)
    left_out = sorted({*result.left_out, *found.edited_given} - only_ticked)
    return Snapshot(
        base,
        tree,
        _files(repository, result, base, tree),
        (*ticks, *document_ticks),
        _folded(left_out),
        _folded((*found.ignored, *found.in_submodules)),
        found,
    )


def folder_tree(repository: Repository) -> str:
    """The tree of the user's own folder as it is now, untracked files included. Their index is not touched."""
    top = repository.top
    untracked = repository.git.run("ls-files", "-z", "--others", "--exclude-standard").fields
    large = (path for path in untracked if (found := stamp(top / path)) and found.size > _LARGE_BYTES)
    paths = os.fsencode("\0".join([".", *(f":(exclude,literal){path}" for path in large)]))
    words = ("add", "-A", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
    with scratch_index(repository.own / "index") as index:
        git = repository.git.using(config=SETTINGS).on_index(index)
        # Status 1 stands for files that cannot be read. In place, nothing depends on having a copy of them.
        git.run(*words, input=paths, ok=(0, 1), seconds=LONG_SECONDS)
        return git.run("write-tree").text


def _without_trackers(
    repository: Repository, result: Result, lists: TaskLists, base: str, everything: str
) -> tuple[str, list[Tick]]:
    """The tree without the agent's ticks and its edits of Nexus files, and those ticks."""
    earlier, documents = by_file(result.ticks), Given.load(Path(result.worktree or "")).documents
    changed, ticks = trees.changes_of_result(repository, base, everything), list[Tick]()
    corrections = {path: change.old for path, change in changed.items() if _TRACKER.search(path)}
    for path in {**changed, **earlier}:
        now = in_tree(repository, lists, everything, path) if lists.is_task_file(path) else None
        if now is None or path in documents or not (now[0] in changed or path in earlier):
            continue
        before, content = in_tree(repository, lists, base, path), trees.read(repository, now[1])
        done = lists.ticked(content)
        fresh = done - lists.ticked(trees.read(repository, before[1])) if before else set()
        ticks += (Tick(path=path, box=box) for box in sorted(fresh | (done & earlier.get(path, set()))))
        corrections[now[0]] = trees.rewritten(repository, now[1], lists.with_boxes(content, fresh, False))
    return trees.edited(repository, everything, corrections), ticks


def _in_documents(worktree: Worktree, lists: TaskLists) -> tuple[list[Tick], set[str]]:
    """The ticks in the copies of an uncommitted change, and the files that have no other edit."""
    given, ticks, only_ticked = Given.load(worktree.path), list[Tick](), set[str]()
    for path, boxes in given.documents.items():
        if lists.is_task_file(path) and (
            content := read_bytes(in_folder(worktree.path, lists, path), limits.DOCUMENT_BYTES)
        ):
            before: set[Box] = {(section, text, number) for section, text, number in boxes}
            fresh = lists.ticked(content) - before
            ticks += (Tick(path=path, box=box) for box in sorted(fresh))
            if content_id(lists.with_boxes(content, fresh, False)) == given.rewritten.get(path):
                only_ticked.add(path)
    return ticks, only_ticked


def _folded(paths: Iterable[str]) -> tuple[str, ...]:
    """Too many files are named by their folders."""
    named = set(paths)
    for depth in range(max((path.count("/") for path in named), default=0), 0, -1):
        if len(named) > _MOST_NAMED:
            named = {"/".join(path.split("/")[:depth]) for path in named}
    return tuple(sorted(named))


def _files(repository: Repository, result: Result, base: str, tree: str) -> tuple[ChangedFile, ...]:
    same = (base, tree) == (result.base, result.tree)
    return result.files if same else trees.changed_files(repository, base, tree)

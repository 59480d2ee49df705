"""Works out a task's result from the files of its checkout: what is part of it, and what is left out."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.work.checkouts import reading, trees
from nexus_tui.core.work.checkouts.extras import Extras
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.checkouts.task_lists import TaskLists, by_file
from nexus_tui.core.work.checkouts.worktree import Worktree
from nexus_tui.core.work.store.results import ChangedFile, Result, Tick

# Only the user's workspace writes these, so they never enter a commit of ours.
_TRACKER = re.compile(r"(^|/)\.nexus/(state/|history\.json[^/]*$)")


class Snapshot(NamedTuple):
    base: str
    tree: str
    files: tuple[ChangedFile, ...]
    ticks: tuple[Tick, ...]
    left_out: tuple[str, ...]
    everything: str | None
    """The tree of all files as they are. None if there was no checkout to read."""


def take(repository: Repository, result: Result, lists: TaskLists, *, staging: bool = False) -> Snapshot:
    """It writes objects into the repository. Without `staging`, it changes nothing else."""
    if not result.isolated:
        everything = reading.folder_tree(repository)
        changed = trees.changes(repository, result.base, everything)
        trackers = {path: change.old for path, change in changed.items() if _TRACKER.search(path)}
        tree = trees.edited(repository, everything, trackers)
        return Snapshot(result.base, tree, _files(repository, result, result.base, tree), (), (), everything)
    if not result.worktree or result.stale or not os.path.isdir(result.worktree):
        return Snapshot(result.base, result.tree, result.files, result.ticks, result.left_out, None)
    worktree = Worktree(repository, Path(result.worktree))
    everything, base = reading.read(worktree, result.base, staging=staging), _base(worktree, result)
    extras = Extras.load(worktree.path)
    if (base, everything) == (result.base, result.tree) and not result.ticks and extras == Extras():
        return Snapshot(base, everything, result.files, (), (), everything)
    return _sorted_out(repository, result, lists, extras, base, everything)


def _base(worktree: Worktree, result: Result) -> str:
    """If the agent has merged the target branch or rebased onto it, the branch's commits are not its changes."""
    repository, head = worktree.repository, worktree.head()
    tip = repository.tip(result.branch) if result.branch and head not in (None, result.base) else None
    shared = repository.merge_base(head, tip) if head and tip else None
    # An agent that has committed on the branch itself must still show those commits for review.
    made_here = shared in worktree.own_commits() if shared else False
    return shared if shared and not made_here and repository.is_ancestor(result.base, shared) else result.base


def _sorted_out(
    repository: Repository, result: Result, lists: TaskLists, extras: Extras, base: str, everything: str
) -> Snapshot:
    corrections: dict[str, trees.Entry | None] = {}
    ticks: list[Tick] = []
    left_out: list[str] = []
    earlier, included, documents = by_file(result.ticks), set(extras.included), set(extras.documents)
    changed = trees.changes_of_result(repository, base, everything)
    for path in earlier.keys() - changed.keys():
        changed[path] = trees.Change(*[trees.entry_at(repository, base, path)] * 2)
    for path, (old, new) in changed.items():
        given = extras.given.get(path)
        if new and new.is_file and lists.is_task_file(path):
            first = new._replace(id=given) if given else old
            content = trees.read(repository, new)
            done = lists.ticked(content)
            fresh = done - lists.ticked(trees.read(repository, first)) if first and first.is_file else set()
            ticks += (Tick(path=path, box=box) for box in sorted(fresh | (done & earlier.get(path, set()))))
            new = corrections[path] = trees.rewritten(
                repository, new, lists.with_boxes(content, fresh, False)
            )
        if _TRACKER.search(path) or path in included or given == (new.id if new else ""):
            corrections[path] = old
        elif path in documents:
            corrections[path] = old
            left_out.append(path)
    tree = trees.edited(repository, everything, corrections)
    files = _files(repository, result, base, tree)
    return Snapshot(base, tree, files, tuple(ticks), tuple(left_out), everything)


def _files(repository: Repository, result: Result, base: str, tree: str) -> tuple[ChangedFile, ...]:
    same = (base, tree) == (result.base, result.tree)
    return result.files if same else trees.changed_files(repository, base, tree)

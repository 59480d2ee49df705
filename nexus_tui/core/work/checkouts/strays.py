"""Finds what should not land unseen: a secret, a link out of the repository, a flood of files, a huge one."""

import os
from collections.abc import Mapping
from pathlib import Path

from nexus_tui.core.base.text import byte_size, count, some_of
from nexus_tui.core.work.checkouts import leaks, trees
from nexus_tui.core.work.checkouts.folder.worktree import Worktree
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.checkouts.snapshots import Snapshot

MOST_NEW_FILES = 500
HUGE_BYTES = 10_000_000
_LINK = "120000"


def reasons(worktree: Worktree, found: Snapshot) -> dict[str, str | None]:
    """For each kind of hold, why the result is held, or None."""
    repository = worktree.repository
    changed = trees.changes_of_result(repository, found.base, found.tree)
    new = {path: entry for path, (_, entry) in changed.items() if entry and entry.mode != trees.SUBMODULE}
    huge = _newly_huge(repository, changed) if any(file.size > HUGE_BYTES for file in found.files) else []
    added = [file.path for file in found.files if file.status == "added"]
    links = _leading_out(worktree, {path: entry for path, entry in new.items() if entry.mode == _LINK})
    folders = sorted({path.partition("/")[0] for path in added})
    flattened = _submodules_as_files(repository, found.tree, added) if ".gitmodules" in new else []
    return {
        "new submodule": f"A new submodule would land as plain files: {some_of(flattened)}"
        if flattened
        else None,
        "secret": leaks.reason(worktree, found.base, found.tree),
        "link": f"A link leads out of the repository: {some_of(links)}" if links else None,
        "flood": f"It adds {count(len(added), 'file')}: {some_of(folders)}"
        if len(added) > MOST_NEW_FILES
        else None,
        "huge": f"It adds a huge file: {some_of(huge)}" if huge else None,
        "submodule": (
            f"A change inside a submodule cannot land, and is kept as a copy: {some_of(found.in_submodules)}"
            if found.in_submodules
            else None
        ),
    }


def _newly_huge(repository: Repository, changed: Mapping[str, trees.Change]) -> list[str]:
    sizes = repository.sizes([entry.id for change in changed.values() for entry in change if entry])
    huge = {id for id, size in sizes.items() if size > HUGE_BYTES}
    before = huge & {old.id for old, _ in changed.values() if old}
    return [
        f"{path} ({byte_size(sizes[new.id])})"
        for path, (old, new) in changed.items()
        if new and new.id in huge - before and not (old and old.id in before)
    ]


def _submodules_as_files(repository: Repository, tree: str, added: list[str]) -> list[str]:
    words = ("config", "-z", "--blob", f"{tree}:.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    declared = (each.partition("\n")[2] for each in repository.git.look(*words, ok=(0, 1, 128)).fields)
    return [folder for folder in declared if any(path.startswith(f"{folder}/") for path in added)]


def _leading_out(worktree: Worktree, links: Mapping[str, trees.TreeEntry]) -> list[str]:
    texts = worktree.repository.contents([entry.id for entry in links.values()])

    def leads_out(path: str, text: str) -> bool:
        first = os.path.normpath(os.path.join(os.path.dirname(path), text)).split("/")[0]
        by_other_links = not Path(os.path.realpath(worktree.path / path)).is_relative_to(worktree.path)
        return first in ("", "..", ".git") or by_other_links

    return [path for path, entry in links.items() if leads_out(path, os.fsdecode(texts[entry.id]))]

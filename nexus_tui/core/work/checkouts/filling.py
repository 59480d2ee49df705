"""Makes, refills and removes a pooled worktree. The caller has taken a snapshot of what is in it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.disk.files import entries
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.work.checkouts import reading, trees
from nexus_tui.core.work.checkouts.meanwhile import meanwhile
from nexus_tui.core.work.checkouts.repository import NO_HOOKS
from nexus_tui.core.work.checkouts.worktree import Worktree

REMOVED_SUFFIX = ".removed"
# Everything else in a worktree's git folder is left over from its last user: locks, a reflog, half a rebase.
_LASTING = {"HEAD", "commondir", "gitdir", "index", "config.worktree", "info", "reftable"}


def fill(worktree: Worktree, commit: str, tree: str, *, staged: bool = False) -> Worktree:
    """Puts it at `commit` with the files of `tree`. Ignored files stay. `staged`: the snapshot was with `staging`."""
    repository, path, is_sound = worktree.repository, worktree.path, worktree.is_sound
    held = reading.staged_tree(worktree) if staged and is_sound else ""
    if not is_sound:
        remove(worktree)
        make_folder(path.parent, 0o700)
        adding = ("worktree", "add", "--quiet", "--detach", "--no-checkout", str(path), commit)
        git.run(repository.top, *adding, config=NO_HOOKS)
        worktree = Worktree(repository, path)
    for entry in entries(worktree.git_folder) if worktree.git_folder else ():
        if entry.name not in _LASTING and not entry.name.startswith(("sharedindex.", reading.LAST_READ)):
            shutil.rmtree(entry.path) if entry.is_dir() else os.unlink(entry.path)
    with meanwhile(worktree.git, "update-ref", "--no-deref", "HEAD", commit):
        _check_out(worktree, tree, held)
    # A worktree that stays with its result is likely to be read next as it is now, for a check.
    if not staged:
        reading.note_filled(worktree, tree)
    return worktree


def remove(worktree: Worktree) -> None:
    """The folder is renamed first, so half of it is never taken for the whole."""
    aside, git_folder = worktree.path.with_name(worktree.path.name + REMOVED_SUFFIX), worktree.git_folder
    delete_folder(aside)
    with suppress(FileNotFoundError):
        worktree.path.rename(aside)
    if git_folder:
        shutil.rmtree(git_folder)
    delete_folder(aside)


def delete_folder(path: Path) -> None:
    """Also deletes the read-only folders that some package managers make."""
    for folder, inner, _ in os.walk(path):
        for name in inner:
            if not os.path.islink(each := os.path.join(folder, name)):
                with suppress(OSError):
                    os.chmod(each, 0o700)
    with suppress(FileNotFoundError):
        shutil.rmtree(path)


def _check_out(worktree: Worktree, tree: str, staged: str) -> None:
    """`staged` is the tree of its index, if that is known to hold every file."""
    words = ("-u", "--no-recurse-submodules", tree)
    failed = worktree.git("read-tree", "-m" if staged else "--reset", *words, ok=(0, 128)).status
    if failed and worktree.git_folder:
        # The index may be damaged. Without it, git writes every file afresh.
        (worktree.git_folder / "index").unlink(missing_ok=True)
        worktree.git("read-tree", "--reset", *words)
        staged = ""
    # With every file staged, only a change in what is ignored can leave untracked files behind.
    if not staged or any(
        path.endswith(".gitignore") for path in trees.changes(worktree.repository, staged, tree)
    ):
        worktree.git("clean", "-ffdq")

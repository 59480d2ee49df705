"""Reads a checkout's files into a tree. A task's files are read many times, so the last reading is kept."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.disk.files import entries, stamp
from nexus_tui.core.base.home import digest
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.repository import Repository, copy_index, scratch_index
from nexus_tui.core.work.checkouts.worktree import SETTINGS, Worktree

_STAGED = "nexus-tui-staged-tree"
LAST_READ = "nexus-tui-read-"
"""Begins the name of a copy of the index that the last reading made."""
_LARGE_BYTES = 8 << 20
"""Larger untracked files in the user's folder are data, which is not copied into their repository."""


def folder_tree(repository: Repository) -> str:
    """The tree of the user's own folder as it is now, untracked files included. Their index is not touched."""
    top = repository.top
    untracked = git.run(top, "ls-files", "-z", "--others", "--exclude-standard").fields
    large = (path for path in untracked if (found := stamp(top / path)) and found.size > _LARGE_BYTES)
    paths = [".", *(f":(exclude,literal){path}" for path in large)]
    words = ("add", "-A", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
    with scratch_index((git.git_folder(repository.top) or repository.common) / "index") as env:
        # Status 1 stands for files that cannot be read. In place, nothing depends on having a copy of them.
        git.run(top, *words, input=os.fsencode("\0".join(paths)), ok=(0, 1), env=env, config=SETTINGS)
        return git.run(repository.top, "write-tree", env=env, config=SETTINGS).text


def read(worktree: Worktree, like: str, *, staging: bool = False) -> str:
    """The tree of its files, untracked ones included. `like` is a commit that it once held.

    With `staging`, its index gets the files too. Filling it can then trust the index, and need not look at each.
    """
    if unchanged := _unchanged(worktree):
        if staging:
            _stage(worktree, *unchanged)
        return unchanged[0]
    with _indexed(worktree, like, staging) as (tree, _):
        return tree


def write(worktree: Worktree, like: str, entries: Mapping[str, trees.Entry | None]) -> None:
    """Replaces some files, and deletes those that are None. The caller has taken a snapshot."""
    with _indexed(worktree, like) as (tree, env):
        worktree.git("read-tree", "-m", "-u", tree, trees.edited(worktree.repository, tree, entries), env=env)


def staged_tree(worktree: Worktree) -> str:
    """What the last reading with `staging` put in its index. Empty if that is not known."""
    return worktree.own_file(_STAGED)


def note_filled(worktree: Worktree, tree: str) -> None:
    """Its index has just been given this tree, and can serve as a reading for as long as the files match it."""
    if worktree.git_folder:
        _keep_reading(worktree, _last_read(worktree) + tree, worktree.git_folder / "index")


@contextmanager
def _indexed(worktree: Worktree, like: str, staging: bool = False) -> Iterator[tuple[str, Mapping[str, str]]]:
    """Its tree, and a temporary index that matches its files."""
    last_read = _last_read(worktree)
    with scratch_index(worktree.git_folder and worktree.git_folder / "index") as env:
        index, tree = Path(env["GIT_INDEX_FILE"]), None
        with suppress(git.GitFailed):
            tree = _add(worktree, like, last_read, env) if index.exists() else None
        if staging:
            _stage(worktree, tree, index)
        yield tree or _add_slowly(worktree, like, env), env


def _stage(worktree: Worktree, tree: str | None, index: Path) -> None:
    if folder := worktree.git_folder:
        (folder / _STAGED).unlink(missing_ok=True)
        # Another reader may just have replaced a kept index.
        with suppress(FileNotFoundError):
            if tree:
                copy_index(index, folder / "index.staged")
                os.replace(folder / "index.staged", folder / "index")
                (folder / _STAGED).write_text(tree)


def _last_read(worktree: Worktree) -> str:
    """What an agent has staged matters too, so a reading holds only for the index that it started from."""
    return f"{LAST_READ}{digest(str(worktree.git_folder and stamp(worktree.git_folder / 'index')))}-"


def _unchanged(worktree: Worktree) -> tuple[str, Path] | None:
    """The tree and the index of the last reading, if it still holds. Finding that out writes nothing."""
    last_read = _last_read(worktree)
    for kept in _readings(worktree, last_read):
        words = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
        with suppress(git.GitFailed):
            listed = worktree.git(*words, env={"GIT_INDEX_FILE": str(kept)}).fields
            # To git, an index that another reader has just replaced is an empty one.
            if all(each[1] == " " for each in listed) and kept.exists():
                return kept.name.removeprefix(last_read), kept
    return None


def _readings(worktree: Worktree, prefix: str) -> list[Path]:
    found = entries(worktree.git_folder) if worktree.git_folder else ()
    return [Path(entry.path) for entry in found if entry.name.startswith(prefix)]


def _keep_reading(worktree: Worktree, name: str, index: Path) -> None:
    with suppress(OSError):
        if folder := worktree.git_folder:
            for older in _readings(worktree, LAST_READ):
                older.unlink()
            copy_index(index, copy := folder / (LAST_READ + os.urandom(4).hex()))
            os.replace(copy, folder / name)


def _add(worktree: Worktree, like: str, last_read: str, env: Mapping[str, str]) -> str | None:
    """None if the files include another repository, which git would record as a bare pointer."""
    done = worktree.git("add", "-A", "--sparse", "--verbose", env=env).text.splitlines()
    tree = worktree.git("write-tree", env=env).text
    added = trees.changes_of_result(worktree.repository, like, tree).values()
    if any(new and new.mode == trees.SUBMODULE for _, new in added):
        return None
    # A tracked file that is ignored could come back unseen by an index that has dropped it.
    if all(each.startswith("add ") for each in done):
        _keep_reading(worktree, last_read + tree, Path(env["GIT_INDEX_FILE"]))
    return tree


def _add_slowly(worktree: Worktree, like: str, env: Mapping[str, str]) -> str:
    """Starts from a new index, and takes the files of inner repositories as ordinary files."""
    Path(env["GIT_INDEX_FILE"]).unlink(missing_ok=True)
    worktree.git("read-tree", "--reset", like, env=env)
    worktree.git("add", "-u", "--sparse", env=env)
    empty = trees.Entry("100644", worktree.git("hash-object", "-w", "--stdin", env=env).text)
    seen: set[str] = set()
    while inner := {
        name
        for name in worktree.git("ls-files", "-z", "--others", "--exclude-standard", env=env).fields
        if name.endswith("/") and name not in seen
    }:
        # Git looks inside a folder once the index has a file there. `add` then drops that file again.
        marks = trees.index_info({f"{name}.nexus-tui-mark": empty for name in inner}, like)
        worktree.git("update-index", "-z", "--index-info", input=marks, env=env)
        seen |= inner
    worktree.git("add", "-A", "--sparse", env=env)
    return worktree.git("write-tree", env=env).text

"""What in the user's checkout keeps a branch from moving. Finding that out takes no lock and changes nothing."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from nexus_tui.core.base import git
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.text import some_of
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.repository import (
    LONG_SECONDS,
    NO_HOOKS,
    Repository,
    scratch_index,
    suspended_branches,
)

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}


class MustWait(Error):
    """Something of the user's is in the way, and will pass. Nothing was changed."""

    def __init__(self, reason: str, files: Iterable[str] = ()) -> None:
        super().__init__(reason)
        self.files = tuple(files)


def checkout_of(repository: Repository, branch: str) -> Path | None:
    """The folder that has the branch checked out, if any. Raises MustWait while git is busy with the branch there."""
    found: list[Path] = []
    lost: list[Path] = []
    listing = os.fsdecode(repository.git.look("worktree", "list", "--porcelain", "-z").data)
    for record in filter(None, listing.split("\0\0")):
        facts = dict(line.partition(" ")[::2] for line in record.split("\0"))
        folder = Path(facts["worktree"])
        if folder == repository.common and repository.own == repository.common:
            # For a submodule or a separate git folder, git lists that folder in place of the checkout.
            folder = repository.top
        # During a rebase or a bisect, the listing says only "detached".
        named = facts.get("branch") == f"refs/heads/{branch}" or branch in suspended_branches(folder)
        if named and "prunable" in facts:
            lost.append(folder)
        elif named:
            found.append(folder)
    if lost and not found:
        # Git takes a worktree that was moved by hand for deleted. Its next commit would revert the landing.
        if repository.current_branch() != branch:
            raise MustWait(
                f"{branch} is checked out in {lost[0]}, which is gone. "
                "Run `git worktree repair` in its new place, or `git worktree prune` if you deleted it"
            )
        found = [repository.top]
    if len(found) > 1:
        raise MustWait(f"{branch} is checked out in several folders: {some_of(map(str, found))}")
    for folder in found:
        if git.top_level(folder) != folder:
            raise MustWait(f"{branch} is checked out in {folder}, which cannot be reached")
        for name, operation in _OPERATIONS.items():
            if os.path.exists(index_of(folder).with_name(name)):
                raise MustWait(f"A {operation} is under way on {branch}")
    return found[0] if found else None


def index_of(checkout: Path) -> Path:
    return (git.git_folder(checkout) or checkout / ".git") / "index"


def git_in(checkout: Path, index: Path) -> Git:
    """For the user's checkout, without their hooks. `index` is a copy of theirs."""
    return Git(checkout, config=NO_HOOKS, seconds=LONG_SECONDS).on_index(index)


def check_way(repository: Repository, branch: str, old: str, new: str) -> None:
    """Raises MustWait if the branch could not move from the commit `old` to the tree `new` now."""
    if checkout := checkout_of(repository, branch):
        with scratch_index(index_of(checkout)) as index:
            check_files(repository, git_in(checkout, index), old, new)
        if os.path.lexists(lock := index_of(checkout).with_name("index.lock")):
            raise held(lock)


def in_the_way(files: list[str]) -> MustWait:
    return MustWait(f"Your uncommitted changes are in the way: {some_of(files)}", files)


def held(lock: Path) -> MustWait:
    return MustWait(f"Another git command holds {lock}. If none is running, remove that file")


def check_files(repository: Repository, users: Git, old: str, new: str) -> None:
    """It refreshes the copy of the index that `users` works on."""
    touched = trees.changes_of_result(repository, old, new)
    edited = _edited(users, old)
    if files := sorted({*(edited & touched.keys()), *_untracked_in_the_way(users.folder, touched)}):
        raise in_the_way(files)
    try:
        # Git knows of more cases, such as an edit to a file that is marked as unchanged.
        users.run("read-tree", "--dry-run", "-m", "-u", "--no-recurse-submodules", old, new)
    except git.GitFailed as error:
        named = [path for path in touched if f"'{path}'" in str(error)]
        raise MustWait(f"Your checkout is in the way: {error}", named) from error


def edited_by_user(repository: Repository, branch: str, commit: str) -> set[str]:
    """The tracked files that differ from `commit` where the branch is checked out."""
    if (checkout := checkout_of(repository, branch)) is None:
        return set()
    with scratch_index(index_of(checkout)) as index:
        return _edited(git_in(checkout, index), commit)


def _edited(users: Git, commit: str) -> set[str]:
    names = ("-z", "--name-only", "--no-renames", "--ignore-submodules=dirty")
    staged = users.run("diff-index", "--cached", *names, commit, "--").fields
    # Status 1 means that some file differs from the index.
    differs = users.run("update-index", "--unmerged", "--refresh", ok=(0, 1)).status
    return {*staged, *(users.run("diff-files", *names).fields if differs else ())}


def _untracked_in_the_way(checkout: Path, touched: Mapping[str, trees.Change]) -> Iterator[str]:
    """Git would overwrite an ignored file without a word, so every new path is looked at here."""
    deleted = {path for path, change in touched.items() if not change.new}
    folded = {path.casefold(): path for path in deleted}

    def goes_anyway(path: str) -> bool:
        # Where file names ignore case, a file that is renamed to another case is found under both names.
        twin = folded.get(path.casefold())
        return path in deleted or bool(twin and _is_same(checkout / path, checkout / twin))

    for path in (path for path, change in touched.items() if not change.old):
        for each in (*map(str, reversed(PurePosixPath(path).parents[:-1])), path):
            if not os.path.lexists(checkout / each) or goes_anyway(each):
                break
            if os.path.islink(checkout / each) or not os.path.isdir(checkout / each):
                yield each
                break
        else:
            yield from (each for each in _files_below(checkout, path) if each not in deleted)


def _files_below(checkout: Path, path: str) -> Iterator[str]:
    for entry in os.scandir(checkout / path):
        if entry.is_dir(follow_symlinks=False):
            yield from _files_below(checkout, f"{path}/{entry.name}")
        else:
            yield f"{path}/{entry.name}"


def _is_same(one: Path, other: Path) -> bool:
    return os.path.lexists(other) and os.path.samestat(os.lstat(one), os.lstat(other))

"""Moves a branch together with the checkout that is on it, so that a kill at any step can be repaired.

The steps: write a journal, lock the branch, lock the index, look for obstacles, write the files, put the new index
in place, and move the branch. Whoever next finds a journal removes our locks and, unless the branch had already
moved, puts the files back.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import git
from nexus_tui.core.base.disk import writes
from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.git import Git, commands
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.repository import Repository, copy_index
from nexus_tui.core.work.landing import obstacles, writing
from nexus_tui.core.work.landing.obstacles import MustWait, git_in, index_of

_OUR_LOCK = b"nexus-tui is landing a task. Run `nexus-tui worker --once` if it was interrupted.\n"
_ORPHAN_SECONDS = 1.0


class BranchMoved(Conflict):
    """The branch is no longer where the caller saw it. Nothing was changed."""


class _Move(NamedTuple):
    branch: str
    old: str
    new: str
    checkout: str | None
    writing: bool = False
    """The way was clear, and the files may have been touched."""


def move(repository: Repository, branch: str, old: str, new: str, reflog: str, tree: str = "") -> None:
    """The caller holds the repository's lock. If this raises, the branch and the user's files are as they were.

    `tree` is that of `new`. A caller who has compared it with `old` names it, so that it is not compared again.
    """
    recover(repository)
    # Git is asked where the branch is once it is locked, so the usual case need not be asked about twice.
    if git.branch_name(repository.top) == branch:
        with suppress(BranchMoved):
            return _take(repository, _Move(branch, old, new, str(repository.top)), reflog, tree or new)
    checkout = obstacles.checkout_of(repository, branch)
    return _take(
        repository, _Move(branch, old, new, str(checkout) if checkout else None), reflog, tree or new
    )


def _take(repository: Repository, step: _Move, reflog: str, tree: str) -> None:
    branch, old, new = step.branch, step.old, step.new
    checkout = Path(step.checkout) if step.checkout else None
    _write_journal(repository, step)
    try:
        with _prepared(repository, step, reflog) as commit, ExitStack() as locks:
            if obstacles.checkout_of(repository, branch) != checkout:
                raise BranchMoved(f"{branch} was checked out or left at the same moment")
            if checkout:
                locks.enter_context(_index_locked(checkout))
                with _next_index(checkout) as users:
                    touched = trees.changes_of_result(repository, old, tree)
                    seen = writing.as_they_are(checkout, touched)
                    obstacles.check_files(repository, users, old, tree)
                    _write_journal(repository, step._replace(writing=True))
                    writing.write(users, old, new, touched, seen)
            commit()
    except Error:
        recover(repository)
        # A hook that hangs after the branch has moved takes nothing back.
        if repository.tip(branch) != new:
            raise
    _end(repository, checkout)


def recover(repository: Repository) -> None:
    """Finishes or undoes a move that was cut short. The caller holds the repository's lock."""
    try:
        step = _Move(**json.loads(_journal(repository).read_bytes()))
    except FileNotFoundError:
        return
    except (ValueError, TypeError) as error:
        raise Error(f"{_journal(repository)} is damaged. Look at `git status`, then remove it") from error
    checkout = Path(step.checkout) if step.checkout and os.path.isdir(step.checkout) else None
    _remove_our_locks(repository, step, checkout)
    if checkout and step.writing and not has_moved(repository, step.branch, step.old, step.new):
        with _index_locked(checkout), _next_index(checkout) as users:
            _put_back(repository, step, users)
    _end(repository, checkout)


def _end(repository: Repository, checkout: Path | None) -> None:
    if checkout:
        writing.tidy(checkout)
    writes.remove(_journal(repository))


def has_moved(repository: Repository, branch: str, old: str, new: str) -> bool:
    """Whether a move took place, even if the user has committed since. A move backwards takes `old` off the branch."""
    if repository.is_ancestor(new, old):
        return not repository.is_on_branch(old, branch)
    return repository.is_on_branch(new, branch)


def is_interrupted(repository: Repository) -> bool:
    return os.path.exists(_journal(repository))


def _journal(repository: Repository) -> Path:
    return repository.common / "nexus-tui-landing.json"


def _write_journal(repository: Repository, step: _Move) -> None:
    writes.write_atomic(_journal(repository), json.dumps(step._asdict()).encode())


@contextmanager
def _prepared(repository: Repository, step: _Move, reflog: str) -> Iterator[Callable[[], object]]:
    """Has git lock the branch, and the HEAD that is on it. Gives the function that then moves the branch."""
    words = ("update-ref", "-m", reflog, "--stdin")
    with Git(Path(step.checkout or repository.top)).started(*words) as process:
        request = os.fsencode(f"start\nupdate refs/heads/{step.branch} {step.new} {step.old}\nprepare\n")
        if commands.exchange(process, request, lambda answer: b"prepare: ok" in answer) is None:
            raise _refusal(repository, step, lambda: commands.finish(process))
        yield lambda: commands.finish(process, b"commit\n")


def _refusal(repository: Repository, step: _Move, finish: Callable[[], object]) -> Error:
    said = "git ended without an answer"
    try:
        finish()
    except git.GitFailed as error:
        said = str(error)
    if repository.tip(step.branch) != step.old:
        return BranchMoved(f"{step.branch} has moved")
    if ".lock" in said or "Another git process" in said:
        return MustWait(f"Another git command holds the lock of {step.branch}. If none is running, remove it")
    return git.GitFailed(f"git refused to move {step.branch}: {said}")


@contextmanager
def _index_locked(checkout: Path) -> Iterator[None]:
    """Takes git's own lock on the index. What we write in it tells it from a lock of the user's after a kill."""
    lock = index_of(checkout).with_name("index.lock")
    try:
        descriptor = os.open(lock, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    except FileExistsError:
        raise obstacles.held(lock) from None
    try:
        os.write(descriptor, _OUR_LOCK)
        yield
    finally:
        os.close(descriptor)
        lock.unlink(missing_ok=True)


@contextmanager
def _next_index(checkout: Path) -> Iterator[Git]:
    """Git on a copy of the locked index, which replaces the index if the block succeeds."""
    index = index_of(checkout)
    copy = index.with_name(f"index.nexus-tui-{os.urandom(4).hex()}")
    try:
        with suppress(FileNotFoundError):
            copy_index(index, copy)
        yield git_in(checkout, copy)
        os.replace(copy, index)
    finally:
        copy.unlink(missing_ok=True)


def _remove_our_locks(repository: Repository, step: _Move, checkout: Path | None) -> None:
    branch_lock = repository.common / f"refs/heads/{step.branch}.lock"
    ours = [branch_lock] if _holds(branch_lock, f"{step.new}\n".encode()) else []
    if checkout:
        index = index_of(checkout)
        ours += [lock for lock in [index.with_name("index.lock")] if _holds(lock, _OUR_LOCK)]
        ours += [lock for lock in [index.with_name("HEAD.lock")] if ours and _holds(lock, b"")]
        ours += index.parent.glob("index.nexus-tui-*")
    # A git that outlived the killed process needs a moment to notice, and then removes its own locks.
    deadline = time.monotonic() + _ORPHAN_SECONDS
    while branch_lock in ours and branch_lock.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    for path in reversed(ours):
        writes.remove(path)


def _holds(path: Path, data: bytes) -> bool:
    try:
        return path.read_bytes() == data
    except OSError:
        return False


def _put_back(repository: Repository, step: _Move, users: Git) -> None:
    """Restores what the move wrote. A file that the user has changed or committed since stays as it is."""
    committed = trees.changes(repository, step.old, git.head(users.folder) or step.old)
    touched = trees.changes(repository, step.old, step.new)
    touched = {path: change for path, change in touched.items() if path not in committed}
    others = set(users.run("diff-index", "--cached", "-z", "--name-only", step.new, "--").fields)
    staged = {path: change.old for path, change in touched.items() if path not in others}
    users.run("update-index", "-z", "--index-info", input=trees.index_info(staged, step.old))
    writing.put_back(repository, users, touched)

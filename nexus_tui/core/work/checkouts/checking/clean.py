"""The checkouts in which no task's agent works. They are reused, and each serves one user at a time."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from nexus_tui.core.base import git, log
from nexus_tui.core.base.disk.folder_lock import try_lock
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.text import digest
from nexus_tui.core.work.checkouts.folder import filling
from nexus_tui.core.work.checkouts.folder.copying import delete
from nexus_tui.core.work.checkouts.folder.worktree import Worktree, pool_folder, slot_name
from nexus_tui.core.work.checkouts.repository import CHECKING_REFS, Repository, explained

FOLDER, PASSES = "checks", "passes"
_POLL_SECONDS = 0.1
REHEARSAL = "rehearsal"
_FIRST_SLOT = 101
"""Their numbers differ from those of the agents' folders, so that each can have a port of its own."""


def folder(home: Home, repository: Repository) -> Path:
    return pool_folder(home, repository) / FOLDER


@contextmanager
def checkout(home: Home, repository: Repository, commit: str) -> Iterator[Worktree]:
    """One that holds the commit, and nothing else but what earlier checks have built. It is made if all are busy."""
    for number in count(_FIRST_SLOT):
        path = folder(home, repository) / slot_name(repository, number)
        with _reserved(path) as is_ours:
            if is_ours:
                # The checkout only borrows the commit, which the user's `git gc` must leave alone meanwhile.
                delete(repository.common / f"{_ref_of(path)}.lock")
                repository.update_ref(_ref_of(path), commit)
                filling.fill(worktree := Worktree(repository, path), commit, commit, whole=True)
                with explained(path):
                    git.mark_pooled(path, repository.top, path)
                yield worktree
                return


@contextmanager
def among_at_most(
    most: int | None, home: Home, repository: Repository, stop: Callable[[], bool]
) -> Iterator[bool]:
    """Waits until fewer than `most` checks are running. False if it was stopped first."""
    if most is None:
        yield True
        return
    while not stop():
        for number in range(most):
            with _reserved(folder(home, repository) / f"running-{number}") as is_ours:
                if is_ours:
                    yield True
                    return
        time.sleep(_POLL_SECONDS)
    yield False


@contextmanager
def throwaway(repository: Repository, commit: str) -> Iterator[Path]:
    """A new checkout of the commit, with no included file and no `setup`. It is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="nexus-tui-") as parent:
        worktree = Worktree(repository, Path(os.path.realpath(parent), slot_name(repository, 0)))
        filling.fill(worktree, commit, commit)
        yield worktree.path


@contextmanager
def _reserved(path: Path) -> Iterator[bool]:
    """Whether we have got the checkout to ourselves. The kernel frees it when its holder dies."""
    with explained(path):
        make_folder(path.parent, 0o700)
        descriptor = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield try_lock(descriptor)
    finally:
        os.close(descriptor)


def remove(path: Path) -> bool:
    """False if it is in use. The passes that are known go with it."""
    with _reserved(path) as is_ours, explained(path):
        if is_ours:
            if pooled := git.pooled(path):
                with log.surviving(Error):
                    Repository.around(pooled.workspace).update_ref("-d", _ref_of(path))
            filling.remove(path)
            delete(path.with_name(PASSES))
        return is_ours


def forget_commits(repository: Repository) -> None:
    """Removes the refs to what has been checked, from which a push could publish it."""
    asked = repository.git.look("for-each-ref", "--format=delete %(refname)", CHECKING_REFS).data
    repository.update_ref("--stdin", input=asked)


def _ref_of(path: Path) -> str:
    return f"{CHECKING_REFS}/{digest(str(path))}"

"""Opens a task's result at its first run, or says why this repository cannot give it a worktree."""

import os
import re
from functools import cache

from nexus_tui.core.base import git
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.git import commands
from nexus_tui.core.base.text import some_of
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.checkouts.reading import folder_tree
from nexus_tui.core.work.checkouts.repository import PRIVATE_REFS, Repository
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results

_LEAST_GIT = (2, 38)
_IN_PLACE = 'Set isolation = "none" under [runs] to have agents work in your folder'


def isolated(pool: Pool, run: Run) -> Result:
    branch, base = target(pool.repository, run.executor.branch)
    return _open(pool, run, base, branch)


def in_place(pool: Pool, run: Run) -> Result:
    """The base is the user's folder as it is, so that their uncommitted edits are not shown as the agent's."""
    tree = folder_tree(pool.repository)
    return _open(pool, run, pool.repository.private_commit(tree, (), f"Before {run.id}"), None)


def target(repository: Repository, named: str | None = None) -> tuple[str, str]:
    """The branch on which a task would start and land now, and its tip. Raises if no worktree would work."""
    _refuse_old_git(repository, os.environ.get("PATH"))
    branch = named or repository.current_branch()
    if branch is None:
        raise Error("No branch is checked out, so the work would have nowhere to land. Switch to a branch")
    tip = repository.tip(branch)
    if tip is None:
        raise Error(
            f"There is no branch {branch}" if named else f"{branch} has no commits yet. Make a first one"
        )
    present = git.look(
        repository.top, "ls-tree", "-z", "--name-only", tip, ".gitmodules", ".gitattributes"
    ).fields
    if ".gitmodules" in present and (submodules := _submodules(repository, tip)):
        raise Error(f"Worktrees do not support submodules ({some_of(submodules)}). {_IN_PLACE}")
    uses_lfs = ".gitattributes" in present and _uses_lfs(repository, tip)
    if uses_lfs and not git.ask(repository.top, "config", "filter.lfs.clean"):
        raise Error("This repository uses Git LFS, which is not set up here. Run `git lfs install`")
    return branch, tip


@cache
def _refuse_old_git(repository: Repository, search_path: str | None) -> None:
    """A git that has passed is not asked again, unless the search path changes."""
    if (version := commands.version(repository.top)) < _LEAST_GIT:
        needed, found = (".".join(map(str, each)) for each in (_LEAST_GIT, version))
        raise Error(f"Worktrees need git {needed} or newer, and this is {found}")


def _submodules(repository: Repository, commit: str) -> list[str]:
    listing = git.look(repository.top, "ls-tree", "-rdz", commit).fields
    return [line.partition("\t")[2] for line in listing if line.startswith("160000")]


def _uses_lfs(repository: Repository, commit: str) -> bool:
    words = ("cat-file", "blob", f"{commit}:.gitattributes")
    return (
        re.search(r"(?m)^[^#\n]*filter=lfs", git.look(repository.top, *words, ok=(0, 128)).text) is not None
    )


def _open(pool: Pool, run: Run, base: str, branch: str | None) -> Result:
    # Ids start again in a new database, while the refs of the old one are still there.
    ref, tree = f"{PRIVATE_REFS}/{run.task_id}-{os.urandom(3).hex()}", pool.repository.tree_of(base)
    pool.repository.set_private_ref(ref, base)

    def add(tx: Transaction) -> Result:
        if earlier := results.unfinished(tx, run.task_id):
            results.finish(tx, earlier, landed=True)
        return tx.add(
            Result,
            task_id=run.task_id,
            state="discarded" if tx.get(Task, run.task_id).phase == "closed" else "open",
            isolated=branch is not None,
            repository=str(pool.repository.top),
            branch=branch,
            git_ref=ref,
            base=base,
            tree=tree,
        )

    return pool.write(add)

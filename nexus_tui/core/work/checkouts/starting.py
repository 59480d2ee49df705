"""Opens a task's result at its first run, or says why this repository cannot give it a worktree."""

import os
import re
from functools import cache

from nexus_tui.core.base import git
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.git import commands
from nexus_tui.core.work.checkouts import dependencies
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.checkouts.repository import PRIVATE_REFS, Repository, explained
from nexus_tui.core.work.checkouts.snapshots import folder_tree
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.pulls import MERGE_PREFIX, pull_for
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results

_LEAST_GIT = (2, 38)


def isolated(pool: Pool, run: Run) -> Result:
    branch, base = target(pool.repository, run.executor.branch)
    pool.read(lambda tx: dependencies.refuse_for(tx, pool.repository, run.task_id, branch))
    if pool.repository.remotes() and not branch.startswith(MERGE_PREFIX):
        # From now on the user is told of landed work there that is not pushed.
        pool.write(lambda tx: tx.put(pull_for(tx, branch).but(changed_at=tx.now)))
    pool.repository.set_private_ref(ref := _new_ref(run), base)
    return _open(pool, run, ref, base, pool.repository.tree_of(base), branch)


def in_place(pool: Pool, run: Run) -> Result:
    """The base is the user's folder as it is, so that their uncommitted edits are not shown as the agent's.

    It holds their untracked files, so its objects are set aside. The ref only keeps what they borrow.
    """
    repository, ref, head = pool.repository, _new_ref(run), git.head(pool.repository.top)
    empty = repository.git.run("mktree").text
    repository.set_private_ref(
        ref, repository.private_commit(empty, [head] if head else [], f"Before {run.id}")
    )
    with explained(repository.common):
        make_folder(repository.store_of(ref) / "pack")
    aside = repository.set_aside(ref)
    base = aside.private_commit(tree := folder_tree(aside), (), f"Before {run.id}")
    aside.copy_objects([base], f"{head or empty}^{{tree}}")
    return _open(pool, run, ref, base, tree, None)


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
    if _uses_lfs(repository, tip) and not repository.git.ask("config", "filter.lfs.clean"):
        raise Error("This repository uses Git LFS, which is not set up here. Run `git lfs install`")
    return branch, tip


@cache
def _refuse_old_git(repository: Repository, search_path: str | None) -> None:
    """A git that has passed is not asked again, unless the search path changes."""
    if (version := commands.version(repository.top)) < _LEAST_GIT:
        needed, found = (".".join(map(str, each)) for each in (_LEAST_GIT, version))
        raise Error(f"Worktrees need git {needed} or newer, and this is {found}")


def _uses_lfs(repository: Repository, commit: str) -> bool:
    return re.search(r"(?m)^[^#\n]*filter=lfs", repository.file_at(commit, ".gitattributes").text) is not None


def _new_ref(run: Run) -> str:
    # Ids start again in a new database, while the refs of the old one are still there.
    return f"{PRIVATE_REFS}/{run.task_id}-{os.urandom(3).hex()}"


def _open(pool: Pool, run: Run, ref: str, base: str, tree: str, branch: str | None) -> Result:
    def add(tx: Transaction) -> Result:
        if earlier := results.unfinished(tx, run.task_id):
            results.finish(tx, earlier, landed=True)
        follows = tx.get(Task, run.task_id).follows
        followed = tx.last(Result, task_id=follows) if follows else None
        return tx.add(
            Result,
            session_folder=followed.session_folder if followed else None,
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

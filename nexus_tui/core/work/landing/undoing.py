"""Takes a landing back: by moving the branch while that is still harmless, or else by a commit that reverts it."""

from contextlib import suppress

from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.text import one_line, some_of
from nexus_tui.core.work.checkouts import ticks, trees
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.landing import branches, obstacles
from nexus_tui.core.work.store.errors import OnlyRevert
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results


def take_back(pool: Pool, result: Result) -> None:
    """The caller holds the repository's lock, here and below."""
    repository, branch, commit = pool.repository, result.branch or "", result.commit
    if commit is None or not repository.is_on_branch(commit, branch):
        if commit:
            raise Conflict(f"Commit {commit[:7]} is no longer on {branch}, so it cannot be taken back")
        _reopen(pool, result, "Acceptance was taken back")
    elif repository.tip(branch) != commit:
        raise OnlyRevert(result.task_id, f"{branch} has moved on since commit {commit[:7]}")
    elif repository.is_pushed(commit):
        raise OnlyRevert(result.task_id, f"Commit {commit[:7]} has been pushed")
    else:
        _move(pool, result, commit, result.base)


def revert(pool: Pool, result: Result) -> None:
    repository, branch, commit = pool.repository, result.branch or "", result.commit
    tip = repository.tip(branch)
    if commit is None or tip is None or not repository.is_ancestor(commit, tip):
        raise Conflict(f"{branch} holds no commit of task {result.task_id} to revert")
    merged = trees.merge(repository, commit, tip, result.base)
    if merged.conflicts:
        raise Conflict(
            f"Later commits have changed {some_of(merged.conflicts)}. Run `git revert {commit[:12]}`"
        )
    if merged.tree == repository.tree_of(tip):
        _reopen(pool, result, f"Commit {commit[:7]} had been reverted already")
        return
    obstacles.check_way(repository, branch, tip, merged.tree)
    title = one_line(pool.read(lambda tx: tx.get(Task, result.task_id).title))
    message = f'Revert "{title}"\n\nThis reverts commit {commit}.\n'
    _move(pool, result, tip, repository.users_commit(merged.tree, tip, message))


def settle(pool: Pool, result: Result) -> None:
    """Records whether the branch was moved. After a kill, this is all that is left to do."""
    commit, back = result.commit or "", result.revert or ""
    if not branches.has_moved(pool.repository, result.branch or "", commit, back):
        pool.update(result, state="landed", revert=None)
    elif back == result.base:
        _reopen(pool, result, f"Commit {commit[:7]} was taken off {result.branch}")
    else:
        _reopen(pool, result, f"Commit {commit[:7]} was reverted by {back[:7]}")


def _move(pool: Pool, result: Result, tip: str, back: str) -> None:
    pool.repository.keep(result.git_ref, [result.tree], "Before its landing was taken back", [tip])
    result = pool.update(result, state="undoing", revert=back)
    try:
        branches.move(
            pool.repository, result.branch or "", tip, back, f"nexus-tui: take back task:{result.task_id}"
        )
    finally:
        settle(pool, result)


def _reopen(pool: Pool, result: Result, summary: str) -> None:
    with suppress(Error):
        ticks.into_folder(pool.repository.top, pool.lists, result.loose_ticks, done=False)

    def reopen(tx: Transaction) -> None:
        results.record(tx, result, "landing.undone", summary)
        results.back_to_review(tx, tx.get(Result, result.id))

    pool.write(reopen)

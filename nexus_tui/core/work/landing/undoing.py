"""Takes a landing back: by moving the branch while that is still harmless, or else by a commit that reverts it."""

from collections.abc import Sequence
from contextlib import suppress

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.github.quoting import closing_nothing
from nexus_tui.core.base.text import count, one_line, some_of
from nexus_tui.core.work.checkouts import landed, ticks, trees
from nexus_tui.core.work.checkouts.checking.checker import Checker
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.landing import branches, obstacles, own_copies
from nexus_tui.core.work.landing.branches import BranchMoved
from nexus_tui.core.work.store.errors import CheckFailed, OnlyRevert
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.pulls import followed_pulls
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results
from nexus_tui.core.work.tasks.failing import what_failed

_DEPENDENTS = """
WITH RECURSIVE later (id) AS (
    SELECT task_id FROM dependencies WHERE needs = ?
    UNION SELECT task_id FROM dependencies JOIN later ON needs = later.id
) SELECT id FROM later
"""


def dependents(tx: Transaction, task_id: str) -> list[Task]:
    """The landed tasks that build on it, directly or not, the latest first."""
    found = (tx.get(Task, each) for (each,) in tx.rows(_DEPENDENTS, task_id))
    with_code = (
        task
        for task in found
        if (last := tx.last(Result, task_id=task.id)) and last.state == "landed" and last.commit
    )
    return sorted(with_code, key=lambda task: task.closed_at or 0, reverse=True)


def found_again(pool: Pool, result: Result, branch: str | None = None) -> Result:
    """With the branch and the commit that it has now. A pull request's branch comes before any other."""
    if result.commit is None:
        return result
    sent = pool.read(lambda tx: [pull.branch for pull in followed_pulls(tx) if pull.pushed])
    place = landed.locate(pool.repository, result, [branch] if branch else sent)
    if place is None or branch not in (None, place.branch):
        raise Conflict(
            f"Commit {result.commit[:7]} is no longer on {branch or result.branch}, so it cannot be taken back"
        )
    return result.but(branch=place.branch, commit=place.commit)


def take_back(pool: Pool, result: Result) -> None:
    """The branch returns to a commit that it has had, so nothing needs checking. The caller holds the lock."""
    repository, result = pool.repository, found_again(pool, result)
    branch, commit = result.branch or "", result.commit
    if commit is None:
        _reopen(pool, result, "Acceptance was taken back")
    elif repository.tip(branch) != commit:
        raise OnlyRevert(result.task_id, f"{branch} has moved on since commit {commit[:7]}")
    elif repository.is_pushed(commit):
        raise OnlyRevert(result.task_id, f"Commit {commit[:7]} has been pushed")
    else:
        _move(pool, [result], commit, _parent(pool, result))


def revert(pool: Pool, taken: Sequence[Result], checker: Checker | None) -> None:
    """One commit reverts them all. They are on one branch, the latest first. The lock is not held during the check."""
    repository, branch = pool.repository, taken[0].branch or ""
    while tip := repository.tip(branch):
        tree = repository.tree_of(tip)
        for result in taken:
            merged = trees.merge(repository, result.commit or "", tree, _parent(pool, result))
            if merged.conflicts:
                raise Conflict(
                    f"Later commits have changed {some_of(merged.conflicts)}. "
                    f"Run `git revert {(result.commit or '')[:12]}`"
                )
            tree = merged.tree
        if tree == repository.tree_of(tip):
            for result in taken:
                _reopen(pool, result, f"Commit {(result.commit or '')[:7]} had been reverted already")
            return
        obstacles.check_way(repository, branch, tip, tree)
        if checker and checker.is_needed:
            tree = _checked(checker, branch, tip, tree)
        back = repository.users_commit(tree, tip, _message(pool, taken))
        with repository.locked(), suppress(BranchMoved):
            if any(pool.current(result).state != "landed" for result in taken):
                raise Conflict("It has been taken back meanwhile")
            _move(pool, taken, tip, back)
            return
    raise Conflict(f"The branch {branch} no longer exists")


def settle(pool: Pool, result: Result) -> None:
    """Records whether the branch was moved. After a kill, this is all that is left to do."""
    commit, back = result.commit or "", result.revert or ""
    if not branches.has_moved(pool.repository, result.branch or "", commit, back):
        pool.write(lambda tx: results.move(tx, tx.get(Result, result.id), "landed", revert=None))
    elif pool.repository.is_ancestor(back, commit):
        _reopen(pool, result, f"Commit {commit[:7]} was taken off {result.branch}")
    else:
        _reopen(pool, result, f"Commit {commit[:7]} was reverted by {back[:7]}")


def _parent(pool: Pool, result: Result) -> str:
    return pool.repository.resolve(f"{result.commit}^") or result.base


def _checked(checker: Checker, branch: str, tip: str, tree: str) -> str:
    checked = checker.settle(tip, tree).checked
    if checked.outcome.problem:
        why = what_failed(checked.outcome.output) or checked.outcome.problem
        raise CheckFailed(f"Without it, the check fails on {branch}, so nothing was reverted: {why}")
    return checked.tree


def _message(pool: Pool, taken: Sequence[Result]) -> str:
    title = closing_nothing(one_line(pool.read(lambda tx: tx.get(Task, taken[-1].task_id).title)))
    more = f", and {count(len(taken) - 1, 'task')} built on it" if len(taken) > 1 else ""
    return f'Revert "{title}"{more}\n\n' + "".join(f"This reverts commit {each.commit}.\n" for each in taken)


def _move(pool: Pool, taken: Sequence[Result], tip: str, back: str) -> None:
    for result in taken:
        pool.repository.keep(result.git_ref, [result.tree], "Before its landing was taken back", [tip])

    def begin(tx: Transaction) -> list[Result]:
        return [
            results.move(
                tx, tx.get(Result, each.id), "undoing", revert=back, branch=each.branch, commit=each.commit
            )
            for each in taken
        ]

    undoing = pool.write(begin)
    try:
        reflog = f"nexus-tui: take back task:{taken[-1].task_id}"
        branches.move(pool.repository, taken[0].branch or "", tip, back, reflog)
    finally:
        for result in undoing:
            settle(pool, result)


def _reopen(pool: Pool, result: Result, summary: str) -> None:
    with log.surviving(Error):
        own_copies.restore(pool, result)
        ticks.into_folder(pool.repository.top, pool.lists, result.uncommitted_ticks, done=False)

    def reopen(tx: Transaction) -> None:
        results.record(tx, result, "landing.undone", summary)
        results.back_to_review(tx, tx.get(Result, result.id))

    pool.write(reopen)

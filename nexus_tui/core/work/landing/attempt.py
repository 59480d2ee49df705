"""One attempt to land an accepted result: the merge, the check and the move of its branch."""

from dataclasses import dataclass
from typing import Any

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import count
from nexus_tui.core.work.checkouts import conflicts, dependencies, ticks, trees
from nexus_tui.core.work.checkouts.checking import candidates
from nexus_tui.core.work.checkouts.checking.checker import Checker
from nexus_tui.core.work.checkouts.commands import Commands
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.landing import branches, messages, obstacles, own_copies, returns
from nexus_tui.core.work.landing.branches import BranchMoved
from nexus_tui.core.work.landing.obstacles import MustWait
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.results import Result, State, Tick
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import lifecycle, results

_EDITED = "Its worktree was changed after it was accepted. Review it again"


class Withdrawn(Exception):
    """Someone has taken the result out of the queue meanwhile, or changed it."""


def checker_of(pool: Pool, result: Result) -> Checker:
    """Its checks stop when the result leaves the queue."""
    run = pool.read(lambda tx: tx.latest(Run, 1, task_id=result.task_id)[0])
    return Checker(
        pool.repository, Commands.of(pool.ledger, run, lambda: pool.current(result).state != "checking")
    )


@dataclass
class Attempt:
    pool: Pool
    result: Result
    _found_clear: str = ""
    """The tree for which nothing of the user's was in the way a moment ago."""

    def __post_init__(self) -> None:
        # The way is nearly always clear. Looking twice pays only if it was not, or if the user awaits the answer.
        self._looks_ahead = self.result.state == "waiting" or self.result.accepted_by == "user"

    def run(self) -> None:
        """It then has landed, has gone back, or gives way to another. Raises BranchMoved if it must be repeated."""
        repository = self.pool.repository
        with repository.locked():
            self._refuse_if_withdrawn()
            if self.result.commit and repository.is_on_branch(self.result.commit, self._branch):
                return self._finish()
            self._take_last_look()
            self.pool.read(
                lambda tx: dependencies.refuse_for(tx, repository, self.result.task_id, self._branch)
            )
            if self._gives_way() or self._returns_for_markers() or (tip := self._catch_up()) is None:
                return None
            if not self.result.files:
                self._enter("landing", commit=None, uncommitted_ticks=self._ticks)
                return self._finish()
        edited = obstacles.edited_by_user(repository, self._branch, tip) if self._ticks else set()
        # A task file that the user has edited gets its ticks in their folder, so the landing need not wait for it.
        tree, loose = candidates.of(self.pool, self.result, edited)
        self._check_way(tip, tree)
        if (passed := self._check(tree)) is None:
            return None
        message = messages.final_message(self.pool, self.result, passed)
        commit = repository.users_commit(passed, tip, message)
        with repository.locked():
            if self._gives_way():
                return None
            self._enter("landing", commit=commit, uncommitted_ticks=loose)
            branches.move(repository, self._branch, tip, commit, f"nexus-tui: land {self._task.ref}", passed)
            return self._finish()

    @property
    def _branch(self) -> str:
        return self.result.branch or ""

    @property
    def _task(self) -> Task:
        return self.pool.read(lambda tx: tx.get(Task, self.result.task_id))

    @property
    def _ticks(self) -> tuple[Tick, ...]:
        return candidates.due_ticks(self.pool, self.result)

    def _check_way(self, tip: str, tree: str) -> None:
        """This spares the check and the signer while the landing must wait. The move looks again, under locks."""
        if self._looks_ahead and tree != self._found_clear:
            obstacles.check_way(self.pool.repository, self._branch, tip, tree)
            self._found_clear = tree

    def _take_last_look(self) -> None:
        accepted = self.result.base, self.result.tree
        if self.result.state == "landing":
            self._enter("queued", commit=None)
        self.result = self.pool.save(self.result, "Before landing")
        if (self.result.base, self.result.tree) != accepted:
            self.pool.update(self.result, edited=True)
            raise Error(_EDITED)

    def _gives_way(self) -> bool:
        if self.pool.read(lambda tx: returns.why_it_gives_way(tx, self.result)) is None:
            return False
        return self.pool.write(lambda tx: returns.give_way(tx, self.result.id))

    def _returns_for_markers(self) -> bool:
        if marked := conflicts.with_markers_left(self.pool.repository, self.result):
            self.pool.write(lambda tx: returns.markers(tx, self.result.id, marked))
        return bool(marked)

    def _catch_up(self) -> str | None:
        """Merges the result with the branch's tip, which it returns. None if it has gone back with a conflict."""
        repository, result = self.pool.repository, self.result
        tip = repository.tip(self._branch) if result.files else result.base
        if tip is None:
            raise MustWait(
                f"The branch {self._branch} no longer exists. Make it again, or accept onto another"
            )
        if tip != result.base:
            merged = trees.merge(repository, result.base, tip, result.tree)
            if merged.conflicts:
                # This waits out a rebase of the user's, after which the conflict may be gone.
                obstacles.checkout_of(repository, self._branch)
            else:
                self._check_way(tip, merged.tree)
            self._rebase(tip, merged)
            if merged.conflicts:
                return None
        return tip

    def _rebase(self, tip: str, merged: trees.Merged) -> None:
        repository, result = self.pool.repository, self.result
        repository.keep_new(result.git_ref, [merged.tree], f"Merged with {self._branch}", [tip])
        files = trees.changed_files(repository, tip, merged.tree)
        unmarked = conflicts.unmarked(repository, tip, merged) if merged.conflicts else ()

        def store(tx: Transaction) -> Result:
            current = self._still_accepted(tx)
            stale = current.worktree is not None
            tx.put(current.but(base=tip, tree=merged.tree, files=files, stale=stale, merged=True))
            if merged.conflicts:
                returns.conflict(tx, result.id, merged, unmarked)
            return tx.get(Result, result.id)

        self.result = self.pool.write(store)
        if merged.conflicts:
            self.result = self.pool.find_overlaps(self.result)

    def _check(self, tree: str) -> str | None:
        """Returns the tree that has passed, which holds whatever the check has changed. None if it has gone back."""
        pool, checked = self.pool, self.result.tree
        checker = checker_of(pool, self.result)
        if self.result.forced:
            return tree
        if not checker.is_needed:
            self.result = pool.update(self.result, check=None) if self.result.check else self.result
            return tree
        self._enter("checking")
        self.result, settled = candidates.check(pool, self.result, checker, tree)
        self._refuse_if_withdrawn()
        if settled.checked.outcome.problem == "stopped":
            raise BranchMoved("It was withdrawn and accepted again during the check")
        if self.result.tree != trees.edited(pool.repository, checked, settled.repairs):
            raise Error(_EDITED)
        if self.result.check_failed:
            pool.write(lambda tx: returns.failed_check(tx, self.result.id))
            return None
        return settled.checked.tree

    def _remove_own_copy(self) -> None:
        pool, result = self.pool, self.result
        task = pool.read(lambda tx: tx.get(Task, result.task_id))
        if not result.superseded and (superseded := own_copies.superseded(pool, result, task)):
            result = pool.update(result, superseded=superseded)
        own_copies.remove(pool.repository.top, result)

    def _finish(self) -> None:
        result, remark = self.result, ""
        try:
            ticks.into_folder(self.pool.repository.top, self.pool.lists, result.uncommitted_ticks)
        except Error as error:
            remark = f". {count(len(result.uncommitted_ticks), 'task')} could not be ticked: {error}"
        with log.surviving(Error):
            self._remove_own_copy()
        told = f"Landed on {result.branch} as {result.commit[:7]}" if result.commit else "Nothing to land"

        def close(tx: Transaction) -> None:
            current = tx.get(Result, result.id)
            results.finish(tx, current, landed=True)
            payload = {"commit": result.commit, "tree": result.tree} if result.commit else None
            results.record(tx, current, "landing.landed", told + remark, payload)
            lifecycle.close(tx, tx.get(Task, result.task_id), "done", current.accepted_by or "system")

        self.pool.write(close)

    def _enter(self, state: State, **changes: Any) -> None:
        def enter(tx: Transaction) -> Result:
            return results.move(tx, self._still_accepted(tx), state, **changes)

        self.result = self.pool.write(enter)

    def _refuse_if_withdrawn(self) -> None:
        self.result = self.pool.read(self._still_accepted)

    def _still_accepted(self, tx: Transaction) -> Result:
        """Accepted again after a change, it is another piece of work than the one in hand."""
        current = tx.get(Result, self.result.id)
        if not current.accepted or (current.tree, current.branch) != (self.result.tree, self.result.branch):
            raise Withdrawn
        return current

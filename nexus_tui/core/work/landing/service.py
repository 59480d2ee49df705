"""The named operations on a task's code. A keystroke and a command line run the same ones."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Conflict, Error, NotFound, ReadOnly
from nexus_tui.core.base.git.comparison import Comparison
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Final, Written
from nexus_tui.core.work.checkouts import dependencies, snapshots, starting, trees
from nexus_tui.core.work.checkouts.checking.checker import Checker
from nexus_tui.core.work.checkouts.commands import Commands
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.checkouts.task_lists import TaskLists
from nexus_tui.core.work.judge import outcomes
from nexus_tui.core.work.landing import branches, messages, undoing
from nexus_tui.core.work.landing.obstacles import MustWait
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store.edits import ResultEdit
from nexus_tui.core.work.store.errors import CheckFailed, InvalidTransition, Unsupported
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.results import ChangedFile, Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import lifecycle, queries, results
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.operations import Transactions
from nexus_tui.core.work.tasks.state import TaskState


class Serving(Transactions, Protocol):
    def serve(self) -> None: ...


class Diff(NamedTuple):
    base: str
    tree: str
    files: tuple[ChangedFile, ...]
    isolated: bool
    """If not, it may hold other people's edits."""
    left_out: tuple[str, ...]
    result: Result

    def compare(self, old: str, new: str, keep: Callable[[str], bool] = lambda _: True) -> Comparison:
        """Any two of its versions."""
        repository = Repository.of(self.result)
        return Comparison(repository.git, old, new, keep)

    def patch(self) -> bytes:
        """As a unified diff that `git apply` takes, but for binary files."""
        return trees.patch(Repository.of(self.result), self.base, self.tree)


@immutable
class Landing:
    _work: Serving
    _ledger: Ledger
    _lists: TaskLists

    # Looking

    def state(self, task_id: str) -> TaskState:
        return self._work.read(lambda tx: queries.state_of(tx, tx.get(Task, task_id)))

    def current(self, task_id: str) -> Diff:
        """The changes as they are this moment, also while an agent is making them."""
        result = self._result(task_id)
        now: Result | snapshots.Snapshot = result
        moving = result.state in ("open", "waiting") and (result.isolated or result.unsaved)
        if moving and not self._ledger.readonly:
            if result.worktree and os.path.isfile(Path(result.worktree, ".git")):
                # It is still one of 0.2.0's linked worktrees.
                with self._locked(result):
                    pass
            # An agent may delete a file while git reads it. The last snapshot is then the best that there is.
            with log.surviving(Error) if result.unsaved else nullcontext():
                now = snapshots.take(Repository.of(result), result, self._lists)
        return Diff(now.base, now.tree, now.files, result.isolated, (*now.ignored, *now.left_out), result)

    def target(self, branch: str | None = None) -> str:
        """The branch on which a task that started now would land. Raises if it could have no worktree."""
        return starting.target(Repository.around(self._ledger.root), branch)[0]

    # Deciding

    def accept(
        self, task_id: str, seen: str | None = None, *, force: bool = False, onto: str | None = None
    ) -> Written[TaskState]:
        """Returns at once, and the landing goes on by itself. `seen` is the tree that the user has reviewed."""
        state = self.state(task_id)
        if state.closed:
            raise InvalidTransition(f"Task {state.task.id} is closed already")
        if not state.run or state.active_run:
            raise InvalidTransition(f"Task {state.task.id} has no finished run to accept")
        isolated = state.result if state.result and state.result.unlanded else None
        if isolated and isolated.state in ("open", "waiting"):
            with self._locked(isolated) as pool:
                branch = starting.target(pool.repository, onto)[0] if onto else isolated.branch or ""
                self._work.read(lambda tx: dependencies.refuse_for(tx, pool.repository, task_id, branch))
                if onto:
                    pool.update(isolated, branch=branch)
                self._take_in_edits(pool, isolated)

        def accept(tx: Transaction) -> TaskState:
            now = queries.state_of(tx, tx.get(Task, task_id))
            if now.result and now.result.accepted and now.result.state != "waiting":
                return now
            if isolated and seen and now.result and now.result.tree != seen and not now.result.accepted:
                raise Conflict("Its files have changed since you reviewed them. Look at the diff again")
            if now.check_failed and not (force or (now.result and now.result.forced)):
                raise CheckFailed(f"The check of task {now.task.id} has failed")
            if now.result and not (force or now.result.accepted) and now.result.needs_force:
                raise CheckFailed(now.result.held or "")
            lifecycle.accept(tx, now.task, "user")
            return queries.state_of(tx, tx.get(Task, task_id))

        written = self._work.write(accept)
        return Written(written.value, ResultEdit(isolated.id, "accept")) if isolated else written

    def send_back(self, task_id: str, note: str | None) -> Written[Commanded]:
        """The same agent goes on in the same worktree, and in the same conversation if it keeps one."""

        def send_back(tx: Transaction) -> Commanded:
            if (result := results.unfinished(tx, tx.get(Task, task_id).id)) and result.isolated:
                tx.put(result.but(returns=0, resolving_since=None))
            return lifecycle.start_again(tx, task_id, None, note)

        return self._work.write(send_back)

    def message(self, task_id: str) -> str:
        """Of the commit that it will land as."""
        config = self._work.read(lambda tx: tx.config)
        return messages.message_of(config, self.state(task_id).task, self._unlanded(task_id))

    def set_message(self, task_id: str, message: str) -> Written[Result]:
        """An empty one brings back the usual message."""
        result = self._at_rest(task_id)
        return self._work.write(
            lambda tx: tx.put(tx.get(Result, result.id).but(message=message.strip() or None))
        )

    def discard(self, task_id: str) -> Written[TaskState]:
        """Closes the task as cancelled. Its snapshots are kept, so this can be undone."""
        result = self._unlanded(task_id)

        def discard(tx: Transaction) -> TaskState:
            results.record(tx, result, "landing.discarded", f"Discarded. {result.git_ref} keeps the work")
            lifecycle.close(tx, tx.get(Task, task_id), "cancelled", "user")
            return queries.state_of(tx, tx.get(Task, task_id))

        return Written(self._work.write(discard).value, ResultEdit(result.id, "discard"))

    # Changing the result

    def worktree(self, task_id: str) -> Path:
        """The folder in which the user can edit the result. It is filled again if another task had taken it."""
        result = self._result(task_id)
        if not result.isolated:
            return Path(self.state(task_id).task.workspace)
        if result.worktree and not result.stale and os.path.isdir(result.worktree):
            return Path(result.worktree)
        with self._locked(self._unlanded(task_id)) as pool:
            return Path(pool.provide(result).worktree or "")

    def drop_file(self, task_id: str, path: str) -> Written[Result]:
        """Puts one file back as it is on the branch. The result is checked again before it lands."""
        result = self._at_rest(task_id)
        with self._locked(result) as pool:
            result = self._take_in_edits(pool, pool.provide(result))
            file = next((each for each in result.files if each.path == path), None)
            if file is None:
                raise NotFound(f"Task {result.task_id} has not changed {path}")
            paths = tuple(filter(None, (file.path, file.old_path)))
            dropped = self._restore(pool, result, result.base, paths)
        return Written(dropped, ResultEdit(result.id, "drop", result.tree, paths))

    def recheck(self, task_id: str) -> Written[Run]:
        """Takes in the user's edits, and has the result checked and judged again. It does not land by itself."""
        state = self.state(task_id)
        if state.result and state.result.unlanded:
            result = self._at_rest(task_id)
            with self._locked(result) as pool:
                pool.save(result, "Edited by the user", edited=True)

        def recheck(tx: Transaction) -> Run:
            task = tx.get(Task, task_id)
            return outcomes.judge_again(tx, task.id, task.version)

        return self._work.write(recheck)

    # Taking back

    def undo(self, edit: ResultEdit) -> None:
        result = self._work.read(lambda tx: tx.get(Result, edit.result_id))
        if self._result(result.task_id).id != result.id:
            raise Conflict(f"Task {result.task_id} has been started afresh since")
        if edit.action == "accept":
            self.take_back(result.task_id)
        elif edit.action == "discard":
            self.restore(result.task_id)
        else:
            with self._locked(self._at_rest(result.task_id)) as pool:
                result = self._take_in_edits(pool, pool.provide(result))
                if {file.path for file in result.files} & set(edit.paths):
                    raise Conflict(f"{edit.paths[0]} has been changed again since")
                self._restore(pool, result, edit.tree, edit.paths)

    def take_back(self, task_id: str) -> Written[None]:
        """Takes an accepted result out of the queue, or its commit off the branch. Raises OnlyRevert if it is late."""
        with self._locked(result := self._result(task_id)) as pool:
            if pool.write(lambda tx: results.leave_queue(tx, result.id)).state != "open":
                undoing.take_back(pool, self._landed(task_id))
            elif not result.accepted:
                raise Conflict(f"Task {result.task_id} is not accepted any more")
        self._work.serve()
        return Written(None, Final())

    def dependents(self, task_id: str) -> list[Task]:
        """The landed tasks that build on it."""
        return self._work.read(lambda tx: undoing.dependents(tx, tx.get(Task, task_id).id))

    def revert(
        self,
        task_id: str,
        *,
        with_dependents: bool = False,
        force: bool = False,
        stop: Callable[[], bool] = lambda: False,
    ) -> Written[None]:
        """Adds a commit that reverts it, once that has passed the check. `force` leaves the check out."""
        later = self.dependents(task_id)
        with self._locked(self._result(task_id)) as pool:
            result = undoing.found_again(pool, self._landed(task_id))
            if result.commit is None:
                raise Conflict(f"{result.branch} holds no commit of task {result.task_id} to revert")
            more = [
                undoing.found_again(pool, self._landed(each.id), result.branch)
                for each in later
                if with_dependents
            ]
        run = self._work.read(lambda tx: tx.latest(Run, 1, task_id=result.task_id)[0])
        checker = Checker(pool.repository, Commands.of(self._ledger, run, stop))
        if later and not (with_dependents or force or checker.commands.settings.check):
            raise CheckFailed("With no check, nothing can tell whether the tasks that build on it still work")
        undoing.revert(pool, [*more, result], None if force else checker)
        self._work.serve()
        return Written(None, Final())

    def restore(self, task_id: str) -> Written[None]:
        """Brings discarded work back for review."""

        result = self._result(task_id)
        with self._locked(result) as pool:
            if result.state != "discarded" or not result.isolated:
                raise Conflict(f"Task {result.task_id} has no discarded work")
            if not pool.repository.resolve(result.git_ref):
                raise Conflict(
                    f"The work of task {result.task_id} is gone: {result.git_ref} has been removed"
                )

        def restore(tx: Transaction) -> None:
            if (current := tx.last(Result, task_id=result.task_id)) is None or current.state != "discarded":
                raise Conflict(f"Task {result.task_id} has been started again since")
            results.record(tx, current, "landing.restored", "The discarded work is back")
            results.back_to_review(tx, current)

        return self._work.write(restore)

    def _result(self, task_id: str) -> Result:
        state = self.state(task_id)
        if state.result is None:
            why = (
                "No agent has started on it" if not state.run or state.active_run else "It did not run in git"
            )
            raise NotFound(f"Task {state.task.id} has no diff. {why}")
        return state.result

    def _unlanded(self, task_id: str) -> Result:
        result = self._result(task_id)
        if not result.isolated:
            raise Unsupported(
                f"Task {result.task_id} ran in your own folder, where nothing is ever thrown away"
            )
        if result.finished:
            raise InvalidTransition(f"The work of task {result.task_id} is {result.state} already")
        return result

    def _at_rest(self, task_id: str) -> Result:
        result = self._unlanded(task_id)
        if result.state != "open":
            raise InvalidTransition(f"Task {result.task_id} is accepted already. Undo that first")
        stopping = result.unsaved and self._work.read(
            lambda tx: results.has_supervisor(tx, self._ledger.leases, result)
        )
        if self.state(task_id).active_run or stopping:
            raise InvalidTransition(f"Task {result.task_id} is still being worked on")
        return result

    def _landed(self, task_id: str) -> Result:
        result = self._result(task_id)
        if result.state != "landed" or not result.isolated:
            raise Conflict(f"Task {result.task_id} has not landed")
        return result

    @contextmanager
    def _locked(self, result: Result) -> Iterator[Pool]:
        if self._ledger.readonly:
            raise ReadOnly
        pool = Pool(self._ledger, Repository.around(result.repository), self._lists)
        with pool.repository.locked():
            with suppress(MustWait):
                branches.recover(pool.repository)
            pool.upgrade()
            yield pool

    def _take_in_edits(self, pool: Pool, result: Result) -> Result:
        before = pool.current(result).tree
        saved = pool.save(result, "Edited by the user")
        return saved if saved.tree == before else pool.update(saved, edited=True)

    def _restore(self, pool: Pool, result: Result, source: str, paths: Sequence[str]) -> Result:
        entries = {path: trees.entry_at(pool.repository, source, path) for path in paths}
        files = {
            path: entry if entry and entry.mode != trees.FOLDER else None for path, entry in entries.items()
        }
        tree = trees.edited(pool.repository, result.tree, files)
        return pool.update(pool.replace_files(result, result.base, tree, "Edited by the user"), edited=True)

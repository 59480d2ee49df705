"""The pool of worktrees of one repository. A worktree is saved before it is refilled or removed."""

import os
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from nexus_tui.core.base import git, log
from nexus_tui.core.base.disk.files import entries
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.agents.descendants import has_unmarked_in
from nexus_tui.core.work.agents.processes import CHECKOUT_MARK
from nexus_tui.core.work.checkouts import conflicts, leaks, overlaps, snapshots, strays, trees
from nexus_tui.core.work.checkouts.commands import end_leftovers
from nexus_tui.core.work.checkouts.folder import filling, furnishing, history, kept, reading, upgrading
from nexus_tui.core.work.checkouts.folder.reading import Reading
from nexus_tui.core.work.checkouts.folder.worktree import Worktree, pool_folder, slot_name, slot_of
from nexus_tui.core.work.checkouts.repository import PRIVATE_REFS, Repository, explained
from nexus_tui.core.work.checkouts.snapshots import Snapshot
from nexus_tui.core.work.checkouts.task_lists import TaskLists
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results

T = TypeVar("T")


def _is_settled(result: Result) -> bool:
    """Its worktree's files are still saved, but no longer change the result."""
    return result.state == "landed" or result.stale


@immutable
class Pool:
    """Whoever calls a method that touches git holds the repository's lock, except for `save_own`."""

    ledger: Ledger
    repository: Repository
    lists: TaskLists
    patient: bool = False
    """Waits out a locked or full database, as a process with nobody watching must."""

    @property
    def folder(self) -> Path:
        return pool_folder(self.ledger.home, self.repository)

    def write(self, command: Callable[[Transaction], T]) -> T:
        if self.patient:
            return self.ledger.patiently(command)
        with self.ledger.writing("system") as tx:
            return command(tx)

    def read(self, query: Callable[[Transaction], T]) -> T:
        with self.ledger.reading() as tx:
            return query(tx)

    def current(self, result: Result) -> Result:
        return self.read(lambda tx: tx.get(Result, result.id))

    def update(self, result: Result, **changes: Any) -> Result:
        """Changes only these fields, so that nothing that another process wrote meanwhile is lost."""
        return self.write(lambda tx: tx.put(tx.get(Result, result.id).but(**changes)))

    def worktree(self, result: Result) -> Worktree:
        return Worktree(self.repository, Path(result.worktree or ""))

    def upgrade(self) -> None:
        """Whatever reads a worktree comes after this."""
        upgrading.upgrade(self.ledger.home, self.repository, self.lists)

    def save(self, result: Result, why: str, **changes: Any) -> Result:
        """Takes a snapshot, and brings the result up to date with it."""
        self.upgrade()
        result = self.current(result)
        if not _is_settled(result):
            return self._store(result, self._take(result), why, changes)
        if result.worktree and os.path.isdir(result.worktree):
            self._keep(result, reading.read(self.worktree(result), result.base), why)
        return self.update(result, **changes) if changes else result

    def save_own(self, result: Result, why: str, **changes: Any) -> Result:
        """`save` for the supervisor of its run, who must not hold the lock: others need not wait while it reads."""
        seen = self.current(result)
        found = None if _is_settled(seen) else self._take(seen)
        with self.repository.locked():
            if found and self.current(result) == seen:
                return self._store(seen, found, why, changes)
            return self.save(result, why, **changes)

    def _take(self, result: Result) -> Snapshot:
        if not result.isolated:
            # One that 0.2.0 began has no such folder yet.
            with explained(self.repository.common):
                make_folder(self.repository.store_of(result.git_ref) / "pack")
        return snapshots.take(Repository.of(result), result, self.lists)

    def _store(self, result: Result, found: Snapshot, why: str, changes: dict[str, Any]) -> Result:
        fields = {
            name: getattr(found, name) for name in ("base", "tree", "files", "ticks", "left_out", "ignored")
        }
        holds: dict[str, str | None] = {}
        if found.reading:
            self._keep(result, found.reading, why, found)
            if (found.tree, found.ignored) != (result.tree, result.ignored) and not result.finished:
                holds = strays.reasons(self.worktree(result), found)
        elif not result.isolated:
            Repository.of(result).copy_objects([found.tree], f"{result.base}^{{tree}}")
        if result.but(**fields, **changes) == result:
            return result

        edited = trees.changes(self.repository, result.tree, found.tree) if result.unresolved else {}

        def store(tx: Transaction) -> Result:
            saved = tx.put(tx.get(Result, result.id).but(**fields, **changes))
            if edited:
                saved = conflicts.resolve(tx, result.id, edited)
            for kind, reason in holds.items():
                saved = results.hold(tx, result.id, kind, reason)
            return saved

        saved = self.write(store)
        return self.find_overlaps(saved) if saved.tree != result.tree else saved

    def replace_files(self, result: Result, base: str, tree: str, why: str) -> Result:
        """Gives it another base or tree, and its worktree too. The caller has just saved it."""
        worktree, ref = self.worktree(result), result.git_ref
        shown = leaks.for_ref(worktree, ref, base, tree)
        self.repository.keep_new(ref, [shown], why, [base] if base != result.base else [])
        files = trees.changed_files(self.repository, base, tree)
        leak = leaks.reason(worktree, base, tree)

        def store(tx: Transaction) -> Result:
            stale = result.worktree is not None
            saved = tx.put(tx.get(Result, result.id).but(base=base, tree=tree, files=files, stale=stale))
            # The check may have written a secret, or the user may have dropped the file that held one.
            is_news = not saved.holds_a_secret if leak else stale
            return results.hold(tx, result.id, "secret", leak) if is_news else saved

        result = self.write(store)
        return self.refill(result) if result.worktree else result

    def find_overlaps(self, result: Result) -> Result:
        if not result.unlanded:
            return result
        others = self.read(lambda tx: tx.all(Result, results.UNFINISHED, repository=result.repository))
        # They are only a warning: the landing finds every conflict.
        with log.surviving(Error):
            found = tuple(overlaps.find(self.repository, result, others))
            if found or result.overlaps:
                self.write(lambda tx: overlaps.store(tx, result.id, found))
        return self.current(result)

    def provide(self, result: Result) -> Result:
        """Sees to it that the result has a worktree that holds its files."""
        self.upgrade()
        result = self.current(result)
        if not result.worktree:
            return self.refill(self.update(result, worktree=str(self._vacate(result)), stale=True))
        if not result.stale and self.worktree(result).is_sound:
            return result
        return self.refill(self.save(result, "Before the worktree is refilled", stale=True))

    def refill(self, result: Result) -> Result:
        """The caller has saved the result's worktree, and has held the repository's lock since."""
        task = self.read(lambda tx: tx.get(Task, result.task_id))
        furnishing.furnish(self.ledger.home, self.worktree(result), result, task, self.lists)
        return self.update(result, stale=False)

    def slots(self) -> list[Path]:
        found = (Path(entry.path) for entry in entries(self.folder) if entry.is_dir() and slot_of(entry.name))
        return sorted(found, key=lambda path: slot_of(path) or 0)

    def owner(self, slot: Path) -> Result | None:
        return self.read(lambda tx: tx.last(Result, worktree=str(slot)))

    def is_busy(self, result: Result) -> bool:
        def busy(tx: Transaction) -> bool:
            run = tx.last(Run, task_id=result.task_id)
            running = run is not None and run.active and not result.finished
            in_queue = result.state in ("queued", "checking", "landing", "undoing")
            return running or in_queue or results.has_supervisor(tx, self.ledger.leases, result)

        return self.read(busy)

    def release(self, slot: Path) -> None:
        """Saves the worktree, after which nothing in it is the only copy, and takes it from its owner."""
        self.upgrade()
        end_leftovers(slot)
        if owner := self.owner(slot):
            self.save(owner, "Before the worktree is given up", worktree=None, stale=False, unsaved=False)
        elif os.path.isdir(slot):
            # Its owner was in a database that has since been deleted or replaced.
            worktree, ref = Worktree(self.repository, slot), f"{PRIVATE_REFS}/rescued"
            like = git.head(self.repository.top) or "HEAD"
            found = reading.read(worktree, like)
            kept.save(self.ledger.home, ref, slot, found.outside)
            self.repository.keep(ref, [found.tree], f"Found in {slot}", history.own_commits(worktree, like))

    def remove(self, slot: Path) -> None:
        self.release(slot)
        with explained(slot):
            filling.remove(slot)

    def _keep(self, result: Result, read: Reading, why: str, found: Snapshot | None = None) -> None:
        """The result's ref always holds its base and its tree, so only what differs from them needs adding."""
        worktree, home, ref = self.worktree(result), self.ledger.home, result.git_ref
        base, tree = (found.base, found.tree) if found else (result.base, read.tree)
        kept.save(home, ref, worktree.path, read.outside)
        own = leaks.commits_for_ref(worktree, ref, base, history.own_commits(worktree, base))
        also = [each for each in (base, *own) if each != result.base]
        if also or {read.tree, tree} != {result.tree} or not self.repository.resolve(ref):
            kept.save_lfs(home, ref, self.repository, base, read.tree)
            shown = [leaks.for_ref(worktree, ref, base, each) for each in dict.fromkeys((read.tree, tree))]
            self.repository.keep(ref, shown, why, also)

    def _vacate(self, result: Result) -> Path:
        for slot in self._candidates(result):
            # A shell of the user's, or a server that has shed its environment, could write into the next task.
            if os.path.isdir(slot) and has_unmarked_in(slot, CHECKOUT_MARK):
                continue
            try:
                self.release(slot)
            except Error:
                # A worktree that cannot be saved is never reused.
                if os.path.isdir(slot):
                    continue
                raise
            return slot
        raise AssertionError("There is always another slot")

    def _candidates(self, result: Result) -> Iterator[Path]:
        """Best first: a free worktree, a new one, one that waits for review or to land, and one beyond the bound."""
        owners = {slot: self.owner(slot) for slot in self.slots()}
        idle = {slot: owner for slot, owner in owners.items() if not (owner and self.is_busy(owner))}
        # What landed last is nearest to the branch, so the fewest files need writing.
        free = {
            slot: owner and owner.accepted_at for slot, owner in idle.items() if not owner or owner.finished
        }
        yield from sorted(free, key=lambda slot: (str(slot) != result.session_folder, -(free[slot] or 0)))
        taken = {slot_of(slot) for slot in owners}
        unused = (
            self.folder / slot_name(self.repository, number) for number in count(1) if number not in taken
        )
        new = (slot for slot in unused if not ((owner := self.owner(slot)) and self.is_busy(owner)))
        if len(owners) < self.read(lambda tx: tx.config.runs.worktrees):
            yield next(new)
        waiting = {slot: owner.created_at for slot, owner in idle.items() if owner and not owner.finished}
        yield from sorted(waiting, key=lambda slot: waiting[slot])
        # Agents can outrun the merge queue. The result that is last in it will need a worktree last.
        queued = {slot: each.accepted_at for slot, each in owners.items() if each and self._only_queues(each)}
        yield from sorted(queued, key=lambda slot: -(queued[slot] or 0))
        yield from new

    def _only_queues(self, result: Result) -> bool:
        supervised = self.read(lambda tx: results.has_supervisor(tx, self.ledger.leases, result))
        return result.state == "queued" and not supervised

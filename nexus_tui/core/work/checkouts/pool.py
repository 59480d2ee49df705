"""The pool of worktrees of one repository. A worktree is saved before it is refilled or removed."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from nexus_tui.core.base import git
from nexus_tui.core.base.disk import writes
from nexus_tui.core.base.disk.files import entries
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.home import digest
from nexus_tui.core.work.checkouts import extras, filling, overlaps, reading, snapshots, ticks, trees
from nexus_tui.core.work.checkouts.extras import Extras
from nexus_tui.core.work.checkouts.repository import PRIVATE_REFS, Repository, explained
from nexus_tui.core.work.checkouts.snapshots import Snapshot
from nexus_tui.core.work.checkouts.task_lists import TaskLists
from nexus_tui.core.work.checkouts.worktree import Worktree
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results

T = TypeVar("T")


def slot_of(worktree: Path | str) -> int | None:
    number = Path(worktree).name.rpartition("-")[2]
    return int(number) if number.isdecimal() else None


def _is_settled(result: Result) -> bool:
    """Its worktree's files are still saved, but no longer change the result."""
    return result.state == "landed" or result.stale


@dataclass(frozen=True)
class Pool:
    """Whoever calls a method that touches git holds the repository's lock, except for `save_own`."""

    ledger: Ledger
    repository: Repository
    lists: TaskLists
    patient: bool = False
    """Waits out a locked or full database, as a process with nobody watching must."""

    @property
    def folder(self) -> Path:
        return self.ledger.home.worktrees / digest(str(self.repository.common))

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

    def save(self, result: Result, why: str, *, staging: bool = False, **changes: Any) -> Result:
        """Takes a snapshot, and brings the result up to date with it."""
        result = self.current(result)
        if _is_settled(result):
            if result.worktree and os.path.isdir(result.worktree):
                worktree = Worktree(self.repository, Path(result.worktree))
                self._keep(result, [reading.read(worktree, result.base, staging=staging)], why)
            return self.update(result, **changes) if changes else result
        found = snapshots.take(self.repository, result, self.lists, staging=staging)
        return self._store(result, found, why, changes)

    def save_own(self, result: Result, why: str, **changes: Any) -> tuple[Result, str | None]:
        """`save` for the supervisor of its run, who must not hold the lock: others need not wait while it reads.

        It also returns the tree of all the files, if that is known.
        """
        seen = self.current(result)
        found = None if _is_settled(seen) else snapshots.take(self.repository, seen, self.lists)
        with self.repository.locked():
            if found and self.current(result) == seen:
                return self._store(seen, found, why, changes), found.everything
            return self.save(result, why, **changes), None

    def _store(self, result: Result, found: Snapshot, why: str, changes: dict[str, Any]) -> Result:
        if found.everything:
            self._keep(result, [found.everything, found.tree], why, found.base)
        fields = {name: getattr(found, name) for name in ("base", "tree", "files", "ticks", "left_out")}
        saved = result.but(**fields, **changes)
        if saved != result:
            saved = self.update(result, **fields, **changes)
        return self.find_overlaps(saved) if saved.tree != result.tree else saved

    def find_overlaps(self, result: Result) -> Result:
        if not result.unlanded:
            return result
        others = self.read(lambda tx: tx.all(Result, results.UNFINISHED, repository=result.repository))
        # They are only a warning: the landing finds every conflict.
        with suppress(Error):
            found = tuple(overlaps.find(self.repository, result, others))
            if found or result.overlaps:
                self.write(lambda tx: overlaps.store(tx, result.id, found))
        return self.current(result)

    def provide(self, result: Result) -> Result:
        """Sees to it that the result has a worktree that holds its files."""
        result = self.current(result)
        if not result.worktree:
            result = self.update(result, worktree=str(self._vacate(result)), stale=True)
            return self.refill(result, staged=True)
        if not result.stale and Worktree(self.repository, Path(result.worktree)).is_sound:
            return result
        return self.refill(self.save(result, "Before the worktree is refilled", stale=True))

    def refill(self, result: Result, *, staged: bool = False) -> Result:
        """The caller has saved the result's worktree, and has held the repository's lock since."""
        path = Path(result.worktree or "")
        with explained(path):
            self._furnish(path, result, staged)
        return self.update(result, stale=False)

    def note_setup(self, result: Result, before: str) -> None:
        """What `setup` has written since the tree `before` is left out of the result, unless the agent changes it."""
        worktree = Worktree(self.repository, Path(result.worktree or ""))
        own, noted = {file.path for file in result.files}, Extras.load(worktree.path)
        for path, (_, new) in trees.changes(
            self.repository, before, reading.read(worktree, result.base)
        ).items():
            if path not in own:
                noted.given[path] = new.id if new else ""
        noted.save(worktree.path)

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
        if owner := self.owner(slot):
            why = "Before the worktree is given up"
            self.save(owner, why, staging=True, worktree=None, stale=False, unsaved=False)
        elif os.path.isdir(slot):
            # Its owner was in a database that has since been deleted or replaced.
            worktree = Worktree(self.repository, slot)
            like = worktree.head() or git.head(self.repository.top) or "HEAD"
            found = reading.read(worktree, like, staging=True)
            self.repository.keep(f"{PRIVATE_REFS}/rescued", [found], f"Found in {slot}", worktree.commits())

    def remove(self, slot: Path) -> None:
        self.release(slot)
        with explained(slot):
            filling.remove(Worktree(self.repository, slot))
        writes.remove(Extras.file(slot))

    def _keep(self, result: Result, found: list[str], why: str, *commits: str) -> None:
        """The result's ref always holds its base and its tree, so only what differs from them needs adding."""
        visited = Worktree(self.repository, Path(result.worktree)).commits() if result.worktree else []
        also = [each for each in (*commits, *visited) if each != result.base]
        if found[-1] != result.tree and not _is_settled(result):
            self.repository.keep_new(result.git_ref, found, why, also)
        elif also or set(found) != {result.tree} or not self.repository.resolve(result.git_ref):
            self.repository.keep(result.git_ref, found, why, also)

    def _vacate(self, result: Result) -> Path:
        for slot in self._candidates(result):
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
        name = self.repository.top.name[:40] or "worktree"
        unused = (self.folder / f"{name}-{number}" for number in count(1) if number not in taken)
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

    def _furnish(self, path: Path, result: Result, staged: bool) -> None:
        top, before = self.repository.top, Extras()
        with suppress(Error):
            before = Extras.load(path)
        worktree = filling.fill(Worktree(self.repository, path), result.base, result.tree, staged=staged)
        task = self.read(lambda tx: tx.get(Task, result.task_id))
        git.mark_pooled(path, Path(task.workspace), path / Path(task.workspace).relative_to(top))
        change = self.lists.change_folder(task)
        own = {file.path for file in result.files}
        included = extras.included_files(self.repository)
        tracked = worktree.tracked() if included or before.included else set()
        for each in set(before.included) - tracked:
            extras.remove(path, each)
        noted = Extras(
            [each for each in included if each not in tracked],
            [each for each in extras.uncommitted_documents(top, path, change) if each not in own],
        )
        noted.save(path)
        extras.copy_in(top, path, {*noted.included, *noted.documents})
        if noted.documents:
            worktree.track(noted.documents)
            everything = reading.read(worktree, result.base)
            self.repository.keep(result.git_ref, [everything], "As the worktree was handed over")
            copies = trees.changes(self.repository, result.tree, everything)
            noted.given = {
                each: new.id for each, (_, new) in copies.items() if new and each in noted.documents
            }
            noted.save(path)
        ticks.into_folder(path, self.lists, result.ticks)

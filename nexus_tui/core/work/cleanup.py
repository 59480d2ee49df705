"""Measures what logs, backups, worktrees and snapshots take on disk, and removes the old ones.

Work that has not landed is never removed, nor anything that belongs to it.
"""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from nexus_tui.core.base import git, log
from nexus_tui.core.base.disk import writes
from nexus_tui.core.base.disk.files import entries, is_folder, walk
from nexus_tui.core.base.errors import Error, ReadOnly
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.checkouts.checking import clean
from nexus_tui.core.work.checkouts.folder.copying import delete
from nexus_tui.core.work.checkouts.folder.filling import REMOVED_SUFFIX
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository, explained
from nexus_tui.core.work.checkouts.task_lists import TaskLists
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.results import Result

Kind = Literal["logs", "backups", "worktrees", "snapshots"]


@dataclass
class Share:
    """One kind of thing on disk. Sizes are in bytes."""

    count: int = 0
    size: int = 0
    removed: int = 0
    """In a dry run, how many would be."""
    freed: int = 0
    problems: list[str] = field(default_factory=list)


class _Item(NamedTuple):
    size: int
    remove: Callable[[], object] | None
    """None for something that stays."""
    number: int = 1


@immutable
class Cleanup:
    ledger: Ledger
    lists: TaskLists
    days: float = logs.KEPT_DAYS
    """Logs, backups and snapshots are old after this long. A worktree can go as soon as no task needs it."""
    discarded: bool = False
    """Old snapshots of discarded work go too, although nothing else holds that work."""

    def run(self, *, dry_run: bool) -> dict[Kind, Share]:
        if self.ledger.readonly and not dry_run:
            raise ReadOnly
        shares: dict[Kind, Share] = {}
        for kind, items in self._kinds().items():
            share = shares[kind] = Share()
            for item in items:
                share.count, share.size = share.count + item.number, share.size + item.size
                try:
                    if item.remove and (dry_run or item.remove() is not False):
                        share.removed, share.freed = share.removed + item.number, share.freed + item.size
                except Error as error:
                    share.problems.append(str(error))
        return shares

    def _kinds(self) -> dict[Kind, Iterator[_Item]]:
        return {
            "logs": self._logs(),
            "backups": self._backups(),
            "worktrees": self._worktrees(),
            "snapshots": self._snapshots(),
        }

    @property
    def _before(self) -> float:
        return self.ledger.now() / 1000 - self.days * 24 * 3600

    def _logs(self) -> Iterator[_Item]:
        with self.ledger.reading() as tx:
            found = list(logs.survey(tx, self._before))
        return (_Item(size, partial(writes.remove, path) if old else None) for path, size, old in found)

    def _backups(self) -> Iterator[_Item]:
        for path in self.ledger.home.data.glob("workspaces/*/backups/*"):
            old = path.is_dir() and path.lstat().st_mtime < self._before
            yield _Item(_size_of(path), partial(_delete, path) if old else None)

    def _worktrees(self) -> Iterator[_Item]:
        for slot in (slot for pool in self.ledger.home.all_worktrees for slot in pool.glob("*/*")):
            if not slot.is_dir() or slot.is_symlink():
                continue
            if slot.name == clean.REHEARSAL:
                # It holds a checkout only during a rehearsal, or after one that was killed.
                yield _Item(
                    _size_of(slot), partial(_delete, slot) if slot.stat().st_mtime < self._before else None
                )
                continue
            if slot.name == clean.FOLDER:
                yield from _clean_checkouts(slot)
                continue
            with self.ledger.reading() as tx:
                owner = tx.last(Result, worktree=str(slot))
            remove: Callable[[], object] | None = None
            if slot.name.endswith(REMOVED_SUFFIX):
                remove = partial(_delete, slot)
            elif (owner is None or owner.finished) and (pool := self._pool_of(slot, owner)):
                remove = None if owner and pool.is_busy(owner) else partial(_remove_worktree, pool, slot)
            elif owner and owner.state == "landed" and not os.path.exists(owner.repository):
                remove = partial(_delete, slot)
            yield _Item(_size_of(slot), remove)

    def _pool_of(self, slot: Path, owner: Result | None) -> Pool | None:
        """The checkout that the task was started from may be gone while its repository is still there."""
        for folder in (*([Path(owner.repository)] if owner else ()), *_lenders(slot)):
            with log.surviving(Error):
                if (repository := Repository.around(folder)).top != slot:
                    return Pool(self.ledger, repository, self.lists)
        return None

    def _snapshots(self) -> Iterator[_Item]:
        with self.ledger.reading() as tx:
            rows = tx.rows("SELECT DISTINCT json_quote(json_extract(body, '$.repository')) FROM results")
        repositories: dict[Path, Repository] = {}
        for (top,) in rows:
            with log.surviving(Error):
                repository = Repository.around(json.loads(top))
                repositories[repository.common] = repository
        for repository in repositories.values():
            with log.surviving(git.GitFailed):
                refs = repository.private_refs()
                old = self._old_refs(refs)
                kept = [ref for ref in refs if ref not in old]
                yield _Item(self._size_of_snapshots(repository, kept, []), None, len(kept))
                if old:
                    remove = partial(self._remove_refs, repository)
                    yield _Item(self._size_of_snapshots(repository, old, kept), remove, len(old))

    def _beside(self, repository: Repository, refs: list[str]) -> list[Path]:
        """The folders that belong to these snapshots."""
        return [
            folder for ref in refs for folder in (self.ledger.home.kept_with(ref), repository.store_of(ref))
        ]

    def _size_of_snapshots(self, repository: Repository, refs: list[str], but: list[str]) -> int:
        return _size_of_refs(repository, refs, but) + sum(map(_size_of, self._beside(repository, refs)))

    def _old_refs(self, refs: dict[str, int]) -> list[str]:
        """A ref that no result names is from an earlier database, and may hold work that never landed."""
        with self.ledger.reading() as tx:
            done = tx.rows(_DISPENSABLE, self.discarded)
        return [ref for (ref,) in done if refs.get(ref, self._before) < self._before]

    def _remove_refs(self, repository: Repository) -> None:
        with repository.locked():
            old = self._old_refs(repository.private_refs())
            for folder in self._beside(repository, old):
                _delete(folder)
            repository.unpin(old)
            lines = "".join(f"delete {ref}\n" for ref in old)
            repository.update_ref("--stdin", input=lines.encode())


_DISPENSABLE = """SELECT json_extract(body, '$.gitRef') FROM results WHERE state = 'landed'
    OR state = 'discarded' AND (? OR NOT json_extract(body, '$.isolated'))"""


def _lenders(slot: Path) -> list[Path]:
    """Where the repository of a checkout that no task owns may be."""
    pooled = git.pooled(slot)
    return (
        [pooled.workspace] if pooled else [each for each in git.worktrees(slot)[:1] if not git.pooled(each)]
    )


def _clean_checkouts(folder: Path) -> Iterator[_Item]:
    """Nothing in them is anyone's work."""
    for path in (Path(entry.path) for entry in entries(folder) if entry.is_dir()):
        if path.name != clean.PASSES:
            yield _Item(_size_of(path), partial(clean.remove, path))


def _remove_worktree(pool: Pool, slot: Path) -> bool:
    with pool.repository.locked():
        owner = pool.owner(slot)
        if owner and (not owner.finished or pool.is_busy(owner)):
            return False
        pool.remove(slot)
    return True


def _delete(folder: Path) -> None:
    with explained(folder):
        delete(folder)


def _size_of(path: Path) -> int:
    size = 0
    for entry in walk(path):
        with suppress(OSError):
            size += 0 if is_folder(entry) else entry.stat(follow_symlinks=False).st_size
    return size


def _size_of_refs(repository: Repository, refs: list[str], but: list[str]) -> int:
    """What only these refs keep alive."""
    asked = "".join(f"{name}\n" for name in (*refs, *(f"^{ref}" for ref in but))).encode()
    words = ("rev-list", "--disk-usage", "--objects", "--stdin", "--not", "--branches", "--tags", "--remotes")
    return int(repository.git.look(*words, input=asked, seconds=LONG_SECONDS).text) if refs else 0

"""Finds, by trial merges, the unlanded results that will conflict with each other."""

from collections.abc import Iterable, Iterator

from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.store.results import Overlap, Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results


def find(repository: Repository, result: Result, others: Iterable[Result]) -> Iterator[Overlap]:
    for other in others:
        shared = result.paths & other.paths
        if shared and other.id != result.id and other.isolated and other.branch == result.branch:
            # This is the branch as it would be once the other has landed.
            tip = repository.tip(result.branch or "") or other.base
            after = trees.merge(repository, other.base, tip, other.tree, trial=True).tree
            conflicts = trees.merge(repository, result.base, after, result.tree, trial=True).conflicts
            if paths := tuple(path for path in conflicts if path in shared):
                yield Overlap(task_id=other.task_id, paths=paths)


def store(tx: Transaction, result_id: str, found: Iterable[Overlap]) -> None:
    """Both sides of an overlap name each other."""
    result = tx.get(Result, result_id)
    now = {each.task_id: each for each in found if result.unlanded and results.unfinished(tx, each.task_id)}
    for task_id in {*now, *(each.task_id for each in result.overlaps)}:
        if other := results.unfinished(tx, task_id):
            kept = tuple(each for each in other.overlaps if each.task_id != result.task_id)
            mirrored = (now[task_id].but(task_id=result.task_id),) if task_id in now else ()
            tx.put(other.but(overlaps=kept + mirrored))
    tx.put(result.but(overlaps=tuple(now.values())))

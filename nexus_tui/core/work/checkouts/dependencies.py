"""A task starts and lands only where the code of the tasks that it needs is."""

from collections.abc import Iterable

from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.checkouts import landed
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries


def lacking(tx: Transaction, repository: Repository, needed: Iterable[Task], tip: str) -> Result | None:
    """The first result of these tasks whose code `tip` does not hold."""
    latest = (tx.last(Result, task_id=task.id) for task in needed)
    here = [each for each in latest if each and each.repository == str(repository.top)]
    # Only once the user has rewritten the branch need each be looked for.
    holds_all = repository.holds_all(tip, [each.commit for each in here if each.commit])
    for result in here:
        if result.files if result.unlanded else not (holds_all or landed.holds_code(repository, result, tip)):
            return result
    return None


def refuse_without(tx: Transaction, repository: Repository, needed: Iterable[Task], branch: str) -> None:
    """A branch that does not exist is for the caller to refuse."""
    if (tip := repository.tip(branch)) and (result := lacking(tx, repository, needed, tip)):
        name, place = tx.get(Task, result.task_id).name, landed.locate(repository, result)
        if result.unlanded:
            raise Error(f"It needs task {name}, which has not landed")
        if place is None:
            raise Error(f"It needs task {name}, whose commit is on no branch any more. Run that again")
        raise Error(
            f"It needs task {name}, which is on {place.branch} and not on {branch}. "
            f"Merge that, or use --onto {place.branch}"
        )


def refuse_for(tx: Transaction, repository: Repository, task_id: str, branch: str) -> None:
    refuse_without(tx, repository, queries.dependencies(tx, tx.get(Task, task_id)), branch)

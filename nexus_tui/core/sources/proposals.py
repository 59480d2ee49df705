"""A proposal is a task that nothing starts until the user takes it, so that an agent cannot widen its own night."""

from collections.abc import Callable, Iterable

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus import models as nexus
from nexus_tui.core.sources.keys import Key
from nexus_tui.core.sources.linked_tasks import link
from nexus_tui.core.sources.nexus import NexusSource
from nexus_tui.core.sources.source import Candidate, Original
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.transaction import Transaction, Where

_PROPOSED = Where("json_extract(body, '$.proposed')")


def propose(tx: Transaction, original: Original) -> None:
    tx.put(link(tx, original).but(proposed=True))


def propose_nexus_task(source: NexusSource, add: Callable[[], Written[nexus.Task]]) -> Written[nexus.Task]:
    """`add` runs inside the transaction, so no graph run can start the new task before it is a proposal."""

    def both(tx: Transaction) -> Written[nexus.Task]:
        plan = source.plans.current()
        propose(tx, source.original((added := add()).value, plan))
        return added

    return source.work.write(both, "agent").value


def without_proposals(tx: Transaction, found: Iterable[Candidate]) -> list[Candidate]:
    """One that the user has turned down stays out too, though its original is still open."""
    proposed = tx.all(Task, _PROPOSED, workspace=tx.workspace)
    refs = {task.origin.ref if task.origin else task.ref for task in proposed}
    keys = {Key.parse(task.origin.key).untitled for task in proposed if task.origin}

    def is_proposed(candidate: Candidate) -> bool:
        with log.surviving(Error):
            # A later cycle uses the same references.
            return not candidate.original or Key.parse(candidate.original().origin.key).untitled in keys
        return True

    return [each for each in found if not (each.ref in refs and is_proposed(each))]

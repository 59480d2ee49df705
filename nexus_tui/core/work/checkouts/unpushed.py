"""Counts the landed work that no remote has yet."""

from nexus_tui.core.work.checkouts import landed
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.pull_status import PullStatus
from nexus_tui.core.work.store.pulls import Pull, followed_pulls
from nexus_tui.core.work.store.transaction import Transaction, Where

_DAY_MS = 86_400_000


def count(tx: Transaction, pull: Pull, only_of: GraphRun | None = None) -> int:
    """A task that has been reverted since the last push counts too."""
    repository = Repository.around(pull.workspace)
    tip = repository.tip(pull.branch)
    if not (
        commits := landed.unpublished(repository, tip, pull.pushed) if tip and tip != pull.pushed else []
    ):
        return 0
    reverts = sum(each.subject.startswith('Revert "') for each in commits) if pull.pushed else 0
    found = landed.match(repository, landed.recent(tx, repository), commits).values()
    return reverts + sum(not only_of or tx.get(Task, each.task_id).graph_id == only_of.id for each in found)


def shown_pulls(tx: Transaction) -> list[Pull]:
    """Those that are followed and have something to say, and those that have ended in the last day."""
    followed, shown = followed_pulls(tx), []
    for pull in followed:
        graph = tx.find(GraphRun, pull.graph_id) if pull.graph_id else None
        if not (graph and graph.driven):
            pull = pull.but(ahead=count(tx, pull))
            if not (pull.ahead or pull.pushed) and (branch := _moved_to(tx, pull)):
                pull = pull if any(each.branch == branch for each in followed) else pull.but(branch=branch)
                pull = pull.but(ahead=count(tx, pull))
        if pull.url or pull.status is not PullStatus.PUSHED:
            shown.append(pull)
    ended = Where(
        "state IN ('merged', 'closed') AND json_extract(body, '$.changedAt') > ?", (tx.now - _DAY_MS,)
    )
    return [*shown, *tx.all(Pull, ended, workspace=tx.workspace)]


def _moved_to(tx: Transaction, pull: Pull) -> str | None:
    """Where the work that last landed on its branch is now."""
    repository = Repository.around(pull.workspace)
    last = next(
        (each for each in landed.recent(tx, repository) if each.branch == pull.branch and each.commit), None
    )
    place = landed.locate(repository, last) if last else None
    return place.branch if place and place.branch != pull.branch else None

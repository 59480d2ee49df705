"""Finds the pushes and polls that are due, and has a process do them. It uses no network, so anyone may call it."""

import os
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.delivery import merging
from nexus_tui.core.work.checkouts import unpushed
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.runner.launcher import detach
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.pulls import FOLLOWED, PULLS_JOB, Pull, pulls_lease_key
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries

_FORGET_MS = 7 * 86_400_000


def is_due(pull: Pull, now: int) -> bool:
    return pull.followed and bool(pull.sending or pull.number) and pull.due_at <= now


def serve(ledger: Ledger) -> None:
    """For every workspace. An agent's tool calls come through here too, and those never lead to a push."""
    if os.environ.get("NEXUS_TUI_RUN"):
        return
    with ledger.reading() as tx:
        pulls = tx.all(Pull, FOLLOWED)
    for pull in pulls:
        with log.surviving(Error):
            pull = _catch_up(ledger, pull)
            key = pulls_lease_key(pull.workspace)
            if is_due(pull, ledger.now()) and (lease := ledger.take_free_lease(key, PULLS_JOB)):
                detach(ledger.home, pull.workspace, PULLS_JOB, lease)


def _catch_up(ledger: Ledger, pull: Pull) -> Pull:
    with ledger.reading() as tx:
        after = _after_local_news(tx, pull)
    if after == pull:
        return pull
    with ledger.writing("system") as tx:
        if tx.get(Pull, pull.id) != pull:
            return pull
        tx.put(after)
    for fix in pull.fixes:
        if fix.merge and fix not in after.fixes:
            merging.remove(Repository.around(pull.workspace), fix.merge)
    return after


def _after_local_news(tx: Transaction, pull: Pull) -> Pull:
    if not Path(pull.workspace).is_dir() or (not pull.number and tx.now - pull.changed_at > _FORGET_MS):
        return pull.but(state="dropped")
    states = {fix: queries.state_of(tx, tx.get(Task, fix.task_id)) for fix in pull.fixes}
    pull = pull.but(fixes=tuple(fix for fix, state in states.items() if state.task.done or not state.closed))
    busy = any(state.active_run or (state.result and state.result.accepted) for state in states.values())
    merges = [state for fix, state in states.items() if fix.merge and state.task.done]
    if pull.sending or pull.problem or busy:
        return pull
    in_the_way = pull.clash and pull.clash.of_teammate
    if merges or (any(state.task.done for state in states.values()) and not in_the_way):
        return pull.but(sending=True, due_at=0)
    graph = tx.find(GraphRun, pull.graph_id) if pull.automatic and pull.graph_id else None
    if (
        graph
        and not (graph.driven or graph.stopped_by_user or in_the_way or pull.fixes)
        and unpushed.count(tx, pull, only_of=graph)
    ):
        return pull.but(sending=True, due_at=0)
    return pull

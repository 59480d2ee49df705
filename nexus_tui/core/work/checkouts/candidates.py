"""Checks the commit that a result would become, and stores what comes of that."""

from collections.abc import Collection
from typing import NamedTuple

from nexus_tui.core.base.text import some_of
from nexus_tui.core.work.checkouts import kept, ticks, trees
from nexus_tui.core.work.checkouts.checks import Checker, Settled
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.results import CheckOutcome, Result, Tick
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results


class Candidate(NamedTuple):
    tree: str
    """The result's tree with its ticks."""
    loose_ticks: tuple[Tick, ...]
    """Those that are to be made in the user's folder instead."""


def due_ticks(pool: Pool, result: Result) -> tuple[Tick, ...]:
    task = pool.read(lambda tx: tx.get(Task, result.task_id))
    return pool.lists.to_tick(task, pool.repository.top, result.ticks)


def of(pool: Pool, result: Result, edited: Collection[str] = ()) -> Candidate:
    """`edited` are the files that the user has changed, which get their ticks in their folder."""
    kept.restore_lfs(pool.ledger.home, result.git_ref, pool.repository)
    return Candidate(
        *ticks.into_tree(pool.repository, pool.lists, result.tree, due_ticks(pool, result), edited)
    )


def catch_up(pool: Pool, result: Result) -> Result:
    """Merges the result with today's branch, so that one check will do. A conflict is left to the merge queue."""
    repository = pool.repository
    if not result.files or repository.tip(result.branch or "") in (None, result.base):
        return result
    with repository.locked():
        result = pool.save(result, "Before it is merged")
        tip = repository.tip(result.branch or "") or result.base
        merged = trees.merge(repository, result.base, tip, result.tree)
        if merged.conflicts or result.state != "open":
            return result
        return pool.replace_files(result, tip, merged.tree, f"Merged with {result.branch}")


def record(pool: Pool, result: Result, checker: Checker, settled: Settled) -> Result:
    """Takes the repairs into the result, and stores the outcome, unless the result has changed since the check."""
    outcome = settled.checked.outcome
    if outcome.problem == "stopped":
        return pool.current(result)
    if settled.repairs:
        with pool.repository.locked():
            saved = pool.save(result, "Before the check's changes are taken in")
            if (saved.base, saved.tree) != (result.base, result.tree) or saved.finished:
                return saved
            tree = trees.edited(pool.repository, result.tree, settled.repairs)
            result = pool.replace_files(saved, result.base, tree, "With the check's changes")
    # A hook that has passed is no check.
    counts = outcome.problem or checker.commands.settings.check
    check = CheckOutcome(tree=result.tree, **outcome._asdict()) if counts else None
    restless = f"Every run of the check changes {some_of(settled.unsettled)} again"

    def store(tx: Transaction) -> Result:
        tx.put(tx.get(Result, result.id).but(check=check))
        if settled.repairs:
            told = f"Changed by the check, and taken into the result: {some_of(settled.repairs)}"
            results.record(tx, result, "check.changed", told, {"files": list(settled.repairs)})
        return results.hold(tx, result.id, "unsettled", restless if settled.unsettled else None)

    return pool.write(store)

"""Checks the commit that a result would become, and stores what comes of that."""

from collections.abc import Collection
from typing import NamedTuple

from nexus_tui.core.base.text import some_of
from nexus_tui.core.work.checkouts import ticks, trees
from nexus_tui.core.work.checkouts.checking import clean
from nexus_tui.core.work.checkouts.checking.checker import Checker, Settled
from nexus_tui.core.work.checkouts.folder import kept
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.graphs import graph_of
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.results import CheckOutcome, Result, Tick
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results, runs
from nexus_tui.core.work.tasks.failing import fails_alike, what_failed


class Candidate(NamedTuple):
    tree: str
    """The result's tree with its ticks."""
    uncommitted_ticks: tuple[Tick, ...]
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
        result = pool.update(result, tree_before_merge=result.tree)
        return pool.replace_files(result, tip, merged.tree, f"Merged with {result.branch}")


def check(
    pool: Pool, result: Result, checker: Checker, tree: str, *, again: bool = False
) -> tuple[Result, Settled]:
    """Checks `tree` on the result's base, and stores the outcome. A failure counts only once it has happened twice."""
    settled, first = checker.settle(result.base, tree, again=again), pool.current(result).failed_once
    outcome, base = settled.checked.outcome, _known_failure_of_base(pool, result)
    if outcome.failed and not any(
        each and fails_alike(outcome.output, each.output) for each in (first, base)
    ):
        result = pool.update(result, failed_once=CheckOutcome(tree=settled.checked.tree, **outcome._asdict()))
        logs.append(checker.commands.log, "\n! It is run once more, in case it is flaky.\n")
        settled = checker.settle(result.base, tree)
    outcome, like_base = settled.checked.outcome, False
    if outcome.failed and settled.checked.step != "hook" and not checker.commands.settings.mistaken:
        if base is None and not checker.known_pass(pool.repository.tree_of(result.base)):
            logs.append(
                checker.commands.log, "\n! It is run without this work, in case it fails there too.\n"
            )
        on_base = base or checker.check(result.base).outcome
        like_base = on_base.problem == outcome.problem and fails_alike(outcome.output, on_base.output)
    return record(pool, result, checker, settled, like_base=like_base), settled


def _known_failure_of_base(pool: Pool, result: Result) -> CheckOutcome | None:
    graph = pool.read(lambda tx: graph_of(tx, tx.get(Task, result.task_id)))
    failure = graph.base_failure if graph and graph.open else None
    return failure if failure and failure.tree == pool.repository.tree_of(result.base) else None


def note_flaky(tx: Transaction, run: Run, output: str) -> None:
    """`output` is that of a failure that did not happen again."""
    flaky = what_failed(output) or "it printed nothing"
    if result := results.unfinished(tx, run.task_id):
        tx.put(result.but(flaky=flaky))
    runs.record(tx, run, "check.flaky", f"The check failed, and passed when it was run again: {flaky}")


def record(
    pool: Pool, result: Result, checker: Checker, settled: Settled, *, like_base: bool = False
) -> Result:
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
            if result.holds_a_secret:
                clean.forget_commits(pool.repository)
    # A hook that has passed is no check.
    counts = outcome.problem or checker.commands.settings.check
    check = CheckOutcome(tree=result.tree, like_base=like_base, **outcome._asdict()) if counts else None
    restless = f"Every run of the check changes {some_of(settled.unsettled)} again"

    def store(tx: Transaction) -> Result:
        # The user may have sent it back meanwhile, and its outcome must not replace a later one.
        if (current := tx.get(Result, result.id)).tree != result.tree:
            return current
        current = tx.put(current.but(check=check))
        if (first := current.failed_once) and (outcome.problem or first.tree == settled.checked.tree):
            tx.put(current.but(failed_once=None))
            if not outcome.problem:
                note_flaky(tx, tx.latest(Run, 1, task_id=result.task_id)[0], first.output)
        if settled.repairs:
            told = f"Changed by the check, and taken into the result: {some_of(settled.repairs)}"
            results.record(tx, result, "check.changed", told, {"files": list(settled.repairs)})
        return results.hold(tx, result.id, "unsettled", restless if settled.unsettled else None)

    return pool.write(store)

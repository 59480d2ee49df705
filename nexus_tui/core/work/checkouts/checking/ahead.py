"""Checks ahead: each result that is expected to land is merged onto the one in front of it, and checked there.

The checks run side by side. A place is only a forecast: the landing makes the real tree and checks that, which
costs nothing if the forecast has held, since a pass is remembered for its tree.
"""

import time
from dataclasses import replace
from itertools import takewhile

from nexus_tui.core.base import git, log
from nexus_tui.core.work.checkouts import conflicts, trees
from nexus_tui.core.work.checkouts.checking import candidates
from nexus_tui.core.work.checkouts.checking.checker import Checker, Settled
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.ledger import TRANSIENT_ERRORS
from nexus_tui.core.work.store.models import Run
from nexus_tui.core.work.store.results import CheckOutcome, Place, Result
from nexus_tui.core.work.store.transaction import Transaction, Where

_PLACED = Where(
    "state IN ('open', 'queued', 'checking', 'landing') AND json_extract(body, '$.place') NOT NULL"
)
_LOOK_SECONDS = 1.0
_MOST_REBUILDS = 8
"""After so many, a result is checked on the branch as it is, so that its agent hears of a failure."""


def check(pool: Pool, result: Result, checker: Checker) -> Settled | None:
    """Checks the result in its place. Unless it passes there as it is, it gives the place up, and None comes back."""
    stopped, looked_at = checker.commands.stop, time.monotonic()

    def must_stop() -> bool:
        nonlocal looked_at
        with log.surviving(*TRANSIENT_ERRORS):
            if time.monotonic() - looked_at > _LOOK_SECONDS:
                if is_outdated(pool, result):
                    return True
                looked_at = time.monotonic()
        return stopped()

    watchful = replace(checker, commands=replace(checker.commands, stop=must_stop))
    # The user's `git gc` may remove a forecast, which no ref holds.
    with log.surviving(git.GitFailed):
        for _ in range(_MOST_REBUILDS):
            if stopped() or (place := take_place(pool, result)) is None:
                break
            if is_outdated(pool, result):
                continue  # Another has taken its place at the same moment.
            settled = watchful.settle(place.parent, place.tree)
            outcome = settled.checked.outcome
            if not (outcome.problem or settled.repairs or settled.unsettled):
                return settled
            if outcome.problem != "stopped" and not is_outdated(pool, result):
                failure = CheckOutcome(tree=settled.checked.tree, **outcome._asdict())
                pool.update(result, failed_once=failure if outcome.problem else None)
                break
    pool.update(result, place=None)
    return None


def take_place(pool: Pool, result: Result) -> Place | None:
    """Brings its place up to date, or gives it the last one. It gets none if it conflicts with what is in front."""
    repository, result = pool.repository, pool.current(result)
    if result.place and not is_outdated(pool, result):
        return result.place
    parent, forecast = _parent(pool, result), None
    if parent and result.files and not pool.read(lambda tx: conflicts.resolver_before(tx, result)):
        merged = trees.Merged(result.tree, (), ())
        if parent != result.base:
            merged = trees.merge(repository, result.base, parent, result.tree)
        if not merged.conflicts:
            tree = candidates.of(pool, result.but(tree=merged.tree)).tree
            commit = repository.private_commit(tree, [parent], "What would land")
            forecast = Place(number=0, parent=parent, tree=tree, commit=commit)

    def store(tx: Transaction) -> Place | None:
        current = tx.get(Result, result.id)
        last = max((each.place.number for each in tx.all(Result, _PLACED) if each.place), default=0)
        place = forecast and forecast.but(number=current.place.number if current.place else last + 1)
        return tx.put(current.but(place=place if current.tree == result.tree else None)).place

    return pool.write(store)


def in_front(pool: Pool, result: Result) -> list[Result]:
    """Those that are expected to land before it, in their order. With no place, it comes after them all."""

    def is_expected(tx: Transaction, other: Result) -> bool:
        run = tx.last(Run, task_id=other.task_id)
        in_review = run and run.status == "verifying" and pool.ledger.leases.is_held(run.workspace, run.id)
        return other.accepted or bool(in_review)

    def read(tx: Transaction) -> list[Result]:
        placed = tx.all(Result, _PLACED, repository=result.repository)
        order = sorted(placed, key=lambda each: each.place.number if each.place else 0)
        before = takewhile(lambda each: each.id != result.id, order)
        return [each for each in before if each.branch == result.branch and is_expected(tx, each)]

    return pool.read(read)


def is_outdated(pool: Pool, result: Result) -> bool:
    """What it was merged onto is no longer what will be on the branch before it."""
    place, parent = pool.current(result).place, _parent(pool, result)
    if place is None or parent is None:
        return True
    return parent != place.parent and pool.repository.tree_of(parent) != pool.repository.tree_of(place.parent)


def _parent(pool: Pool, result: Result) -> str | None:
    # The branch is read last: one in front that has just landed has moved it before it left.
    front = in_front(pool, result)
    return front[-1].place.commit if front and front[-1].place else pool.repository.tip(result.branch or "")

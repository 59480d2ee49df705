"""The merge queue: sees one accepted result through, while others are checked in front of it and behind it."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from nexus_tui.core.base import git, log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.checkouts.checking import ahead, candidates
from nexus_tui.core.work.checkouts.commands import agents_at_once
from nexus_tui.core.work.checkouts.pool import Pool
from nexus_tui.core.work.landing import branches, returns, undoing
from nexus_tui.core.work.landing.attempt import Attempt, Withdrawn, checker_of
from nexus_tui.core.work.landing.branches import BranchMoved
from nexus_tui.core.work.landing.obstacles import MustWait
from nexus_tui.core.work.store.results import Place, Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import results

_POLL_SECONDS = 0.05


def admit(pool: Pool, result: Result) -> None:
    """Gives it a place. Results that are admitted one after another land in that order."""
    if _goes_by_its_place(result) and not result.place:
        with log.surviving(git.GitFailed):
            ahead.take_place(pool, result)


def process(pool: Pool, result: Result) -> None:
    """Does the next thing that the result needs. It then has landed, waits, or is back with a reason."""
    try:
        with pool.repository.locked():
            branches.recover(pool.repository)
            result = pool.current(result)
            if result.state == "undoing":
                undoing.settle(pool, result)
            elif result.unsaved:
                pool.save(result, "After its supervisor died", unsaved=False)
        while (result := pool.current(result)).accepted:
            if _goes_by_its_place(result):
                _await_turn(pool, result)
            with suppress(BranchMoved):
                Attempt(pool, result).run()
                break
    except Withdrawn:
        pass
    except MustWait as wait:
        pool.write(partial(returns.wait, result_id=result.id, reason=str(wait), files=wait.files))
    except Error as error:
        in_doubt = branches.is_interrupted(pool.repository)
        pool.write(partial(returns.stop, result_id=result.id, reason=str(error), in_doubt=in_doubt))
    # The user may go on in the worktree, so after a merge it must hold the merged files.
    if (result := pool.current(result)).stale and result.state in ("open", "waiting"):
        with log.surviving(Error), pool.repository.locked():
            pool.provide(result)


def _goes_by_its_place(result: Result) -> bool:
    """One that waits for the user, or whose landing was cut short, must not hold up the others."""
    return result.state in ("queued", "checking")


def _await_turn(pool: Pool, result: Result) -> None:
    """Returns once those in front have landed or dropped out. It is checked anew whenever one drops out."""

    front, depth = set[str](), pool.read(agents_at_once)

    def wait_while(condition: Callable[[], object]) -> None:
        while pool.current(result).accepted and condition():
            time.sleep(_POLL_SECONDS)

    with log.surviving(git.GitFailed):
        while pool.current(result).accepted:
            place = ahead.take_place(pool, result)
            if not (front := {each.id for each in ahead.in_front(pool, result)}):
                return
            if place and len(front) >= depth:
                # The user's next commit would outdate every check, so only the first few are made.
                wait_while(
                    lambda: len(ahead.in_front(pool, result)) >= depth and not ahead.is_outdated(pool, result)
                )
                continue
            if not (place and _passes_in(place, pool, result)):
                break
            wait_while(lambda: ahead.in_front(pool, result) and not ahead.is_outdated(pool, result))
        # Its conflict or its failure counts only on the real branch. Later results need not wait for that.
        wait_while(lambda: any(each.id in front for each in ahead.in_front(pool, result)))


def _passes_in(place: Place, pool: Pool, result: Result) -> bool:
    checker = checker_of(pool, result)
    if result.forced or not checker.is_needed or checker.known_pass(place.tree, place.parent):
        return True
    pool.write(partial(_show, result_id=result.id, checking=True))
    if settled := ahead.check(pool, result, checker):
        candidates.record(pool, result, checker, settled)
    pool.write(partial(_show, result_id=result.id, checking=False))
    return settled is not None


def _show(tx: Transaction, result_id: str, *, checking: bool) -> None:
    if _goes_by_its_place(result := tx.get(Result, result_id)):
        results.move(tx, result, "checking" if checking else "queued")

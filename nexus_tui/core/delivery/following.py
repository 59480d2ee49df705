"""Keeps each pull request moving. One detached process at a time does a workspace's slow part, under a lease."""

import os
import time
from collections.abc import Callable

from nexus_tui.core.base import log
from nexus_tui.core.base.crashes import reason_of
from nexus_tui.core.base.github import GitHubFailed, connect
from nexus_tui.core.base.values import immutable
from nexus_tui.core.delivery import due, fixes
from nexus_tui.core.delivery.draft import Describe
from nexus_tui.core.delivery.poll import Polled, poll
from nexus_tui.core.delivery.route import Unreachable
from nexus_tui.core.delivery.sending import Sending
from nexus_tui.core.work.checkouts import unpushed
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.pull_status import PullStatus
from nexus_tui.core.work.store.pulls import MOST_ROUNDS, Pull, followed_pulls, pull_for
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.store.usage import total

_SHORTEST_MS, _LONGEST_MS, _AFTER_TROUBLE_MS = 10_000, 300_000, 60_000
_CALM = (PullStatus.CI_PASSED, PullStatus.OPEN, PullStatus.AWAITING_REVIEW)
_ROUND_SECONDS = 0.5
_LINGER_SECONDS = 12 * 3600.0


@immutable
class Following:
    work: Work
    describe: Describe

    def work_off(self, then: Callable[[], None]) -> None:
        """The caller holds the lease. It stays for as long as a `--pr` run may still have something to mend."""
        ledger, deadline = self.work.ledger, time.monotonic() + _LINGER_SECONDS
        while os.path.exists(ledger.database.path) and time.monotonic() < deadline:
            pulls = self.work.read(followed_pulls)
            if pull := next((each for each in pulls if due.is_due(each, ledger.now())), None):
                self.attend(pull)
                then()
            elif any(each.automatic and each.rounds < MOST_ROUNDS and each.number for each in pulls):
                time.sleep(_ROUND_SECONDS)
            else:
                return

    def attend(self, pull: Pull) -> None:
        """A send comes after a poll, so that nothing is pushed to a pull request that has been merged."""
        try:
            pull = self.refresh(pull)
            if pull.followed and pull.sending:
                Sending(self.work, pull, self.describe).run()
            elif pull.followed and pull.automatic and not (pull.fixes or pull.problem):
                self._mend(pull)
        except Exception as error:
            self._note_failure(pull, error)

    def refresh(self, pull: Pull) -> Pull:
        if not pull.number:
            return pull
        repository = Repository.around(pull.workspace)
        seen = poll(connect(repository.top), pull.number)
        # For a moment after a push, GitHub still answers for the commit before it.
        known = repository.find_commit(seen.head)
        if (
            known
            and pull.pushed
            and seen.head != pull.pushed
            and repository.is_ancestor(seen.head, pull.pushed)
        ):
            seen = seen._replace(jobs=(), conflicting=False)
        elif known and seen.head != pull.pushed and repository.is_on_branch(seen.head, pull.branch):
            # The user may have pushed by hand.
            self._update(pull, lambda now: now.but(pushed=seen.head))
        base = seen.base_tip and repository.find_commit(seen.base_tip)
        behind = not (base and repository.is_on_branch(base, pull.branch))
        mended = bool(pull.clash and repository.is_on_branch(pull.clash.commit, pull.branch))

        def store(tx: Transaction) -> Pull:
            before = tx.get(Pull, pull.id)
            after = tx.put(
                self._with_news(before.but(behind=behind, clash=None if mended else before.clash), seen)
            )
            if before.followed and not after.followed and (after.fixes or unpushed.count(tx, after)):
                # What came too late for the pull request must not be forgotten on its branch.
                tx.put(pull_for(tx, after.branch).but(base=after.base, pushed=after.pushed))
            return after

        return self.work.ledger.patiently(store)

    def _with_news(self, pull: Pull, seen: Polled) -> Pull:
        """The longer nothing has happened, the longer until the next poll."""
        now = self.work.now
        after = pull.but(
            state=seen.state if pull.followed else pull.state,
            title=seen.title,
            base=seen.base,
            jobs=seen.jobs,
            threads=seen.threads,
            conflicting=pull.conflicting if seen.conflicting is None else seen.conflicting,
        )
        changed_at = pull.changed_at if after == pull else now
        delay = 0 if pull.sending else min(max((now - changed_at) // 5, _SHORTEST_MS), _LONGEST_MS)
        return after.but(
            changed_at=changed_at, due_at=now + delay, trouble=pull.trouble if pull.sending else None
        )

    def _mend(self, pull: Pull) -> None:
        """It waits until CI is over, so that one round takes all that has failed."""
        if pull.mends_itself and self.work.read(lambda tx: _is_spent(tx, pull)):
            self._update(pull, lambda now: now.but(automatic=False))
        elif pull.mends_itself and (pull.needs_merge or all(job.state != "running" for job in pull.jobs)):
            found = fixes.gather(self.work, pull)
            fixes.start(self.work, found, [item for item in found.items if item.trusted], by_itself=True)
        elif pull.behind and pull.base_merges < MOST_ROUNDS and pull.status in _CALM:
            self._update(pull, lambda now: now.but(sending=True, due_at=0, base_merges=now.base_merges + 1))

    def _note_failure(self, pull: Pull, error: Exception) -> None:
        log.survived(error)
        said = reason_of(error)
        retry_at, later = error.retry_at if isinstance(error, GitHubFailed) else None, self.work.now
        passes = isinstance(error, Unreachable) or (
            isinstance(error, GitHubFailed) and error.trouble not in ("refused", "not_found")
        )
        if not os.path.isdir(pull.workspace):
            self._update(pull, lambda now: now.but(state="dropped"))
        elif passes or not (pull.sending or pull.automatic):
            until = max(int((retry_at or 0) * 1000), later + _AFTER_TROUBLE_MS)
            self._update(pull, lambda now: now.but(trouble=said, due_at=until))
        else:
            self._update(
                pull,
                lambda now: now.but(sending=False, problem=said, trouble=None, due_at=later + _LONGEST_MS),
            )

    def _update(self, pull: Pull, change: Callable[[Pull], Pull]) -> Pull:
        return self.work.ledger.patiently(lambda tx: tx.put(change(tx.get(Pull, pull.id))))


def _is_spent(tx: Transaction, pull: Pull) -> bool:
    """The graph run's budget and its time also bound the fixes that it sends by itself."""
    if (graph := tx.find(GraphRun, pull.graph_id) if pull.graph_id else None) is None:
        return False
    later = Where(
        "json_extract(body, '$.graphId') = ? AND json_extract(body, '$.follows') NOT NULL", (graph.id,)
    )
    runs = (run for task_id in tx.ids(Task, later) for run in tx.all(Run, task_id=task_id))
    spent = total((graph.usage, *(run.usage for run in runs)))
    is_late = graph.deadline is not None and tx.now >= graph.deadline
    return is_late or (graph.budget_usd is not None and ((spent and spent.cost_usd) or 0) >= graph.budget_usd)

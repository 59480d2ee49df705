"""What a workspace's unpushed work and its pull requests need from the user."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from nexus_tui.core.base.text import count
from nexus_tui.core.needs.kinds import Kind, Need
from nexus_tui.core.work.live.state import PullNeed
from nexus_tui.core.work.store.pull_status import PullStatus

if TYPE_CHECKING:
    from nexus_tui.core.work.store.pulls import Pull


def pull_needs(pulls: Sequence[Pull]) -> Iterator[Need]:
    """Each trouble with the remote is one need, however many pull requests and polls meet it."""
    troubled = {pull.trouble: pull for pull in pulls if pull.followed and pull.trouble}
    yield from (
        Need(Kind.REMOTE, trouble, PullNeed(pull), None, trouble)
        for trouble, pull in troubled.items()
        if trouble
    )
    for pull in pulls:
        if not (pull.trouble or pull.mends_itself) and (found := _need_of(pull)):
            kind, title, cause = found
            yield Need(kind, title, PullNeed(pull), pull.changed_at / 1000, (pull.id, pull.pushed, cause))


def _need_of(pull: Pull) -> tuple[Kind, str, object] | None:
    match pull.status:
        case PullStatus.UNPUSHED:
            return Kind.UNPUSHED, f"{count(pull.ahead, 'task')} on {pull.branch}", None
        case PullStatus.STOPPED:
            return Kind.PUSH_STOPPED, f"{pull.name}: {pull.problem}", pull.problem
        case PullStatus.CONFLICT:
            why = pull.clash.reason if pull.clash else f"It conflicts with {pull.base}"
            return Kind.CONFLICT, f"{pull.name}: {why}", None
        case PullStatus.CI_FAILED:
            return (
                Kind.CI_FAILED,
                f"{pull.name}: {', '.join(job.name for job in pull.failed_jobs)} failed",
                None,
            )
        case PullStatus.CHANGES_REQUESTED:
            new = pull.new_remarks
            authors = ", ".join(dict.fromkeys(each.author for each in new))
            title = f"{pull.name}: {count(len(new), 'comment')} from {authors}"
            return Kind.CHANGES_REQUESTED, title, new[-1].id
        case _:
            return None

"""Takes the user's comments on a diff to the agent that wrote those lines, before or after the work has landed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.text import one_line
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Written
from nexus_tui.core.delivery.commits import Landed
from nexus_tui.core.delivery.night import Night
from nexus_tui.core.user.comments import Comment, Comments, as_note
from nexus_tui.core.work.checkouts import landed
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.pulls import followed_pulls, is_merged
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.tasks import follow_ups
from nexus_tui.core.work.tasks.follow_ups import FollowUp
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.state import TaskState

_CRITERION_CHARS = 300


class Addressed(NamedTuple):
    """Comments, and the landed task that they go to."""

    task: Landed
    branch: str
    comments: Sequence[Comment]


@immutable
class Remarks:
    _work: Work
    _comments: Callable[[str], Comments]

    def send_back(self, task_id: str, remark: str, branch: str | None = None) -> Written[Commanded]:
        """The agent gets the remark, and every comment on the task's diff that has not been sent yet.

        Landed work gets a follow-up, on `branch` if the user has been shown one.
        """
        landing = self._work.landing
        state = landing.state(task_id)
        stores = [self._comments(state.result.git_ref)] if state.result else []
        unsent = [comment for store in stores for comment in store.unsent()]
        if state.task.done and state.result and state.result.isolated:
            written = self._follow_up(state.task.id, remark, unsent, branch or self.branch_for(state.result))
        else:
            written = landing.send_back(task_id, as_note(unsent, remark) or None)
        _mark_sent(stores, unsent)
        return written

    def under_way(self, task_id: str) -> TaskState:
        """The task's open follow-up, or else the task itself."""
        found = self._work.read(lambda tx: follow_ups.open_one(tx, task_id))
        return self._work.landing.state(found.id if found else task_id)

    def branch_for(self, result: Result) -> str:
        """Where a follow-up on this landed work would land: where that work is now."""
        repository = Repository.around(result.repository)
        sent = self._work.read(lambda tx: [pull.branch for pull in followed_pulls(tx) if pull.pushed])
        place, here = landed.locate(repository, result, sent), repository.current_branch()
        branch = (place.branch if place else None) if result.commit else result.branch
        if branch and not self._work.read(lambda tx: is_merged(tx, branch)):
            return branch
        tip = repository.tip(here) if here and here != branch else None
        if here and tip and landed.holds_code(repository, result, tip):
            return here
        if branch:
            raise Conflict(f"{branch} has been merged. Switch to its base, and pull that first")
        raise Conflict("No branch holds that work any more")

    def on_night(self, night: Night) -> Comments:
        """Those on all of it as one. Each task's own diff has its own."""
        return self._comments(f"{night.graph.id}@{night.graph.created_at}")

    def addressed(self, night: Night) -> list[Addressed]:
        by_task: dict[str, list[Comment]] = defaultdict(list)
        for comment in self.on_night(night).unsent():
            line = comment.line if comment.side == "new" else None
            by_task[night.writer_of(comment.path, line).task.id].append(comment)
        for each in night.tasks:
            by_task[each.task.id] += self._comments(each.result.git_ref).unsent()
        return [
            Addressed(each, self.branch_for(each.result), by_task[each.task.id])
            for each in night.tasks
            if by_task[each.task.id]
        ]

    def send(self, night: Night, addressed: Addressed) -> Written[Commanded]:
        task, branch, comments = addressed
        written = self._follow_up(task.task.id, "", comments, branch)
        _mark_sent([self.on_night(night), self._comments(task.result.git_ref)], comments)
        return written

    def _follow_up(
        self, task_id: str, remark: str, comments: Sequence[Comment], branch: str
    ) -> Written[Commanded]:
        """What was asked for becomes the criteria, so that the judge looks for just that."""
        asked = (remark.strip(), *(f"{each.place}: {each.text}" for each in comments))
        criteria = [one_line(each)[:_CRITERION_CHARS] for each in asked if each]
        follow_up = FollowUp(task_id, branch, as_note(comments, remark), criteria)
        return self._work.write(lambda tx: follow_ups.start(tx, follow_up))


def _mark_sent(stores: Sequence[Comments], comments: Sequence[Comment]) -> None:
    for store in stores if comments else ():
        with log.surviving(Error):
            store.mark_sent(comments)

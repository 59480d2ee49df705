"""The named operations on landed work as a whole, and on its pull requests."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence

from nexus_tui.core.base.errors import Conflict, InvalidInput, NotFound, ReadOnly
from nexus_tui.core.base.home import refuse_inside_a_run
from nexus_tui.core.base.values import immutable
from nexus_tui.core.delivery import due, fixes, merging, night
from nexus_tui.core.delivery.commits import Landed
from nexus_tui.core.delivery.draft import Describe, Draft, make_draft
from nexus_tui.core.delivery.fixes import Fixes, Item
from nexus_tui.core.delivery.following import Following
from nexus_tui.core.delivery.route import Route
from nexus_tui.core.work.checkouts import landed, unpushed
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.graphs import GraphRun, current_graph
from nexus_tui.core.work.store.pulls import Pull, followed_pulls, is_merged, pull_for, pull_of
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction

_POLL_SECONDS = 0.1


@immutable
class Delivery:
    _work: Work
    _describe: Describe

    # Looking

    def night(self) -> night.Night:
        return self._work.read(night.last_night)

    def landed(self, task_ids: Iterable[str | None]) -> Mapping[str | None, Landed]:
        """Those of these tasks that have landed a commit, by their ids."""

        def read(tx: Transaction) -> Mapping[str | None, Landed]:
            last = (tx.last(Result, task_id=each) for each in task_ids if each)
            results = [each for each in last if each and each.state == "landed" and each.commit]
            found = night.found_again(tx, self._repository, results) if results else []
            return {each.task.id: each for each in found}

        return self._work.read(read)

    def pulls(self) -> list[Pull]:
        return self._work.read(unpushed.shown_pulls)

    def branches(self) -> list[str]:
        """What `pr` sends if it is given no branch."""
        repository = self._repository
        here = repository.current_branch()
        graph, pulls = self._work.read(lambda tx: (current_graph(tx), unpushed.shown_pulls(tx)))
        ours = graph.branches if graph else []
        if here not in ours and any(pull.branch == here and pull.number for pull in pulls):
            return [here or ""]
        try:
            places = (
                landed.locate(repository, each.result, [p.branch for p in pulls])
                for each in self.night().tasks
            )
            found = list(dict.fromkeys(place.branch for place in places if place))
        except NotFound:
            found = []
        waiting = [pull.branch for pull in pulls if pull.ahead]
        found = self._work.read(
            lambda tx: [branch for branch in found if branch in waiting or not is_merged(tx, branch)]
        )
        found = found or waiting[-1:]
        if not (found or here):
            raise InvalidInput("No branch is checked out. Name the one to send")
        return found or [here or ""]

    def draft(self, branch: str, base: str | None = None) -> Draft:
        """It asks the remote, and sends nothing."""
        repository, pull = self._repository, self._work.read(lambda tx: pull_of(tx, branch))
        if repository.tip(branch) is None:
            raise NotFound(f"There is no branch {branch[:80]}")
        if pull and pull.number and not self._work.ledger.readonly:
            pull = self.following.refresh(pull)
            if pull.state == "merged" and repository.tip(branch) == pull.pushed:
                raise Conflict(f"{pull.name} has been merged, and {branch} holds nothing new")
            pull = pull if pull.followed else None
        if pull and pull.number and base not in (None, pull.base):
            raise InvalidInput(f"{pull.name} goes into {pull.base}. Change its base on GitHub")
        route = Route.find(repository, branch, base or (pull.base if pull else None))
        return make_draft(self._work.ledger, route, route.fetch(), pull, self._describe)

    # Sending

    def send(self, shown: Draft, *, as_draft: bool = False, title: str | None = None) -> Pull:
        """Returns at once, and the push goes on by itself."""
        self._refuse_unless_the_user()
        route = shown.route
        if route.repository.tip(shown.copied_from or route.branch) != shown.tip:
            raise Conflict(f"{shown.copied_from or route.branch} has moved since you looked")
        if shown.copied_from:
            route.repository.git.run("branch", "--no-track", "--", route.branch, shown.tip)

        def ask(tx: Transaction) -> Pull:
            if shown.copied_from and (earlier := pull_of(tx, shown.copied_from)):
                tx.put(earlier.but(state="dropped"))
            pull = pull_for(tx, route.branch)
            pull = pull.but(base=route.base, draft=as_draft, title=title or pull.title, changed_at=tx.now)
            return tx.put(pull.but(sending=True, problem=None, trouble=None, due_at=0))

        return self._write(ask)

    def wait_for(self, pull: Pull) -> Pull:
        """Returns once it has been sent, stopped or put off."""
        pull_id = pull.id
        while True:
            # If the process that is sending dies, this starts another.
            due.serve(self._work.ledger)
            pull = self._work.read(lambda tx: tx.get(Pull, pull_id))
            if not (pull.followed and pull.sending) or pull.trouble:
                return pull
            time.sleep(_POLL_SECONDS)

    def after(self, graph: GraphRun) -> list[Pull]:
        """The graph run's branches that hold work, once those that it sends by itself have been sent."""
        for pull in self._work.read(followed_pulls):
            if pull.graph_id == graph.id and pull.automatic:
                self.wait_for(pull)
        return [pull for pull in self.pulls() if pull.graph_id == graph.id]

    @property
    def following(self) -> Following:
        return Following(self._work, self._describe)

    # What comes back

    def fixes(self, pull: Pull) -> Fixes:
        """What could be sent to agents, as GitHub has it this moment."""
        self._refuse_unless_the_user()
        if not (pull := self.following.refresh(pull)).followed:
            raise Conflict(f"{pull.name} has been {pull.state}")
        return fixes.gather(self._work, pull)

    def start_fixes(self, shown: Fixes, items: Sequence[Item]) -> None:
        """Each is pushed once it has landed."""
        self._refuse_unless_the_user()
        fixes.start(self._work, shown, items)
        due.serve(self._work.ledger)

    def leave(self, pull: Pull, items: Sequence[Item]) -> None:
        """These need no fix, so they no longer need the user."""
        about = tuple(each for item in items for each in item.about)
        self._write(lambda tx: tx.put((now := tx.get(Pull, pull.id)).but(answered=(*now.answered, *about))))

    def drop(self, pull: Pull) -> None:
        """Stops following it. The branch and the pull request stay as they are."""
        dropped = self._write(lambda tx: tx.put(tx.get(Pull, pull.id).but(state="dropped", sending=False)))
        for fix in dropped.fixes:
            if fix.merge and self._work.landing.state(fix.task_id).closed:
                merging.remove(self._repository, fix.merge)

    @property
    def _repository(self) -> Repository:
        return Repository.around(self._work.ledger.root)

    def _write(self, command: Callable[[Transaction], Pull]) -> Pull:
        pull = self._work.write(command).value
        due.serve(self._work.ledger)
        return pull

    def _refuse_unless_the_user(self) -> None:
        refuse_inside_a_run("Pushing")
        if self._work.ledger.readonly:
            raise ReadOnly

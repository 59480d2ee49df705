"""Pushes a branch, and opens or updates its pull request. Each step can be repeated, so a kill loses nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nexus_tui.core.base.errors import Conflict, InvalidInput
from nexus_tui.core.delivery import body, merging
from nexus_tui.core.delivery.draft import Describe, Draft, make_draft, refuse_strangers
from nexus_tui.core.delivery.route import Route
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.pulls import Clash, Fix, Pull

_TRIES = 3
"""A teammate may push between our fetch and our push."""


@dataclass
class Sending:
    work: Work
    pull: Pull
    describe: Describe

    def run(self) -> None:
        pull = self.pull
        route = Route.find(Repository.around(pull.workspace), pull.branch, pull.base)
        if route.goes_to_base:
            raise InvalidInput(f"{pull.branch} is the base, to which nothing is ever pushed")
        landed = self.work.read(lambda tx: [fix for fix in pull.fixes if tx.get(Task, fix.task_id).done])
        for fix in landed:
            if fix.merge:
                self._finish_merge(route, fix)
        if draft := self._push(route):
            self._request(draft)
            self._forget(landed)
        self._update(lambda now: now.but(sending=False, trouble=None, due_at=0))

    def _push(self, route: Route) -> Draft | None:
        """None if a teammate's commits could not be merged in, or the user has meanwhile stopped following it."""
        tips = route.fetch()
        for tries_left in reversed(range(_TRIES)):
            refuse_strangers(route, tips, route.repository.tip(route.branch) or tips.base, self.pull)
            if tips.branch and (clash := merging.merge_in(self.work, route, route.remote_name, tips.branch)):
                self._note(clash.but(of_teammate=True))
                return None
            # The draft refuses a branch that has nothing of its own, before the base is merged into that.
            draft = make_draft(self.work.ledger, route, tips, self.pull, self.describe)
            self._note(merging.merge_in(self.work, route, route.base_name, tips.base))
            if route.repository.tip(route.branch) != draft.tip:
                draft = make_draft(self.work.ledger, route, tips, self.pull, self.describe)
            if not self.pull.followed:
                return None
            try:
                if draft.tip != tips.branch:
                    route.push(draft.tip)
                break
            except Conflict:
                earlier, tips = tips, route.fetch()
                if not tries_left or tips.branch == earlier.branch:
                    raise
        if draft.tip != self.pull.pushed:
            self._update(
                lambda now: now.but(
                    pushed=draft.tip, jobs=(), conflicting=False, behind=False, changed_at=self.work.now
                )
            )
        return draft

    def _request(self, draft: Draft) -> None:
        route, pull, found = draft.route, self.pull, draft.existing
        if draft.by_hand or route.api is None:
            self._update(lambda now: now.but(url=route.address, base=route.base, title=draft.title))
            return
        existing = (found["body"] or "") if found else ""
        text = body.merged_into(existing, draft.body, pull.body_digest if found else None)
        if found is None and pull.number:
            return  # It has been merged or closed a moment ago, as the next poll will see.
        if found is None:
            fork = route.remote.repo if route.remote.repo != route.base_remote.repo else None
            more: dict[str, Any] = {"head_repo": fork.path} if fork else {}
            fields = {
                "title": draft.title,
                "body": text,
                "head": route.head,
                "base": route.base,
                "draft": pull.draft,
            }
            found = route.api.send("POST", "pulls", **fields, **more)
        elif text and body.fingerprint(text) != body.fingerprint(existing):
            route.api.send("PATCH", f"pulls/{found['number']}", body=text)
        self._update(
            lambda now: now.but(
                state="open",
                number=found["number"],
                url=found["html_url"],
                title=found["title"],
                base=found["base"]["ref"],
                body_digest=body.fingerprint(text) if text else now.body_digest,
            )
        )

    def _finish_merge(self, route: Route, fix: Fix) -> None:
        assert fix.merge
        self._note(merging.finish(self.work, route, fix.merge))
        self._forget([fix])
        merging.remove(route.repository, fix.merge)

    def _note(self, clash: Clash | None) -> None:
        self._update(lambda now: now.but(clash=clash))

    def _forget(self, pushed: list[Fix]) -> None:
        answered = tuple(each for fix in pushed for each in fix.about)
        self._update(
            lambda now: now.but(
                fixes=tuple(fix for fix in now.fixes if fix not in pushed),
                answered=(*now.answered, *answered),
            )
        )

    def _update(self, change: Callable[[Pull], Pull]) -> None:
        self.pull = self.work.ledger.patiently(lambda tx: tx.put(change(tx.get(Pull, self.pull.id))))

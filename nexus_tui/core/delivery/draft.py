"""What a push and its pull request would be. Making one asks the remote, and sends nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from nexus_tui.core.base.config.secrets import secrets_of
from nexus_tui.core.base.errors import Conflict, InvalidInput, NotFound
from nexus_tui.core.base.github import GitHubFailed
from nexus_tui.core.base.secrets import learn_from
from nexus_tui.core.base.text import count
from nexus_tui.core.base.values import immutable
from nexus_tui.core.delivery import body, leaks
from nexus_tui.core.delivery.commits import Landed, landed_among
from nexus_tui.core.delivery.route import Route, Tips
from nexus_tui.core.graphs.branches import unused_name
from nexus_tui.core.work.checkouts import landed
from nexus_tui.core.work.checkouts.folder import including
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store.pulls import Pull
from nexus_tui.core.work.store.transaction import Transaction

Describe = Callable[[Transaction, Sequence[Landed]], body.Background]


@immutable
class Draft:
    route: Route
    tips: Tips
    tip: str
    title: str
    body: str
    tasks: Sequence[Landed]
    commits: int
    by_hand: bool
    """There is no `gh`, or this is another forge, so the user opens the request."""
    existing: Any = None
    """GitHub's record of the pull request that the branch already has."""
    copied_from: str | None = None
    """The work is on this branch, which is the base, so it goes as a new one."""

    def facts(self) -> list[tuple[str, str]]:
        route, new = self.route, f", a new branch from {self.copied_from}" if self.copied_from else ""
        verb = f"updates #{self.existing['number']}" if self.existing else "opens a pull request"
        incoming = (
            f"{count(lacked, 'commit')} of {name}"
            for name, tip in ((route.remote_name, self.tips.branch), (route.base_name, self.tips.base))
            if tip
            and (lacked := int(route.repository.git.look("rev-list", "--count", tip, f"^{self.tip}").text))
        )
        merged = " and ".join(incoming)
        return [
            *([("First", f"merges and checks {merged}")] if merged else []),
            ("Pushes", f"{route.remote_name}{new}"),
            ("Then", f"{'you open a pull request' if self.by_hand else verb} into {route.base_name}"),
            ("Has", f"{count(self.commits, 'commit')}, {count(len(self.tasks), 'task')}"),
            ("Title", self.title),
        ]


def make_draft(ledger: Ledger, route: Route, tips: Tips, pull: Pull | None, describe: Describe) -> Draft:
    """Raises if anything in it looks like a secret."""
    repository = route.repository
    tip = repository.tip(route.branch)
    if tip is None:
        raise NotFound(f"There is no branch {route.branch[:80]}")
    if repository.merge_base(tip, tips.base) is None:
        raise InvalidInput(f"{route.branch} and {route.base_name} share no history")
    commits = landed.commits_in(repository, tip, f"^{tips.base}")
    if not commits:
        raise NotFound(
            f"{route.branch} has no commit that {route.base_name} lacks, so there is nothing to send"
        )
    with ledger.reading() as tx:
        tasks = landed_among(tx, repository, commits)
        private = (*including.included(repository), *including.env_files(repository))
        learn_from(repository.top / path for path in private)
        background, secrets = describe(tx, tasks), secrets_of(tx.config)
    title, copied_from = (pull and pull.title) or body.title_of(tasks, commits, background.topic), None
    if route.goes_to_base:
        copied_from, tips = route.branch, tips._replace(branch=None)
        route = replace(route, branch=unused_name(repository, title))
    refuse_strangers(route, tips, tip, pull)
    text = body.body_of(tasks, commits, background, route.api)
    scan = leaks.Scan(secrets, repository, tips.base)
    scan.refuse_in_commits([tip, *(f"^{each}" for each in tips if each)])
    # Markdown's backslashes could stand inside a secret and disguise it.
    scan.refuse_in_text("\n".join((title, text, text.replace("\\", ""))), "The pull request's text")
    existing, by_hand = None, route.api is None
    try:
        existing = next(route.api.pages("pulls", head=route.head, state="open"), None) if route.api else None
    except GitHubFailed as error:
        if error.trouble != "no_gh":
            raise
        by_hand = True
    title = existing["title"] if existing else title
    return Draft(route, tips, tip, title, text, tasks, len(commits), by_hand, existing, copied_from)


def refuse_strangers(route: Route, tips: Tips, tip: str, pull: Pull | None) -> None:
    """The remote's commits are merged in only if they go on from what the two branches have shared."""
    repository, theirs = route.repository, tips.branch
    if theirs is None or repository.is_ancestor(theirs, tip):
        return
    pushed = pull.pushed if pull else None
    if pushed and not repository.is_ancestor(pushed, theirs):
        raise Conflict(f"Someone has rewritten {route.remote_name}. Rebase {route.branch} onto it first")
    if pushed and not repository.is_ancestor(pushed, tip):
        raise Conflict(
            f"{route.branch} has been rewritten since it was pushed, and nothing here overwrites a commit. "
            "Push it yourself, with --force-with-lease"
        )
    shared = repository.merge_base(tip, theirs)
    if not pushed and (shared is None or repository.is_ancestor(shared, tips.base)):
        raise Conflict(
            f"{route.remote_name} holds other work than your {route.branch}. Rename your branch, or merge that one"
        )

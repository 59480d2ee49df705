"""Merges other people's commits into a pull request's branch. The branch moves only once the merge has passed."""

from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base.errors import Conflict, NotFound
from nexus_tui.core.base.text import as_bullets, some_of
from nexus_tui.core.delivery.route import Route
from nexus_tui.core.work.checkouts import conflicts, trees
from nexus_tui.core.work.checkouts.checking.checker import Checker
from nexus_tui.core.work.checkouts.commands import Commands
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.landing import branches
from nexus_tui.core.work.landing.branches import BranchMoved
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.pulls import MERGE_PREFIX, Clash, Merge
from nexus_tui.core.work.tasks.failing import what_failed

_OUTPUT_CHARS = 4000


def merge_in(work: Work, route: Route, name: str, commit: str) -> Clash | None:
    """None once the branch holds the commit."""
    repository, ledger = route.repository, work.ledger
    config = work.read(lambda tx: tx.config)
    checker = Checker(
        repository, Commands(ledger.home, config, Path(ledger.root), ledger.logs / "merges.log")
    )
    while not repository.is_ancestor(commit, tip := _tip(route)):
        new = commit
        if not repository.is_ancestor(tip, commit):
            merged = _merged(repository, tip, commit)
            if merged.conflicts:
                return _conflict(name, commit, merged)
            new = repository.users_commit(merged.tree, tip, f"Merge {name} into {route.branch}\n", commit)
            if checker.is_needed and (outcome := checker.check(new).outcome).problem:
                reason = f"With {name} merged in, the check fails: {what_failed(outcome.output) or outcome.problem}"
                return Clash(name=name, commit=commit, reason=reason, output=outcome.text[-_OUTPUT_CHARS:])
        _move(route, tip, new)
    return None


def trial(route: Route, name: str, commit: str) -> Clash | None:
    """Looks only for conflicts."""
    merged = _merged(route.repository, _tip(route), commit)
    return _conflict(name, commit, merged) if merged.conflicts else None


def fast_forward(route: Route, commit: str | None) -> None:
    if commit and (tip := _tip(route)) != commit and route.repository.is_ancestor(tip, commit):
        _move(route, tip, commit)


def prepare(route: Route, clash: Clash) -> tuple[Merge, str]:
    """Puts the failed merge on a branch, where an agent mends it as any task. Also returns what to tell the agent."""
    repository, tip = route.repository, _tip(route)
    merged = _merged(repository, tip, clash.commit)
    merge = Merge(
        name=clash.name, parents=(tip, clash.commit), branch=f"{MERGE_PREFIX}{tip[:7]}-{clash.commit[:7]}"
    )
    unfinished = repository.private_commit(merged.tree, merge.parents, f"Unfinished merge of {clash.name}")
    repository.update_ref(f"refs/heads/{merge.branch}", unfinished)
    note = f"{clash.name} has been merged into {route.branch} in your folder. "
    if not merged.conflicts:
        return merge, f"{note}There is no conflict, but the check now fails. Make it pass.\n\n{clash.output}"
    listed = as_bullets((*merged.conflicts[:100], *merged.messages[:100]))
    return merge, (
        f"{note}These have conflicts:\n{listed}\nBetween the markers, the lines of {route.branch} come first. "
        "Edit the files so that the changes of both sides work, and remove every conflict marker."
    )


def finish(work: Work, route: Route, merge: Merge) -> Clash | None:
    """Makes a true merge commit of what the agent has landed, which was checked then."""
    repository, (ours, theirs) = route.repository, merge.parents
    mended = repository.tip(merge.branch)
    if mended is None:
        return None
    marked = set(conflicts.with_new_markers(repository, ours, mended))
    if marked := marked.intersection(conflicts.with_new_markers(repository, theirs, mended)):
        return Clash(
            name=merge.name, commit=theirs, reason=f"Conflict markers are left in {some_of(sorted(marked))}"
        )
    if repository.is_on_branch(theirs, route.branch):
        return None
    message = f"Merge {merge.name} into {route.branch}\n"
    return merge_in(
        work, route, merge.name, repository.users_commit(repository.tree_of(mended), ours, message, theirs)
    )


def remove(repository: Repository, merge: Merge) -> None:
    repository.update_ref("-d", f"refs/heads/{merge.branch}")


def _tip(route: Route) -> str:
    if (tip := route.repository.tip(route.branch)) is None:
        raise NotFound(f"The branch {route.branch} no longer exists")
    return tip


def _merged(repository: Repository, tip: str, commit: str) -> trees.Merged:
    if (base := repository.merge_base(tip, commit)) is None:
        raise Conflict(f"Commit {commit[:7]} shares no history with the branch")
    return trees.merge(repository, base, tip, commit)


def _conflict(name: str, commit: str, merged: trees.Merged) -> Clash:
    return Clash(name=name, commit=commit, reason=f"It conflicts with {name} in {some_of(merged.conflicts)}")


def _move(route: Route, old: str, new: str) -> None:
    """If the branch has moved meanwhile, it stays there."""
    with route.repository.locked(), suppress(BranchMoved):
        branches.move(route.repository, route.branch, old, new, "nexus-tui: merge")

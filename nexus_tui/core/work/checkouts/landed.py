"""Finds a landed task's commit again, also after the user has rebased, moved or squashed it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction

_MOST_COMMITS, _MOST_RESULTS = 5000, 500
_FORMAT = "--format=%H %at %s"


class Commit(NamedTuple):
    id: str
    authored: str
    """Its author's time, which a rebase, a cherry-pick and an amendment all keep."""
    subject: str


class Place(NamedTuple):
    branch: str
    commit: str


def commits_in(repository: Repository, *revisions: str) -> list[Commit]:
    """Oldest first, without merges."""
    options = ("--no-merges", "--reverse", "--topo-order", f"--max-count={_MOST_COMMITS}")
    return _log(repository, options, revisions)


def recent(tx: Transaction, repository: Repository) -> list[Result]:
    return tx.latest(Result, _MOST_RESULTS, state="landed", repository=str(repository.top))


def unpublished(repository: Repository, tip: str, pushed: str | None) -> list[Commit]:
    """The commits that no remote is known to have."""
    options = (
        "--no-merges",
        f"--max-count={_MOST_COMMITS}",
        "--ignore-missing",
        "--not",
        "--remotes",
        "--not",
    )
    return _log(repository, options, [tip, *([f"^{pushed}"] if pushed else [])])


def match(repository: Repository, results: Sequence[Result], commits: Sequence[Commit]) -> dict[str, Result]:
    """The result that each of these commits lands, if it lands one."""
    ids, by_time = {commit.id for commit in commits}, defaultdict(list)
    for commit in commits:
        by_time[commit.authored].append(commit)
    found = {result.commit: result for result in results if result.commit and result.commit in ids}
    moved = {result.commit: result for result in results if result.commit and result.commit not in ids}
    for original in _log(repository, ("--no-walk", "--ignore-missing"), moved) if moved else ():
        free = [each for each in by_time[original.authored] if each.id not in found]
        twins = [each for each in free if each.subject == original.subject]
        if len(twins) != 1 and free:
            change = _patch_id(repository, original.id)
            twins = [each for each in free if _patch_id(repository, each.id) == change]
        if twins:
            found[twins[-1].id] = moved[original.id]
    return found


def commit_on(repository: Repository, result: Result, tip: str) -> str | None:
    """Its commit, or the copy of it, that `tip` holds."""
    if not result.commit or not repository.find_commit(result.commit):
        return None
    if repository.is_ancestor(result.commit, tip):
        return result.commit
    return next(iter(match(repository, [result], commits_in(repository, tip, f"^{result.commit}"))), None)


def locate(repository: Repository, result: Result, preferred: Sequence[str] = ()) -> Place | None:
    """Where it is now: on a preferred branch, on its own, on the one checked out, or on the latest other."""
    words = (
        "for-each-ref",
        "--sort=-committerdate",
        "--count=30",
        "--format=%(refname:lstrip=2)",
        "refs/heads",
    )
    others = repository.git.look(*words).text.splitlines()
    for branch in dict.fromkeys(
        filter(None, (*preferred, result.branch, repository.current_branch(), *others))
    ):
        if (tip := repository.tip(branch)) and (commit := commit_on(repository, result, tip)):
            return Place(branch, commit)
    return None


def holds_code(repository: Repository, result: Result, tip: str) -> bool:
    """Whether `tip` has the result's changes, even if only as part of a squashed commit."""
    if result.state != "landed" or not result.commit or commit_on(repository, result, tip):
        return True
    again = trees.merge(repository, result.base, tip, result.tree, trial=True)
    if not again.conflicts:
        return again.tree == repository.tree_of(tip)
    # Its lines have changed again since. A squashed commit's message lists the subjects that went into it.
    subjects = [each.subject for each in _log(repository, ("--no-walk", "--ignore-missing"), [result.commit])]
    search = ("log", "-1", "--fixed-strings", *(f"--grep={each}" for each in subjects))
    return bool(subjects and repository.git.look(*search, tip, f"^{result.base}", "--").data)


def _log(repository: Repository, options: Sequence[str], revisions: Iterable[str]) -> list[Commit]:
    asked = "".join(f"{each}\n" for each in revisions).encode()
    printed = repository.git.look("log", "-z", _FORMAT, *options, "--stdin", input=asked)
    return [Commit(*line.split(" ", 2)) for line in printed.fields]


def _patch_id(repository: Repository, commit: str) -> list[str]:
    patch = repository.git.look("diff-tree", "-p", "-U0", commit, seconds=LONG_SECONDS).data
    return repository.git.look("patch-id", "--stable", input=patch).text.split()[:1]

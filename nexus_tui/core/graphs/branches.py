"""Where a graph run's work lands: on the user's branch, on a branch of its own, or on one for each group of tasks."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import git
from nexus_tui.core.base.config.settings import Deliver
from nexus_tui.core.base.errors import InvalidInput, NotFound
from nexus_tui.core.work.checkouts import dependencies
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository
from nexus_tui.core.work.store.graphs import GraphEntry, GraphRun, PullRequests
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.pulls import Pull, pull_for
from nexus_tui.core.work.store.transaction import Transaction

_PREFIX = "nexus/"
_NAME_CHARS = 40
_LONG_LIVED = ("main", "master", "trunk", "develop", "development")


class Destination(NamedTuple):
    """What the user has asked for. The setting `deliver` decides the rest."""

    onto: str | None = None
    start: str | None = None
    pr: PullRequests | None = None
    deliver: Deliver | None = None


def choose(
    tx: Transaction, graph: GraphRun, asked: Destination, topic: str, needed: Sequence[Task]
) -> GraphRun:
    """The graph run, with its branches. Nothing is made or fetched yet. `needed` are done, and it builds on them."""
    repository = Repository.around(graph.workspace)
    deliver = asked.deliver or tx.config.for_workspace(Path(graph.workspace)).deliver
    here = repository.current_branch()
    if not (asked.onto or asked.start or asked.pr or deliver in ("branch", "pr")):
        return graph.but(branch=here)
    on_base = asked.onto is not None and asked.pr != "each" and _is_base(repository, asked.onto)
    pr = asked.pr or ("one" if deliver == "pr" and not on_base else None)
    if pr and on_base:
        raise InvalidInput(f"{asked.onto} is the base, which is never pushed to. Give --onto another name")
    if pr and not repository.remotes():
        raise InvalidInput("A pull request needs a remote. Add one with `git remote add`")
    if asked.onto:
        _refuse_bad_name(repository, asked.onto)
    start = asked.start or here or "HEAD"
    graph = graph.but(pr=pr, starts_from=start, base=_base_of(repository, start))
    if pr == "each":
        graph = with_groups(repository, graph.but(branch_prefix=f"{asked.onto}-" if asked.onto else _PREFIX))
        return graph.but(branch=graph.entries[0].branch if graph.entries else here)
    earlier = None if asked.start else _still_open(tx, repository, graph, needed)
    branch = asked.onto or earlier or unused_name(repository, topic)
    if repository.tip(branch) and not asked.start:
        return graph.but(branch=branch, starts_from=None, base=None)
    base = None if graph.base == branch else graph.base
    return graph.but(branch=branch, base=base, starts_from=None if repository.tip(branch) else start)


def offered_first(tx: Transaction) -> Deliver | None:
    """For the dashboard. A branch with an upstream is shared, so unasked-for commits don't belong on it."""
    if tx.config.runs.isolation == "none" or not git.top_level(Path(tx.workspace)):
        return None
    repository = Repository.around(tx.workspace)
    here = repository.current_branch()
    shared = here and repository.setting(f"branch.{here}.merge")
    ours = any(graph.starts_from and graph.branch == here for graph in _recent(tx))
    return tx.config.for_workspace(Path(tx.workspace)).deliver or (
        "branch" if shared and not ours else "here"
    )


def start_commit(repository: Repository, ref: str, *, fetch: bool) -> str | None:
    """None only without `fetch`, for a remote's branch that has never been fetched."""
    remote, branch = _split(repository, ref)
    if remote and fetch:
        tracking = f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}"
        try:
            repository.git.run("fetch", "--no-write-fetch-head", "--", remote, tracking, seconds=LONG_SECONDS)
        except git.GitFailed as error:
            raise git.GitFailed(f"{ref} could not be fetched: {error}") from error
    commit = repository.resolve(f"refs/heads/{ref}") or repository.find_commit(ref)
    if commit is None and (fetch or not remote):
        raise NotFound(f"There is no commit {ref[:80]} to start from")
    return commit


def prepare(graph: GraphRun) -> GraphRun:
    """Fetches the commit from which a new graph run's branches start, and makes the first."""
    if not graph.starts_from:
        return graph
    repository = Repository.around(graph.workspace)
    graph = graph.but(start_commit=start_commit(repository, graph.starts_from, fetch=True))
    _make(repository, graph, graph.branch or "")
    return graph


def open_for(tx: Transaction, graph: GraphRun, entry: GraphEntry) -> str | None:
    """Readies the entry's branch for its start, and has it followed from now on if there is a remote."""
    if not (branch := graph.branch_of(entry)):
        return None
    repository = Repository.around(graph.workspace)
    if not any(each.attempts for each in graph.entries if graph.branch_of(each) == branch):
        _make(repository, graph, branch)
        if repository.remotes():
            pull = pull_for(tx, branch)
            automatic = graph.pr is not None
            tx.put(
                pull.but(
                    graph_id=graph.id,
                    automatic=automatic,
                    base=pull.base or graph.base,
                    rounds=0,
                    changed_at=tx.now,
                )
            )
    return branch


def with_groups(repository: Repository, graph: GraphRun) -> GraphRun:
    """Gives the tasks that are joined by dependencies one branch. A task that has one keeps it."""
    branches = {entry.key: entry.branch for entry in graph.entries}
    for group in _groups(graph.entries):
        known = next((entry.branch for entry in group if entry.branch), None)
        name = known or unused_name(repository, group[0].title, graph.branch_prefix, set(branches.values()))
        branches |= {entry.key: entry.branch or name for entry in group}
    return graph.but(entries=tuple(entry.but(branch=branches[entry.key]) for entry in graph.entries))


def unused_name(
    repository: Repository, topic: str, prefix: str = _PREFIX, taken: Container[str | None] = ()
) -> str:
    """Such as `nexus/gift-cards`. No branch has it, here or on a remote."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", topic).lower())
    slug = "-".join(words)[: _NAME_CHARS + 1]
    slug = (slug.rpartition("-")[0] or slug[:-1] if len(slug) > _NAME_CHARS else slug) or "work"
    refs = repository.git.look("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    used = {re.sub(r"^refs/(heads|remotes/[^/]+)/", "", each).lower() for each in refs.text.splitlines()}
    if prefix.removesuffix("/") in used:
        prefix = f"{prefix[:-1]}-"  # Git has no room for `nexus/x` beside a branch `nexus`.
    names = (f"{prefix}{slug}" if number == 1 else f"{prefix}{slug}-{number}" for number in count(1))
    return next(name for name in names if name.lower() not in used and name not in taken)


def _groups(entries: Sequence[GraphEntry]) -> Iterator[list[GraphEntry]]:
    joined: dict[str, set[str]] = {entry.key: {entry.key} for entry in entries}
    for entry in entries:
        for key in entry.needs:
            if key in joined and joined[key] is not joined[entry.key]:
                both = joined[key] | joined[entry.key]
                joined |= dict.fromkeys(both, both)
    for group in {id(each): each for each in joined.values()}.values():
        yield [entry for entry in entries if entry.key in group]


def _still_open(
    tx: Transaction, repository: Repository, graph: GraphRun, needed: Sequence[Task]
) -> str | None:
    """An earlier graph run's own branch, if this one goes on with its tasks and it has not been merged."""
    keys = {entry.key for entry in graph.entries}
    over = {
        pull.graph_id for pull in tx.all(Pull, workspace=tx.workspace) if pull.state in ("merged", "closed")
    }
    head = repository.resolve("HEAD") or ""
    for earlier in _recent(tx):
        tip = repository.tip(earlier.branch or "")
        if not tip or earlier.id in over or earlier.pr == "each":
            continue
        built_on = [task for task in needed if earlier.entry_of(task.id)]
        if dependencies.lacking(tx, repository, built_on, head):
            return earlier.branch
        if earlier.starts_from and keys & earlier.unfinished:
            return earlier.branch
    return None


def _recent(tx: Transaction) -> Iterable[GraphRun]:
    return tx.latest(GraphRun, 10, workspace=tx.workspace)


def _make(repository: Repository, graph: GraphRun, branch: str) -> None:
    if graph.start_commit and not repository.tip(branch):
        repository.git.run("branch", "--no-track", "--", branch, graph.start_commit)


def _refuse_bad_name(repository: Repository, name: str) -> None:
    valid = repository.git.look("check-ref-format", f"refs/heads/{name}", ok=(0, 1)).status == 0
    if not valid or name.startswith(("-", "refs/")) or name in ("HEAD", "@"):
        raise InvalidInput(f"“{name[:80]}” cannot be the name of a branch")
    if _split(repository, name)[0]:
        raise InvalidInput(f"{name} is a remote's branch. To start from it, write --from {name}")


def _base_of(repository: Repository, start: str) -> str | None:
    """The remote's branch that work from `start` is meant for."""
    remote, branch = _split(repository, start)
    if remote:
        return branch
    upstream = repository.setting(f"branch.{start}.merge")
    return upstream.removeprefix("refs/heads/") or None


def is_long_lived(repository: Repository, branch: str) -> bool:
    """A team merges into such a branch, even where it is not the default one."""
    return branch in _LONG_LIVED and bool(
        repository.git.look("for-each-ref", f"refs/remotes/*/{branch}").data
    )


def _is_base(repository: Repository, branch: str) -> bool:
    """As far as is known without asking the remote. A push asks it."""
    heads = repository.git.look("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
    return branch in (heads.text.split() or ("main", "master")) or is_long_lived(repository, branch)


def _split(repository: Repository, ref: str) -> tuple[str | None, str]:
    """The remote that `ref` starts with, and the rest."""
    if not (repository.tip(ref) or re.search(r"[~^@:]|/HEAD$", ref)):
        for remote in repository.remotes():
            if (rest := ref.removeprefix("refs/remotes/")).startswith(f"{remote}/"):
                return remote, rest.removeprefix(f"{remote}/")
    return None, ref

"""Where a branch goes, and the only calls that fetch from there or push to there."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, urlencode

from nexus_tui.core.base import git, github
from nexus_tui.core.base.errors import Conflict, Error, InvalidInput, NotFound
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.values import immutable
from nexus_tui.core.graphs.branches import is_long_lived
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository

_ASKING_SECONDS = 60.0
_UNREACHABLE = re.compile(
    r"Could not resolve|Failed to connect|Connection (refused|timed out|reset)|Network is unreachable|git took over"
)


class Unreachable(Error):
    """It may pass by itself."""


class Tips(NamedTuple):
    """As they are on the remotes. Their commits have been fetched."""

    base: str
    branch: str | None


@immutable
class Route:
    repository: Repository
    branch: str
    remote: github.Remote
    """Where the branch is pushed. It may be a fork."""
    base: str
    base_remote: github.Remote
    default_branch: str | None

    @classmethod
    def find(cls, repository: Repository, branch: str, base: str | None) -> "Route":
        """It asks the remote for its default branch, which is the base unless one is given or the work is on one."""
        remotes = {each.name: each for each in github.remotes(repository.top)}
        if not remotes:
            raise NotFound("This repository has no remote to push to. Add one with `git remote add`")
        keys = (f"branch.{branch}.pushRemote", "remote.pushDefault")
        chosen = (*map(repository.setting, keys), "origin", *remotes)
        remote = next(remotes[name] for name in chosen if name in remotes)
        base_remote = next(iter(remotes.values()))
        head = _on_remote(repository, base_remote.name, ("ls-remote", "--symref"), ["HEAD"]).text
        default = found[1] if (found := re.match(r"ref: refs/heads/(\S+)", head)) else None
        usual = branch if is_long_lived(repository, branch) else default
        base = base.removeprefix(f"{base_remote.name}/") if base else usual
        if not base:
            raise InvalidInput(f"{base_remote.name} has no default branch. Name one with --base")
        return cls(repository, branch, remote, base, base_remote, default)

    @property
    def goes_to_base(self) -> bool:
        return self.branch in (self.base, self.default_branch)

    @property
    def base_name(self) -> str:
        return f"{self.base_remote.name}/{self.base}"

    @property
    def remote_name(self) -> str:
        return f"{self.remote.name}/{self.branch}"

    @cached_property
    def api(self) -> github.GitHub | None:
        """None on another forge."""
        repo = self.base_remote.repo
        return github.named_repo() or (repo.api() if repo else None)

    @property
    def head(self) -> str:
        """The branch as GitHub names it."""
        owner = self.remote.repo.owner if self.remote.repo else self.api.owner if self.api else ""
        return f"{owner}:{self.branch}"

    @property
    def address(self) -> str | None:
        """The page that opens a request by hand."""
        repo, own = self.base_remote.repo, self.remote.repo
        if not (repo and own):
            return None
        if "gitlab" in repo.host:
            query = {"merge_request[source_branch]": self.branch, "merge_request[target_branch]": self.base}
            return f"https://{own.host}/{own.path}/-/merge_requests/new?{urlencode(query)}"
        if "bitbucket" in repo.host:
            query = {"source": self.branch, "dest": self.base}
            return f"https://{own.host}/{own.path}/pull-requests/new?{urlencode(query)}"
        head = self.branch if own == repo else self.head
        return f"https://{repo.host}/{repo.path}/compare/{quote(self.base)}...{quote(head, '/:')}?expand=1"

    def fetch(self) -> Tips:
        base = self._fetch(self.base_remote.name, self.base)
        if base is None:
            raise NotFound(f"{self.base_remote.name} has no branch {self.base}. Name the base with --base")
        return Tips(base, self._fetch(self.remote.name, self.branch))

    def push(self, commit: str) -> None:
        """It is never forced, so the remote refuses it if it would take anyone's commit away."""
        if self.goes_to_base:
            raise InvalidInput(f"{self.branch} is the base, to which nothing is ever pushed")
        words = ("push", "--porcelain", "--no-follow-tags", "--no-recurse-submodules")
        try:
            _on_remote(self.repository, self.remote.name, words, [f"{commit}:refs/heads/{self.branch}"])
        except git.GitFailed as error:
            raise Conflict(f"The push to {self.remote_name} was refused: {error}") from error
        top, section = self.repository.top, f"branch.{self.branch}"
        if not self.repository.setting(f"{section}.remote"):
            Git(top).run("config", f"{section}.merge", f"refs/heads/{self.branch}")
            Git(top).run("config", f"{section}.remote", self.remote.name)

    def _fetch(self, remote: str, branch: str) -> str | None:
        """It moves no remote-tracking branch, since the user's `push --force-with-lease` relies on those."""
        ref = f"refs/heads/{branch}"
        listed = _on_remote(self.repository, remote, ("ls-remote",), [ref]).text.splitlines()
        tip = next((line.split()[0] for line in listed if line.endswith(f"\t{ref}")), None)
        if tip and not self.repository.find_commit(tip):
            quietly = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
            _on_remote(self.repository, remote, ("fetch", *quietly, "--refmap="), [ref])
        return tip


def _on_remote(repository: Repository, remote: str, words: Sequence[str], refs: Sequence[str]) -> git.Output:
    seconds = _ASKING_SECONDS if words[0] == "ls-remote" else LONG_SECONDS
    try:
        return repository.git.run(*words, "--", remote, *refs, seconds=seconds)
    except git.GitFailed as error:
        if _UNREACHABLE.search(str(error)):
            raise Unreachable(f"{remote} cannot be reached") from error
        raise

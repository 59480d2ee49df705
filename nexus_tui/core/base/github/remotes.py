"""Tells which repository on which host each of a checkout's remotes is."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error, NotFound
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.github.api import GitHub, GitHubFailed, run_gh
from nexus_tui.core.base.system.programs import output_of

_HOST, _PATH = r"(?P<host>\w[\w.-]*)", r"(?P<path>[\w.~-]+(?:/[\w.-]+?)+)(?:\.git)?/?"
_ADDRESSES = (
    re.compile(rf"(?P<scheme>https?|ssh|git)://(?:[^/]*@)?{_HOST}(?::\d+)?/{_PATH}"),
    re.compile(rf"(?P<scheme>)(?:[^/@]*@)?{_HOST}:/?{_PATH}"),
)
_PREFERRED = ("upstream", "github", "origin")


class Repo(NamedTuple):
    host: str
    path: str
    """Such as `ada/shop`."""

    @property
    def owner(self) -> str:
        return self.path.partition("/")[0]

    def api(self) -> GitHub | None:
        """None on any host that `gh` does not know, so that no token is ever sent to one."""
        known = self.host in ("github.com", os.environ.get("GH_HOST")) or _has_login(self.host)
        return GitHub(self.host, *self.path.split("/")) if known and self.path.count("/") == 1 else None


class Remote(NamedTuple):
    name: str
    repo: Repo | None
    """None for a folder, or an address of no known form."""


def remotes(folder: Path) -> list[Remote]:
    """First comes the one that issues and pull requests belong to, as `gh` would choose it."""
    pattern = r"^remote\..*\.(url|gh-resolved)$"
    entries = Git(folder).look("config", "-z", "--get-regexp", pattern, ok=(0, 1)).fields
    settings = dict(entry.removeprefix("remote.").partition("\n")[::2] for entry in entries)
    names = [key.removesuffix(".url") for key in settings if key.endswith(".url")]
    order = [*(name for name in names if f"{name}.gh-resolved" in settings), *_PREFERRED, *names]
    found = []
    for name in sorted(names, key=order.index):
        # `insteadOf` may spell out a short name, or may lead to a mirror on this machine.
        rewritten = Git(folder).look("remote", "get-url", "--", name).text
        found.append(Remote(name, parse(rewritten) or parse(settings[f"{name}.url"])))
    return found


def connect(folder: Path) -> GitHub:
    """The checkout's repository on GitHub. `GH_REPO` names another, as it does for `gh`."""
    if named := named_repo():
        return named
    for remote in remotes(folder):
        if api := remote.repo and remote.repo.api():
            return api
    raise NotFound("No remote of this repository is on GitHub, or on a host that `gh` is logged in to")


def parse(address: str) -> Repo | None:
    for pattern in _ADDRESSES:
        if found := pattern.fullmatch(address):
            host = found["host"].lower()
            if found["scheme"] in ("", "ssh") and host != "github.com":
                host = _ssh_host(host)
            return Repo("github.com" if host.endswith(".github.com") else host, found["path"])
    return None


def named_repo() -> GitHub | None:
    """The one in `GH_REPO`."""
    *host, owner, name = ("/" + os.environ.get("GH_REPO", "")).split("/")
    if not owner:
        return None
    return GitHub(host[-1] or os.environ.get("GH_HOST", "github.com"), owner, name)


def _ssh_host(alias: str) -> str:
    """People with two accounts give the host another name in their ssh config. This connects to nothing."""
    with log.surviving(Error):
        if found := re.search(r"(?m)^hostname (\S+)", output_of("ssh", "-G", alias, only_reads=True)):
            return found[1]
    return alias


def _has_login(host: str) -> bool:
    try:
        return bool(run_gh(["config", "get", "--host", host, "user"]).stdout.strip())
    except GitHubFailed:
        return False

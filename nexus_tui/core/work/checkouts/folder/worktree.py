"""A checkout of ours, as we see it: through the user's repository and an index of our own.

The `.git` inside it belongs to whoever works there. Git is never run with that one, whose config can name programs.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.text import digest
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, NO_HOOKS, Repository

SETTINGS = {
    **NO_HOOKS,
    "core.splitIndex": "false",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
    "core.untrackedCache": "false",
    "core.checkStat": "default",
    "core.trustctime": "true",
    "index.sparse": "false",
    "submodule.recurse": "false",
}
# With these, git looks at a file that is there although it lies outside a sparse checkout.
_SEE_ALL = {"core.sparseCheckout": "true", "sparse.expectFilesOutsideOfPatterns": "false"}


@immutable
class Worktree:
    repository: Repository
    path: Path
    outer: "Worktree | None" = None
    """The checkout that this one is a submodule of."""

    @property
    def index(self) -> Path:
        """It holds the tree that the folder was last filled with, and lies beside the folder."""
        if self.outer:
            return Path(f"{self.outer.index}-{digest(str(self.path))}")
        return Path(f"{self.path}.index")

    @property
    def private_git(self) -> Path:
        return self.path / ".git"

    @property
    def is_sound(self) -> bool:
        """It still has the git that we gave it."""
        own = self.private_git
        return not own.is_symlink() and all(
            os.path.isfile(file) for file in (own / "HEAD", own / "objects/info/alternates", self.index)
        )

    def submodule(self, path: str) -> "Worktree | None":
        """None if the user has not checked that submodule out."""
        top = self.repository.top / path
        if git.top_level(top) != top:
            return None
        return Worktree(Repository.around(top), self.path / path, self)

    @property
    def git(self) -> Git:
        place = {"GIT_DIR": str(self.repository.own), "GIT_WORK_TREE": str(self.path)}
        return Git(self.path, place, SETTINGS | _SEE_ALL, LONG_SECONDS).on_index(self.index)


def listing(paths: Iterable[str]) -> bytes:
    """As git's `-z --stdin` reads them."""
    return os.fsencode("".join(f"{path}\0" for path in paths))


def pool_folder(home: Home, repository: Repository) -> Path:
    return home.worktrees / digest(str(repository.common))


def slot_name(repository: Repository, number: int) -> str:
    """A space in it would break a Makefile's `$(CURDIR)`, and an agent's permission rules."""
    return re.sub(r"[^\w.-]", "_", repository.top.name[:40] or "worktree") + f"-{number}"


def slot_of(worktree: Path | str) -> int | None:
    number = Path(worktree).name.rpartition("-")[2]
    return int(number) if number.isdecimal() else None

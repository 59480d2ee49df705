"""A pooled worktree as git knows it: its git folder, and the commits that it has been on."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nexus_tui.core.base.disk.files import entries
from nexus_tui.core.base.git import GitFailed, Output, commands, layout
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, NO_HOOKS, Repository

SETTINGS = {**NO_HOOKS, "core.splitIndex": "false", "core.ignoreStat": "false", "core.safecrlf": "false"}


@dataclass(frozen=True)
class Worktree:
    """A pooled worktree. Git is always told where its git folder is, because an agent may remove the `.git` file."""

    repository: Repository
    path: Path

    @cached_property
    def git_folder(self) -> Path | None:
        """None if the repository does not know this worktree."""
        # Git names it after the worktree, unless that name is taken.
        known = entries(self.repository.common / "worktrees")
        for entry in sorted(known, key=lambda each: each.name != self.path.name):
            with suppress(OSError):
                named = os.fsdecode(Path(entry.path, "gitdir").read_bytes()).rstrip("\n")
                folder = Path(entry.path, named).parent
                if folder == self.path or os.path.realpath(folder) == os.path.realpath(self.path):
                    return Path(entry.path)
        return None

    @property
    def is_sound(self) -> bool:
        own = layout.git_folder(self.path)
        return bool(own and self.git_folder and os.path.samefile(own, self.git_folder))

    def head(self) -> str | None:
        if re.fullmatch(r"[0-9a-f]+\n", detached := self.own_file("HEAD")):
            return detached.strip()
        found = self.git("rev-parse", "--verify", "--quiet", "HEAD", ok=(0, 1)) if self._is_known else None
        return found.text or None if found else None

    def commits(self) -> list[str]:
        """The commit that is checked out, then those that it has been on since it was filled."""
        head = self.head()
        if head and self.own_file("HEAD").strip() == head and self.own_file("logs/HEAD").count("\n") <= 1:
            return [head]
        return list(dict.fromkeys([head, *(commit for commit, _ in self._reflog())])) if head else []

    def own_commits(self) -> set[str]:
        return {commit for commit, how in self._reflog() if how.startswith("commit")}

    def tracked(self) -> set[str]:
        return set(self.git("ls-files", "-z").fields)

    def track(self, paths: Iterable[str]) -> None:
        """Has snapshots take these files even if they are ignored."""
        names = os.fsencode("".join(f"{path}\0" for path in paths))
        self.git("update-index", "--add", "-z", "--stdin", input=names)

    def release_branch(self) -> None:
        """Detaches it from a branch that an agent switched to, which the user could otherwise not check out."""
        with suppress(GitFailed):
            if self.own_file("HEAD").startswith("ref:"):
                self.git("update-ref", "--no-deref", "HEAD", "HEAD")

    def own_file(self, name: str) -> str:
        """Reading one of git's files saves running it in the usual case, in which an agent has left git alone."""
        with suppress(OSError):
            return (self.git_folder / name).read_text(errors="replace") if self.git_folder else ""
        return ""

    def git(
        self, *words: str, input: bytes = b"", ok: tuple[int, ...] = (0,), env: Mapping[str, str] = {}
    ) -> Output:
        known = self.git_folder if self._is_known else None
        place = {"GIT_DIR": str(known or self.repository.common), "GIT_WORK_TREE": str(self.path)}
        if not known and "GIT_INDEX_FILE" not in env:
            raise GitFailed(f"git no longer knows the worktree {self.path}")
        return commands.run(
            self.path,
            *words,
            input=input,
            ok=ok,
            env={**place, **env},
            config=SETTINGS,
            seconds=LONG_SECONDS,
        )

    @property
    def _is_known(self) -> bool:
        return bool(self.git_folder and (self.git_folder / "HEAD").exists())

    def _reflog(self) -> list[tuple[str, str]]:
        lines = self.git("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--").text
        return [line.partition(" ")[::2] for line in lines.splitlines()]

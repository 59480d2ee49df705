"""One checkout as git sees it: reading its files into a tree, and making, refilling and removing a pooled one."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.disk.files import entries, stamp
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.home import digest
from nexus_tui.core.work.landing import trees
from nexus_tui.core.work.landing.meanwhile import meanwhile
from nexus_tui.core.work.landing.repository import (
    LONG_SECONDS,
    NO_HOOKS,
    Repository,
    copy_index,
    scratch_index,
)

REMOVED_SUFFIX = ".removed"
_STAGED = "nexus-tui-staged-tree"
_LAST_READ = "nexus-tui-read-"
"""Begins the name of a copy of the index that the last reading made."""
_LARGE_BYTES = 8 << 20
"""Larger untracked files in the user's folder are data, which is not copied into their repository."""
_SETTINGS = {**NO_HOOKS, "core.splitIndex": "false", "core.ignoreStat": "false", "core.safecrlf": "false"}
# Everything else in a worktree's git folder is left over from its last user: locks, a reflog, half a rebase.
_LASTING = {"HEAD", "commondir", "gitdir", "index", "config.worktree", "info", "reftable"}


def folder_tree(repository: Repository) -> str:
    """The tree of the user's own folder as it is now, untracked files included. Their index is not touched."""
    top = repository.top
    untracked = git.run(top, "ls-files", "-z", "--others", "--exclude-standard").fields
    large = (path for path in untracked if (found := stamp(top / path)) and found.size > _LARGE_BYTES)
    paths = [".", *(f":(exclude,literal){path}" for path in large)]
    words = ("add", "-A", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
    with scratch_index((git.git_folder(repository.top) or repository.common) / "index") as env:
        # Status 1 stands for files that cannot be read. In place, nothing depends on having a copy of them.
        git.run(top, *words, input=os.fsencode("\0".join(paths)), ok=(0, 1), env=env, config=_SETTINGS)
        return git.run(repository.top, "write-tree", env=env, config=_SETTINGS).text


@dataclass(frozen=True)
class Worktree:
    """A pooled worktree. Git is always told where its git folder is, because an agent may remove the `.git` file."""

    repository: Repository
    path: Path
    staging: bool = False
    """Reading it also stages its files. `fill` then trusts the index, and need not look at every file again."""

    @cached_property
    def git_folder(self) -> Path | None:
        """None if the repository does not know this worktree."""
        # Git names it after the worktree, unless that name is taken.
        known = sorted(
            entries(self.repository.common / "worktrees"), key=lambda each: each.name != self.path.name
        )
        for entry in known:
            with suppress(OSError):
                named = Path(
                    entry.path, os.fsdecode(Path(entry.path, "gitdir").read_bytes()).rstrip("\n")
                ).parent
                if named == self.path or os.path.realpath(named) == os.path.realpath(self.path):
                    return Path(entry.path)
        return None

    @property
    def is_sound(self) -> bool:
        own = git.git_folder(self.path)
        return bool(own and self.git_folder and os.path.samefile(own, self.git_folder))

    def read(self, like: str) -> str:
        """The tree of its files, untracked ones included. `like` is a commit that it once held."""
        if unchanged := self._unchanged():
            self._stage(*unchanged)
            return unchanged[0]
        with self._indexed(like) as (tree, _):
            return tree

    def write(self, like: str, entries: Mapping[str, trees.Entry | None]) -> None:
        """Replaces some files, and deletes those that are None. The caller has taken a snapshot."""
        with self._indexed(like) as (tree, env):
            self._git("read-tree", "-m", "-u", tree, trees.edited(self.repository, tree, entries), env=env)

    def head(self) -> str | None:
        if re.fullmatch(r"[0-9a-f]+\n", detached := self._own_file("HEAD")):
            return detached.strip()
        found = self._git("rev-parse", "--verify", "--quiet", "HEAD", ok=(0, 1)) if self._is_known else None
        return found.text or None if found else None

    def commits(self) -> list[str]:
        """The commit that is checked out, then those that it has been on since it was filled."""
        head = self.head()
        if head and self._own_file("HEAD").strip() == head and self._own_file("logs/HEAD").count("\n") <= 1:
            return [head]
        return list(dict.fromkeys([head, *(commit for commit, _ in self._reflog())])) if head else []

    def own_commits(self) -> set[str]:
        return {commit for commit, how in self._reflog() if how.startswith("commit")}

    def tracked(self) -> set[str]:
        return set(self._git("ls-files", "-z").fields)

    def track(self, paths: Iterable[str]) -> None:
        """Has snapshots take these files even if they are ignored."""
        names = os.fsencode("".join(f"{path}\0" for path in paths))
        self._git("update-index", "--add", "-z", "--stdin", input=names)

    def release_branch(self) -> None:
        """Detaches it from a branch that an agent switched to, which the user could otherwise not check out."""
        with suppress(git.GitFailed):
            if self._own_file("HEAD").startswith("ref:"):
                self._git("update-ref", "--no-deref", "HEAD", "HEAD")

    def fill(self, commit: str, tree: str) -> "Worktree":
        """Puts it at `commit` with the files of `tree`. Ignored files stay. The caller has taken a snapshot."""
        staged = self._own_file(_STAGED) if self.staging and self.is_sound else ""
        if not self.is_sound:
            self.remove()
            make_folder(self.path.parent, 0o700)
            adding = ("worktree", "add", "--quiet", "--detach", "--no-checkout", str(self.path), commit)
            git.run(self.repository.top, *adding, config=NO_HOOKS)
        made = Worktree(self.repository, self.path)
        for entry in entries(made.git_folder) if made.git_folder else ():
            if entry.name not in _LASTING and not entry.name.startswith(("sharedindex.", _LAST_READ)):
                shutil.rmtree(entry.path) if entry.is_dir() else os.unlink(entry.path)
        with meanwhile(made._git, "update-ref", "--no-deref", "HEAD", commit):
            made._check_out(tree, staged)
        if made.git_folder and not self.staging:
            # The same result stays in it, and is likely to be read next as it is now.
            made._keep_reading(made._last_read + tree, made.git_folder / "index")
        return made

    def remove(self) -> None:
        """The caller has taken a snapshot. The folder is renamed first, so half of it is never taken for the whole."""
        aside, git_folder = self.path.with_name(self.path.name + REMOVED_SUFFIX), self.git_folder
        delete_folder(aside)
        with suppress(FileNotFoundError):
            self.path.rename(aside)
        if git_folder:
            shutil.rmtree(git_folder)
        delete_folder(aside)

    def _check_out(self, tree: str, staged: str) -> None:
        """`staged` is the tree of its index, if that is known to hold every file."""
        words = ("-u", "--no-recurse-submodules", tree)
        if (
            self._git("read-tree", "-m" if staged else "--reset", *words, ok=(0, 128)).status
            and self.git_folder
        ):
            # The index may be damaged. Without it, git writes every file afresh.
            (self.git_folder / "index").unlink(missing_ok=True)
            self._git("read-tree", "--reset", *words)
            staged = ""
        # With every file staged, only a change in what is ignored can leave untracked files behind.
        if not staged or any(
            path.endswith(".gitignore") for path in trees.changes(self.repository, staged, tree)
        ):
            self._git("clean", "-ffdq")

    @property
    def _last_read(self) -> str:
        """What an agent has staged matters too, so a reading holds only for the index that it started from."""
        return f"{_LAST_READ}{digest(str(self.git_folder and stamp(self.git_folder / 'index')))}-"

    @property
    def _is_known(self) -> bool:
        return bool(self.git_folder and (self.git_folder / "HEAD").exists())

    def _own_file(self, name: str) -> str:
        """Reading one of git's files saves running it in the usual case, in which an agent has left git alone."""
        with suppress(OSError):
            return (self.git_folder / name).read_text(errors="replace") if self.git_folder else ""
        return ""

    def _reflog(self) -> list[tuple[str, str]]:
        lines = self._git(
            "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--"
        ).text
        return [line.partition(" ")[::2] for line in lines.splitlines()]

    @contextmanager
    def _indexed(self, like: str) -> Iterator[tuple[str, Mapping[str, str]]]:
        """Its tree, and a temporary index that matches its files."""
        last_read = self._last_read
        with scratch_index(self.git_folder and self.git_folder / "index") as env:
            index, tree = Path(env["GIT_INDEX_FILE"]), None
            with suppress(git.GitFailed):
                tree = self._add(like, last_read, env) if index.exists() else None
            self._stage(tree, index)
            yield tree or self._add_slowly(like, env), env

    def _stage(self, tree: str | None, index: Path) -> None:
        if self.staging and (folder := self.git_folder):
            (folder / _STAGED).unlink(missing_ok=True)
            # Without the note, `fill` looks at every file.
            with suppress(FileNotFoundError):
                if tree:
                    copy_index(index, folder / "index.staged")
                    os.replace(folder / "index.staged", folder / "index")
                    (folder / _STAGED).write_text(tree)

    def _unchanged(self) -> tuple[str, Path] | None:
        """The tree and the index of the last reading, if it still holds. Finding that out writes nothing."""
        last_read = self._last_read
        for kept in self._readings(last_read):
            words = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
            with suppress(git.GitFailed):
                listed = self._git(*words, env={"GIT_INDEX_FILE": str(kept)}).fields
                # To git, an index that another reader has just replaced is an empty one.
                if all(each[1] == " " for each in listed) and kept.exists():
                    return kept.name.removeprefix(last_read), kept
        return None

    def _readings(self, prefix: str) -> list[Path]:
        found = entries(self.git_folder) if self.git_folder else ()
        return [Path(entry.path) for entry in found if entry.name.startswith(prefix)]

    def _keep_reading(self, name: str, index: Path) -> None:
        with suppress(OSError):
            if folder := self.git_folder:
                for older in self._readings(_LAST_READ):
                    older.unlink()
                copy_index(index, copy := folder / (_LAST_READ + os.urandom(4).hex()))
                os.replace(copy, folder / name)

    def _add(self, like: str, last_read: str, env: Mapping[str, str]) -> str | None:
        """None if the files include another repository, which git would record as a bare pointer."""
        done = self._git("add", "-A", "--sparse", "--verbose", env=env).text.splitlines()
        tree = self._git("write-tree", env=env).text
        added = trees.changes_of_result(self.repository, like, tree).values()
        if any(new and new.mode == trees.SUBMODULE for _, new in added):
            return None
        # A tracked file that is ignored could come back unseen by an index that has dropped it.
        if all(each.startswith("add ") for each in done):
            self._keep_reading(last_read + tree, Path(env["GIT_INDEX_FILE"]))
        return tree

    def _add_slowly(self, like: str, env: Mapping[str, str]) -> str:
        """Starts from a new index, and takes the files of inner repositories as ordinary files."""
        Path(env["GIT_INDEX_FILE"]).unlink(missing_ok=True)
        self._git("read-tree", "--reset", like, env=env)
        self._git("add", "-u", "--sparse", env=env)
        empty = trees.Entry("100644", self._git("hash-object", "-w", "--stdin", env=env).text)
        seen: set[str] = set()
        while inner := {
            name
            for name in self._git("ls-files", "-z", "--others", "--exclude-standard", env=env).fields
            if name.endswith("/") and name not in seen
        }:
            # Git looks inside a folder once the index has a file there. `add` then drops that file again.
            marks = trees.index_info({f"{name}.nexus-tui-mark": empty for name in inner}, like)
            self._git("update-index", "-z", "--index-info", input=marks, env=env)
            seen |= inner
        self._git("add", "-A", "--sparse", env=env)
        return self._git("write-tree", env=env).text

    def _git(
        self, *words: str, input: bytes = b"", ok: tuple[int, ...] = (0,), env: Mapping[str, str] = {}
    ) -> git.Output:
        known = self.git_folder if self._is_known else None
        place = {"GIT_DIR": str(known or self.repository.common), "GIT_WORK_TREE": str(self.path)}
        if not known and "GIT_INDEX_FILE" not in env:
            raise git.GitFailed(f"git no longer knows the worktree {self.path}")
        return git.run(
            self.path,
            *words,
            input=input,
            ok=ok,
            env={**place, **env},
            config=_SETTINGS,
            seconds=LONG_SECONDS,
        )


def delete_folder(path: Path) -> None:
    """Also deletes the read-only folders that some package managers make."""
    for folder, inner, _ in os.walk(path):
        for name in inner:
            if not os.path.islink(each := os.path.join(folder, name)):
                with suppress(OSError):
                    os.chmod(each, 0o700)
    with suppress(FileNotFoundError):
        shutil.rmtree(path)

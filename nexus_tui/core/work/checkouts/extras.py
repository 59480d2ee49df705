"""The files that a worktree is given on top of its commit, and that are no part of the task's result."""

import filecmp
import os
import shutil
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository

INCLUDE_FILE = ".worktreeinclude"


@dataclass
class Extras:
    """It is kept in a file beside the worktree."""

    included: list[str] = field(default_factory=list)
    """Copies of the user's ignored files."""
    documents: list[str] = field(default_factory=list)
    """Copies of the files of a change that is not committed."""
    given: dict[str, str] = field(default_factory=dict)
    """The id that each document, and each file that `setup` wrote, had at first. It is empty for a deleted file."""

    @staticmethod
    def file(worktree: Path) -> Path:
        return worktree.with_name(f"{worktree.name}.json")

    @classmethod
    def load(cls, worktree: Path) -> "Extras":
        found = load_record(
            cls.file(worktree), lambda raw: cls(raw["included"], raw["documents"], raw["given"])
        )
        if found is None and os.path.lexists(cls.file(worktree)):
            # Without it, a copied secret could be taken for the agent's work.
            raise Error(f"{cls.file(worktree)} cannot be read")
        return found or cls()

    def save(self, worktree: Path) -> None:
        save_record(self.file(worktree), asdict(self), sync=self != Extras())


def included_files(repository: Repository) -> list[str]:
    """The user's files that are both ignored and named by `.worktreeinclude`."""
    top = repository.top
    if not os.path.isfile(top / INCLUDE_FILE):
        return []
    words = ("ls-files", "-z", "--others", "--ignored", f"--exclude-from={INCLUDE_FILE}")
    named = [path for path in git.look(top, *words, seconds=LONG_SECONDS).fields if not path.endswith("/")]
    # The leading dot keeps a name that starts with a colon from being read as a pattern.
    asked = os.fsencode("".join(f"./{path}\0" for path in named))
    ignored = git.look(top, "check-ignore", "-z", "--stdin", input=asked, ok=(0, 1), seconds=LONG_SECONDS)
    return [path.removeprefix("./") for path in ignored.fields]


def uncommitted_documents(top: Path, worktree: Path, change: Path | None) -> list[str]:
    """The change's files that the worktree lacks or has otherwise, with the OpenSpec root if it lacks that too."""
    if change is None or not change.is_relative_to(top):
        return []
    root = change.parents[1]
    wanted = list(_files_in(change))
    if not os.path.isdir(worktree / root.relative_to(top)):
        wanted += (file for file in _files_in(root) if not file.is_relative_to(change.parent))
    paths = (str(file.relative_to(top)) for file in wanted if file.is_file())
    return [
        path
        for path in paths
        if not ((worktree / path).is_file() and filecmp.cmp(top / path, worktree / path, False))
    ]


def copy_in(top: Path, worktree: Path, paths: Collection[str]) -> None:
    """Nothing that an agent does to a copy can reach the original."""
    for path in sorted(paths, key=lambda path: os.path.islink(top / path)):
        source, target = top / path, worktree / path
        if not remove(worktree, path):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if os.path.islink(source) and _stays_inside(worktree, target.parent / os.readlink(source)):
            os.symlink(os.readlink(source), target)
        elif os.path.isdir(source):
            shutil.copytree(source, target, ignore_dangling_symlinks=True)
        elif os.path.isfile(source):
            shutil.copy2(source, target)


def remove(worktree: Path, path: str) -> bool:
    """False if the path leads out of the worktree through a link, and so must be left alone."""
    target = worktree / path
    if not Path(os.path.realpath(target.parent)).is_relative_to(worktree):
        return False
    if os.path.isdir(target) and not os.path.islink(target):
        shutil.rmtree(target)
    elif os.path.lexists(target):
        target.unlink()
    return True


def _stays_inside(worktree: Path, destination: Path) -> bool:
    return os.path.exists(destination) and Path(os.path.realpath(destination)).is_relative_to(worktree)


def _files_in(folder: Path) -> Iterator[Path]:
    return (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)

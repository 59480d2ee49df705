"""Takes over what 0.2.0 left in a repository: its linked worktrees."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.disk.files import entries
from nexus_tui.core.base.disk.records import load_record
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.folder import private_git
from nexus_tui.core.work.checkouts.folder.copying import delete, fingerprint
from nexus_tui.core.work.checkouts.folder.given import Given
from nexus_tui.core.work.checkouts.folder.worktree import Worktree, pool_folder
from nexus_tui.core.work.checkouts.repository import Repository, copy_index, explained
from nexus_tui.core.work.checkouts.task_lists import Box, TaskLists


def upgrade(home: Home, repository: Repository, lists: TaskLists) -> None:
    """Gives each a git of its own, and leaves its files as they are. After a kill, it can be done again."""
    with explained(repository.common):
        for pool in home.all_worktrees:
            for record in (pool / pool_folder(home, repository).name).glob("*.json"):
                if not record.with_suffix(".index").exists():
                    _convert_record(repository, lists, record)
        for folder, linked in list(_linked_worktrees(home, repository)):
            if os.path.isdir(folder):
                _convert(Worktree(repository, folder), linked)
            delete(linked / "gitdir")
            delete(linked)


def _linked_worktrees(home: Home, repository: Repository) -> Iterator[tuple[Path, Path]]:
    """Each with the folder in which the user's git knows it."""
    for entry in entries(repository.common / "worktrees"):
        with suppress(OSError):
            named = os.fsdecode(Path(entry.path, "gitdir").read_bytes()).rstrip("\n")
            folder = Path(os.path.realpath(Path(entry.path, named).parent))
            if folder.parent.parent in home.all_worktrees:
                yield folder, Path(entry.path)


def _convert_record(repository: Repository, lists: TaskLists, record: Path) -> None:
    old = load_record(record, lambda raw: (raw["included"], raw["documents"], raw["given"]))
    if old:
        _given(repository, lists, *old).save(record.with_suffix(""))


def _convert(worktree: Worktree, linked: Path) -> None:
    repository, own = worktree.repository, worktree.private_git
    head = repository.resolve(f"worktrees/{linked.name}/HEAD") or git.head(repository.top) or "HEAD"
    settings = private_git.settings_of(repository)
    sparse = os.path.exists(linked / "info/sparse-checkout")
    delete(Path(f"{worktree.index}.lock"))
    worktree.git.run("read-tree", head)
    worktree.git.run("update-index", "-q", "--ignore-submodules", "--refresh", ok=(0, 1))
    private_git.make(worktree, head, settings, sparse=sparse)
    (own / "logs").mkdir()
    for name in ("logs/HEAD", "nexus-tui-workspace", "info/sparse-checkout"):
        with suppress(FileNotFoundError):
            shutil.copyfile(linked / name, own / name)
    with suppress(FileNotFoundError):
        copy_index(linked / "index", own / "index")


def _given(
    repository: Repository, lists: TaskLists, included: list[str], documents: list[str], ids: dict[str, str]
) -> Given:
    def ticked(path: str) -> list[Box]:
        if not (lists.is_task_file(path) and ids.get(path)):
            return []
        return sorted(lists.ticked(trees.read(repository, trees.TreeEntry("100644", ids[path]))))

    files = {path: fingerprint(repository.top / path) for path in included}
    return Given(files, rewritten=ids, documents={path: ticked(path) for path in documents}, set_up=True)

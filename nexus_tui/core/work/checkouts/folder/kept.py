"""Plain copies, outside git, of what a snapshot cannot hold. They last as long as the snapshot."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from nexus_tui.core.base.disk.files import entries, walk
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.home import Home
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.folder.copying import delete, fingerprint, is_folder, make_parents, mirror
from nexus_tui.core.work.checkouts.repository import Repository, explained

_LFS = ".git-lfs"
_LARGEST_POINTER = 1024


def save(home: Home, ref: str, checkout: Path, paths: Iterable[str]) -> None:
    folder = home.kept_with(ref)
    for path in (path for path in paths if fingerprint(checkout / path)):
        with explained(folder):
            make_folder(folder, 0o700)
            _make_room(folder, path)
            _copy_whole(checkout / path, folder / path)


def restore(home: Home, ref: str, checkout: Path, paths: Iterable[str]) -> None:
    folder = home.kept_with(ref)
    for path in paths:
        files = (
            (Path(each.path) for each in walk(folder / path)) if is_folder(folder / path) else [folder / path]
        )
        for file in files:
            name = str(file.relative_to(folder))
            if not is_folder(file) and not is_folder(checkout / name) and make_parents(checkout, name):
                # One that has stayed in a build folder would pass for given, by its age.
                delete(checkout / name)
                mirror(file, checkout / name)


def save_lfs(home: Home, ref: str, repository: Repository, base: str, tree: str) -> None:
    """`git lfs prune` deletes content that only a snapshot refers to."""
    if not os.path.isdir(store := _lfs_store(repository)):
        return
    ids = [new.id for _, new in trees.changes(repository, base, tree).values() if new and new.is_file]
    small = [id for id, size in repository.sizes(ids).items() if size < _LARGEST_POINTER]
    for content in repository.contents(small).values():
        if found := re.match(rb"version https://git-lfs.*\noid sha256:([0-9a-f]{64})\n", content, re.DOTALL):
            oid = found[1].decode()
            with explained(home.kept_with(ref)):
                make_folder(home.kept_with(ref) / _LFS, 0o700)
                _copy_whole(store / oid[:2] / oid[2:4] / oid, home.kept_with(ref) / _LFS / oid)


def restore_lfs(home: Home, ref: str, repository: Repository) -> None:
    for entry in entries(home.kept_with(ref) / _LFS):
        file = _lfs_store(repository) / entry.name[:2] / entry.name[2:4] / entry.name
        if not file.exists():
            with explained(file):
                make_folder(file.parent)
                _copy_whole(Path(entry.path), file)


def _lfs_store(repository: Repository) -> Path:
    return repository.common / (repository.setting("lfs.storage") or "lfs") / "objects"


def _copy_whole(source: Path, target: Path) -> None:
    """An earlier copy stays until the new one is complete."""
    if fingerprint(source) not in ("", fingerprint(target)):
        mirror(source, partial := target.with_name(".nexus-tui-copying"))
        if is_folder(target):
            delete(target)
        partial.replace(target)


def _make_room(folder: Path, path: str) -> None:
    """An earlier copy of a file that has since become a folder is renamed."""
    for parent in reversed(Path(path).parents[:-1]):
        if os.path.lexists(folder / parent) and not is_folder(folder / parent):
            os.replace(folder / parent, f"{folder / parent}.earlier")
        (folder / parent).mkdir(exist_ok=True)

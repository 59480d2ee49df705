"""Faithful copies of files and folders, and deleting them. No link is ever written through."""

import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base.disk.files import entries


def is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def fingerprint(path: Path) -> str:
    """It differs once the file has been written, and a copy has that of its original. Empty if there is none."""
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f"{found.st_mode:o} {found.st_size} {found.st_mtime_ns}"


def make_parents(top: Path, path: str) -> bool:
    """False if a file or a link stands where one of the folders would go."""
    for parent in reversed(Path(path).parents[:-1]):
        if not os.path.lexists(top / parent):
            (top / parent).mkdir()
        elif not is_folder(top / parent):
            return False
    return True


def copy_link(source: Path, target: Path) -> None:
    os.symlink(os.readlink(source), target)


def mirror(source: Path, target: Path, link: Callable[[Path, Path], None] = copy_link) -> None:
    """Makes `target` the same as `source`, with modes, links and empty folders. Files that agree are skipped."""
    if not is_folder(source):
        if os.path.islink(source):
            delete(target)
            link(source, target)
        elif os.path.isfile(source) and fingerprint(source) != fingerprint(target):
            delete(target)
            shutil.copy2(source, target)
        return
    if not is_folder(target):
        delete(target)
        target.mkdir()
    target.chmod(stat.S_IRWXU)
    names = os.listdir(source)
    for name in set(os.listdir(target)).difference(names):
        delete(target / name)
    for name in names:
        mirror(source / name, target / name, link)
    shutil.copymode(source, target)


def delete(path: Path) -> None:
    """A file, a link or a folder, also the read-only ones that some package managers make."""
    if not is_folder(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        _open_up(path)
        shutil.rmtree(path)


def _open_up(folder: Path) -> None:
    folder.chmod(stat.S_IRWXU)
    for entry in entries(folder):
        if entry.is_dir(follow_symlinks=False):
            _open_up(Path(entry.path))

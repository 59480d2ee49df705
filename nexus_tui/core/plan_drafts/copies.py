"""The folder that the planner reads: a copy of the project that is thrown away afterwards."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from nexus_tui.core.base import git, limits
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.log import surviving
from nexus_tui.core.work.checkouts.checking import clean
from nexus_tui.core.work.checkouts.repository import Repository

_MOST_FILES = 20_000
_NOT_SOURCE = {"node_modules", "__pycache__", "venv", "target", "dist"}


@contextmanager
def readable_copy(root: Path) -> Iterator[Path]:
    """Of the last commit, from which the tasks will start. With none, it is of the files as they are."""
    if git.top_level(root) and (commit := Git(root).ask("rev-parse", "--verify", "--quiet", "HEAD^{commit}")):
        repository = Repository.around(root)
        with clean.throwaway(repository, commit) as top:
            if (folder := top / root.relative_to(repository.top)).is_dir():
                yield folder
                return
    with tempfile.TemporaryDirectory(prefix="nexus-tui-plan-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        for path in islice(_sources(root), _MOST_FILES):
            with surviving(OSError):
                copy = folder / path.relative_to(root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
        yield folder


def _sources(root: Path) -> Iterator[Path]:
    """With no git to say what belongs to the project, hidden files stay out, since they may hold keys."""
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(each for each in folders if each[0] != "." and each not in _NOT_SOURCE)
        for path in (Path(parent, name) for name in names if name[0] != "."):
            with surviving(OSError):
                if path.is_file() and not path.is_symlink() and path.stat().st_size <= limits.MIB:
                    yield path

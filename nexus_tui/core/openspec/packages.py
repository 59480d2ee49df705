"""Finds the roots that the packages of a monorepo have of their own."""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.text import locale_order
from nexus_tui.core.openspec.roots import Root, has_planning
from nexus_tui.core.openspec.settings import config_file, read_project_config

FRESH_SECONDS = 20
_GIT_SECONDS = 5
# A root in one of these is someone else's, or an example, even if it is committed.
_SKIPPED = frozenset(("node_modules", "vendor", "third_party", "fixtures", "__fixtures__", "testdata"))
# Without git nothing says what is ignored, so the search skips the usual output folders and is kept short.
_OUTPUT = frozenset(("build", "dist", "target", "venv", "__pycache__"))
_DEEPEST, _MOST_FOLDERS = 4, 2000


class PackageFinder:
    """Searches again at most every `FRESH_SECONDS`, or as soon as git's index changes."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._names: list[str] = []
        self._searched: tuple[float, files.Stamp | None] | None = None

    def roots(self) -> list[Root]:
        folder = git.git_folder(self._top)
        index, now = files.stamp(folder / "index") if folder else None, time.monotonic()
        if self._searched is None or now - self._searched[0] > FRESH_SECONDS or index != self._searched[1]:
            self._searched = (now, index)
            try:
                found = set(self._ask_git() if folder else self._walk())
            except git.GitFailed:
                found = set(self._walk())
            self._names = sorted(found, key=locale_order)
        roots = (Root(self._top / name, package=name) for name in self._names)
        return [root for root in roots if _is_in_use(root)]

    def _ask_git(self) -> Iterator[str]:
        words = (
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
            "--",
            ":(glob)*/**/openspec/**",
        )
        for name in Git(self._top).look(*words, seconds=_GIT_SECONDS).fields:
            package = f"/{name}".partition("/openspec/")[0][1:]
            if package and not any(map(_is_skipped, package.split("/"))):
                yield package

    def _walk(self) -> Iterator[str]:
        waiting = deque([""])
        for _ in range(_MOST_FOLDERS):
            if not waiting:
                return
            name = waiting.popleft()
            for entry in files.entries(self._top / name):
                if entry.name == "openspec":
                    yield from [name] if name else []
                elif (
                    entry.is_dir(follow_symlinks=False)
                    and not (_is_skipped(entry.name) or entry.name in _OUTPUT)
                    and name.count("/") + 1 < _DEEPEST
                    # A repository inside a plain folder is another project, not a package.
                    and not os.path.lexists(os.path.join(entry.path, ".git"))
                ):
                    waiting.append(os.path.join(name, entry.name))


def likely_places(roots: Iterable[Root]) -> Iterator[str]:
    """The paths that change when a package beside a known one is added, or gains a root."""
    for parent in {root.path.parent for root in roots if root.package}:
        yield str(parent)
        yield from (f"{entry.path}/openspec" for entry in files.entries(parent) if files.is_folder(entry))


def _is_skipped(folder: str) -> bool:
    return folder.startswith(".") or folder in _SKIPPED


def _is_in_use(root: Root) -> bool:
    """A folder of source code may be called `openspec` too, and a config alone may only point to a store."""
    return has_planning(root) or bool(config_file(root.folder) and not read_project_config(root.folder).store)

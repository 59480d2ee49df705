"""Sorts a checkout's untracked files into those that git would add, ignored ones, and what a tool has generated."""

import os
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base.disk.files import walk
from nexus_tui.core.work.checkouts.folder.copying import is_folder
from nexus_tui.core.work.checkouts.folder.worktree import Worktree, listing

_DEPENDENCIES = (
    *("node_modules", "bower_components", ".pnpm-store", ".venv", ".tox", ".nox", ".eggs", ".gradle", "Pods"),
    *(".terraform", ".dart_tool", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".angular"),
    *(".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".stack-work", "DerivedData"),
)
_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")
"""Tools put one of these into a folder that they can make again."""
# Deeper in a project, a folder of such a name is as likely to be source that a pattern has caught by mistake.
_OUTPUT = ("build", "_build", ".build", "dist", "out", "target", "obj", "coverage", "htmlcov")
_BUILT = (*_OUTPUT, "vendor", "deps")
_MANIFESTS = (
    *("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "build.gradle"),
    *("build.gradle.kts", "Gemfile", "composer.json", "mix.exs", "CMakeLists.txt", "Package.swift"),
)
_FEW_FILES, _FEW_BYTES = 20, 1 << 20
_LITTER = ("__pycache__", "*.pyc", "*.o", "*.class", "*.egg-info", "*.tsbuildinfo", ".coverage", ".DS_Store")


class Untracked(NamedTuple):
    plain: list[str]
    """Files that are not ignored, also those inside another repository."""
    ignored: list[str]
    """Ignored files that may be someone's work."""
    generated: list[str]
    """Ignored dependency and build folders. They are not looked into."""
    tops: list[str]
    """The uppermost files and folders, which together hold all of these."""


def listed(worktree: Worktree, index: Path) -> list[str]:
    """The untracked files and folders, ignored or not. Nothing inside such a folder is named."""
    found = worktree.git.on_index(index).run("ls-files", "-z", "--others", "--directory").fields
    return [path.removesuffix("/") for path in found]


def sort_out(worktree: Worktree, paths: Iterable[str], *, all_is_saved: bool = False) -> Untracked:
    """A small build folder may be source, so it counts as generated only if `all_is_saved`."""
    tops = sorted(set(paths))
    found = Untracked([], [], [], tops)
    plain, ignored = split(
        worktree.path, tops, lambda asked: worktree.git.run(*CHECK_IGNORE, input=asked, ok=(0, 1)).fields
    )
    found.plain.extend(plain)
    while ignored:
        path = ignored.pop()
        if _is_litter(os.path.basename(path)):
            continue
        if not is_folder(worktree.path / path):
            found.ignored.append(path)
        elif _is_generated(worktree.path, path) and (
            all_is_saved or not _may_be_source(worktree.path / path)
        ):
            found.generated.append(path)
        else:
            ignored += _inside(worktree.path, path)
    return found


CHECK_IGNORE = ("check-ignore", "--no-index", "-z", "--stdin")


def split(top: Path, paths: Sequence[str], ask: Callable[[bytes], list[str]]) -> tuple[list[str], list[str]]:
    """The files in `paths` that are not ignored, and the uppermost paths that are. `ask` runs `CHECK_IGNORE`."""
    plain: list[str] = []
    ignored: list[str] = []
    while paths:
        # The leading dot keeps a name that starts with a colon from being read as a pattern.
        named = {path.removeprefix("./") for path in ask(listing(f"./{path}" for path in paths))}
        named.update(path for path in paths if _is_linked_worktree(top / path))
        ignored += sorted(named)
        others = [path for path in paths if path not in named]
        plain += (path for path in others if not is_folder(top / path))
        paths = [inner for path in others if is_folder(top / path) for inner in _inside(top, path)]
    return plain, ignored


def _inside(top: Path, folder: str) -> list[str]:
    """Sockets and the like are left out, as git leaves them out."""
    with os.scandir(top / folder) as found:
        usable = (each for each in found if each.is_symlink() or each.is_file() or each.is_dir())
        return [f"{folder}/{each.name}" for each in usable if each.name != ".git"]


def _is_linked_worktree(folder: Path) -> bool:
    """Some agents make one for a helper. It is a second copy of the repository, and no part of the result."""
    return (
        os.path.isfile(folder / ".git")
        and b"/worktrees/" in (folder / ".git").read_bytes().rpartition(b".git")[2]
    )


def _may_be_source(folder: Path) -> bool:
    """It is so small that its name may mislead, as with `build/release.sh`."""
    if folder.name not in _BUILT or _is_marked(folder):
        return False
    found = [*islice(walk(folder), _FEW_FILES + 1)]
    return len(found) <= _FEW_FILES and sum(os.lstat(each).st_size for each in found) <= _FEW_BYTES


def _is_litter(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in _LITTER)


def is_output(folder: Path) -> bool:
    """Whether a generated folder is made from the project's source, by a tool that may not notice deletions."""
    return folder.name in _OUTPUT and not _is_marked(folder)


def _is_marked(folder: Path) -> bool:
    return any(os.path.exists(folder / mark) for mark in _MARKS)


def _is_generated(top: Path, path: str) -> bool:
    folder = top / path
    if folder.name in _DEPENDENCIES or _is_marked(folder):
        return True
    return folder.name in _BUILT and (
        folder.parent == top or any(os.path.exists(folder.parent / name) for name in _MANIFESTS)
    )

"""Reads a checkout's files into a tree, with our own index and the user's config. No reading is ever reused."""

import filecmp
import os
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.disk.files import entries, stamp
from nexus_tui.core.base.git import Git, GitFailed
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.folder import untracked
from nexus_tui.core.work.checkouts.folder.copying import fingerprint, is_folder
from nexus_tui.core.work.checkouts.folder.given import Given, content_id_of
from nexus_tui.core.work.checkouts.folder.including import PERSONAL
from nexus_tui.core.work.checkouts.folder.untracked import Untracked
from nexus_tui.core.work.checkouts.folder.worktree import Worktree, listing
from nexus_tui.core.work.checkouts.repository import explained, scratch_index

_FEW_FILES = 50
"""Checking out this many costs less than asking git for their sizes."""


class Reading(NamedTuple):
    tree: str
    ignored: tuple[str, ...]
    """Files that were written there under an ignored name. They are not in the tree, nor are those below."""
    edited_given: tuple[str, ...]
    in_submodules: tuple[str, ...]

    @property
    def outside(self) -> tuple[str, ...]:
        return (*self.ignored, *self.edited_given, *self.in_submodules)


class _Differences(NamedTuple):
    edited: list[str]
    deleted: list[str]
    untracked: Untracked

    @property
    def paths(self) -> list[str]:
        return [*self.edited, *self.deleted, *self.untracked.plain, *self.untracked.ignored]


class _Staged(NamedTuple):
    """What the checkout's own index says that the files alone cannot."""

    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()
    skipped: frozenset[str] = frozenset()
    """Outside its sparse checkout, and so not deleted although they are not there."""


def read(worktree: Worktree, like: str) -> Reading:
    """`like` is a tree that the folder once held. It is needed only if our index is gone."""
    given = Given() if worktree.outer else Given.load(worktree.path)
    with explained(worktree.path), _index_copy(worktree, like) as index:
        # Each of these goes through the whole index, and they do not depend on each other.
        with ThreadPoolExecutor(1) as beside:
            looking = beside.submit(_differences, worktree, index)
            submodules, staged = _submodules(worktree, index), _staged(worktree, index)
            found = looking.result()
        forced = (path for path in staged.added if _is_file(worktree.path, path))
        new, left_out = _sort_out(worktree, given, {*found.untracked.plain, *forced})
        ignored, edited_ignored = _sort_out(worktree, given, set(found.untracked.ignored) - staged.added)
        edited, edited_documents = _sort_out(worktree, given, found.edited, tracked=True)
        missing = (path for path in found.deleted if path not in staged.skipped)
        deleted = [
            *_sort_out(worktree, given, missing, tracked=True)[0],
            *_no_longer_tracked(worktree, staged.removed),
        ]
        deleted += (
            path for path in submodules.keys() & staged.removed if not os.path.lexists(worktree.path / path)
        )
        # Where file names ignore case, a file that was renamed to another case is still found under its old name.
        renamed = {path.casefold() for path in staged.added}
        old_names = {
            path
            for path in staged.removed
            if path.casefold() in renamed and not _is_listed(worktree.path / path)
        }
        written = [path for path in (*new, *edited) if path not in old_names]
        tree = _write_tree(worktree.git.on_index(index), written, [*deleted, *old_names])
        inside = tuple(_in_submodules(worktree, submodules))
    ignored += (path for path in deleted if _is_file(worktree.path, path))
    return Reading(tree, tuple(sorted(ignored)), (*left_out, *edited_ignored, *edited_documents), inside)


def read_tracked(worktree: Worktree, like: str) -> str:
    """The tree of its tracked files as they are now."""
    with explained(worktree.path), _index_copy(worktree, like) as index:
        edited, deleted = _changed(worktree, index)
        return _write_tree(worktree.git.on_index(index), edited, deleted) if edited or deleted else like


@contextmanager
def giving(worktree: Worktree) -> Iterator[None]:
    """What the block writes into the checkout is noted as given, even if this process is killed meanwhile."""
    folder, given = worktree.path, Given.load(worktree.path)
    with explained(folder):
        if given.before is None:
            given.before = _differences(worktree, worktree.index).paths
            given.save(folder)
        own = set(given.before) - given.untouched(folder)
        yield
        found, given = _differences(worktree, worktree.index), Given.load(folder)
        for path in (*found.untracked.plain, *found.untracked.ignored):
            if path not in own:
                given.files[path] = fingerprint(folder / path)
        for path in (*found.edited, *found.deleted):
            if path not in own:
                given.rewritten[path] = content_id_of(folder / path)
        given.folders |= dict.fromkeys(found.untracked.generated, time.time_ns())
        given.before = None
        given.save(folder)


@contextmanager
def _index_copy(worktree: Worktree, like: str) -> Iterator[Path]:
    with scratch_index(worktree.index) as index:
        if not index.exists():
            worktree.git.on_index(index).run("read-tree", like)
        yield index


def _differences(worktree: Worktree, index: Path) -> _Differences:
    with ThreadPoolExecutor(1) as beside:
        listed = beside.submit(untracked.listed, worktree, index)
        edited, deleted = _changed(worktree, index)
    # Git does not list a folder that has taken the place of a tracked file.
    replaced = (
        path for path in deleted if _is_inside(worktree.path, path) and is_folder(worktree.path / path)
    )
    return _Differences(edited, deleted, untracked.sort_out(worktree, [*listed.result(), *replaced]))


def _changed(worktree: Worktree, index: Path) -> tuple[list[str], list[str]]:
    """The tracked files that were edited, and those that are gone. Git does not enter submodules."""
    words = ("diff-files", "-z", "--raw", "--no-renames", "--ignore-submodules=all")
    fields = worktree.git.on_index(index).run(*words).fields
    modes = {path: line[1:].split()[:2] for line, path in zip(fields[::2], fields[1::2], strict=True)}
    there = _files_among(worktree.path, modes)
    suspects = [
        path for path in there if modes[path][0] == modes[path][1] and modes[path][0].startswith("100")
    ]
    return sorted(there - _as_checked_out(worktree, index, suspects)), sorted(modes.keys() - there)


def _as_checked_out(worktree: Worktree, index: Path, paths: list[str]) -> set[str]:
    """Those that were only touched. Git may store such a file otherwise than before, as with old line ends."""
    if len(paths) > _FEW_FILES:
        paths = list(set(paths) - _resized(worktree, index, paths))
    if not paths:
        return set()
    with scratch_index() as unused:
        copies = unused.parent
        words = ("checkout-index", "-z", "--stdin", "--ignore-skip-worktree-bits", f"--prefix={copies}/")
        # Status 1 or 128 means that a filter has failed, and those files then count as edited.
        worktree.git.on_index(index).run(*words, input=listing(paths), ok=(0, 1, 128))
        filecmp.clear_cache()
        return set(filecmp.cmpfiles(copies, worktree.path, paths, shallow=False)[0])


def _resized(worktree: Worktree, index: Path, paths: list[str]) -> set[str]:
    """Those whose size is not what it was at their checkout. The index has a size of 0 where git does not know it."""
    listed = worktree.git.on_index(index).run("ls-files", "-z", "--modified", "--debug").data
    found = re.findall(rb"([^\0]+)\0(?:  .*\n)*?  size: (\d+).*\n", listed)
    sizes = {os.fsdecode(path): int(size) for path, size in found}
    stamps = ((path, stamp(f"{worktree.path}/{path}")) for path in paths if sizes.get(path))
    return {path for path, now in stamps if now and now.size != sizes[path]}


def _sort_out(
    worktree: Worktree, given: Given, paths: Iterable[str], *, tracked: bool = False
) -> tuple[list[str], list[str]]:
    """Those that are someone's own work, and those that were given and then edited. The rest are as given."""
    own, edited = list[str](), list[str]()
    personal, included = tuple(f"/{name}" for name in PERSONAL), tuple(f"{path}/" for path in given.included)
    before = None if given.before is None else set(given.before)
    for path in paths:
        file = worktree.path / path
        if path in given.rewritten and content_id_of(file) == given.rewritten[path]:
            continue
        if path in given.documents or (before is not None and path not in before):
            edited.append(path)
        elif tracked:
            own.append(path)
        elif path in given.files:
            if fingerprint(file) != given.files[path]:
                edited.append(path)
        elif not given.is_in_a_folder(worktree.path, path):
            never_lands = f"/{path}".endswith(personal) or f"{path}/".startswith(included)
            (edited if never_lands else own).append(path)
    return own, edited


def _write_tree(git: Git, written: list[str], deleted: list[str]) -> str:
    if deleted:
        git.run("update-index", "--force-remove", "-z", "--stdin", input=listing(deleted))
    if written:
        adding = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        git.run(*adding, input=listing(written))
    return git.run("write-tree").text


def _submodules(worktree: Worktree, index: Path) -> dict[str, str]:
    """Each with its commit."""
    listed = b"\0" + worktree.git.on_index(index).run("ls-files", "-z", "--stage").data
    return {
        os.fsdecode(path): id.decode() for id, path in re.findall(rb"\x00160000 (\w+) \d\t([^\0]+)", listed)
    }


def _staged(worktree: Worktree, index: Path) -> _Staged:
    theirs = worktree.private_git / "index"
    if worktree.is_sound and os.path.isfile(theirs) and theirs.read_bytes() != index.read_bytes():
        # A damaged index says nothing, and the ignored files that it named are then kept as copies.
        with log.surviving(GitFailed):
            lines = worktree.git.on_index(theirs).run("ls-files", "-z", "-t").fields
            ours = frozenset(worktree.git.on_index(index).run("ls-files", "-z").fields)
            paths = frozenset(line[2:] for line in lines)
            skipped = frozenset(line[2:] for line in lines if line.startswith("S"))
            return _Staged(paths - ours, ours - paths, skipped)
    return _Staged()


def _no_longer_tracked(worktree: Worktree, removed: Iterable[str]) -> list[str]:
    """Files that were taken out of the index and are ignored now, but were not before."""
    asked = listing(f"./{path}" for path in removed if _is_file(worktree.path, path))
    if not asked:
        return []
    now = worktree.git.run(*untracked.CHECK_IGNORE, input=asked, ok=(0, 1)).fields
    # Status 128 means that the user's folder has a link or a submodule on the way to one of them.
    always = worktree.repository.git.look(*untracked.CHECK_IGNORE, input=asked, ok=(0, 1, 128)).fields
    return [path.removeprefix("./") for path in set(now) - set(always)]


def _in_submodules(worktree: Worktree, commits: Mapping[str, str]) -> Iterator[str]:
    for path, commit in commits.items():
        if not (is_folder(worktree.path / path) and _is_inside(worktree.path, path)):
            continue
        inner = worktree.submodule(path)
        if inner and inner.index.exists():
            if os.listdir(inner.path):
                found = read(inner, commit)
                changed = trees.changes(inner.repository, commit, found.tree)
                yield from (f"{path}/{each}" for each in (*changed, *found.in_submodules))
        else:
            yield from untracked.split(worktree.path, [path], lambda _: [])[0]


def _is_listed(file: Path) -> bool:
    return any(entry.name == file.name for entry in entries(file.parent))


def _files_among(top: Path, paths: Collection[str]) -> set[str]:
    """Links count as files. It takes paths from an index that is not ours, too."""
    one_in = {os.path.dirname(path): path for path in paths}
    inside = {folder for folder, path in one_in.items() if _is_inside(top, path)}
    files = {path: f"{top}/{path}" for path in paths if os.path.dirname(path) in inside}
    return {path for path, file in files.items() if os.path.isfile(file) or os.path.islink(file)}


def _is_file(top: Path, path: str) -> bool:
    return bool(_files_among(top, [path]))


def _is_inside(top: Path, path: str) -> bool:
    parent = os.path.dirname(f"{top}/{path}")
    return os.path.realpath(parent) == parent

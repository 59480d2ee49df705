"""Fills a checkout with a tree, and removes it. The caller has saved whatever in it is worth keeping."""

import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from glob import escape
from pathlib import Path

from nexus_tui.core.base import git, log
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.folder import including, private_git, reading, untracked
from nexus_tui.core.work.checkouts.folder.copying import delete, fingerprint, is_folder
from nexus_tui.core.work.checkouts.folder.given import Given
from nexus_tui.core.work.checkouts.folder.worktree import Worktree
from nexus_tui.core.work.checkouts.repository import explained

REMOVED_SUFFIX = ".removed"


def fill(worktree: Worktree, commit: str, tree: str, *, whole: bool = False) -> list[str]:
    """Gives it the files of `tree` and a new git at `commit`, and returns the tree's folders.

    Of what else it held, only ignored dependency and build folders stay, and ignored files that are as they were
    given. It is as sparse as the user's checkout. With `whole`, only if the other files would have to be fetched.

    With `whole`, built files also go whenever a tracked file does, since few tools remove what they made from it.
    """
    with explained(worktree.path):
        if os.path.exists(worktree.index):
            # Whatever has been done to the folder, a new one works.
            with log.surviving(Error, OSError):
                return _fill(worktree, commit, tree, whole)
        remove(worktree.path)
        return _fill(worktree, commit, tree, whole)


def include(worktree: Worktree, instructions: Mapping[str, Path] = {}) -> None:
    """Copies in what `.worktreeinclude` names, and those of the instructions that it lacks."""
    top, folder, given = worktree.repository.top, worktree.path, Given.load(worktree.path)
    sources = {path: top / path for path in including.included(worktree.repository)}
    sources |= instructions
    if sources:
        tracked = worktree.git.run("ls-files", "-z").fields
        taken = {*tracked, *(str(parent) for path in tracked for parent in Path(path).parents)}
        sources = {path: source for path, source in sources.items() if path not in taken}
    if not sources and not given.included:
        return
    with reading.giving(worktree):
        for path in set(given.included) - sources.keys():
            delete(folder / path)
        including.copy_in(top, folder, sources)
        private_git.ignore(worktree, sources)
    given = Given.load(folder)
    given.included = list(sources)
    given.save(folder)


def note_env_files(worktree: Worktree, found: list[str]) -> None:
    given = Given.load(worktree.path)
    if found != given.env_files:
        given.env_files = found
        given.save(worktree.path)


def remove(folder: Path) -> None:
    """It is renamed first, so half of it is never taken for the whole."""
    aside = Path(f"{folder}{REMOVED_SUFFIX}")
    delete(aside)
    with suppress(FileNotFoundError):
        folder.rename(aside)
    for file in (*folder.parent.glob(f"{escape(folder.name)}.index*"), Given.file(folder), aside):
        delete(file)


def _fill(worktree: Worktree, commit: str, tree: str, whole: bool) -> list[str]:
    settings = private_git.settings_of(worktree.repository)
    switched_on = {
        key for key, value in dict(settings).items() if value.lower() in ("true", "yes", "on", "1")
    }
    is_partial = any(key.endswith(".promisor") for key in switched_on)
    sparse = "core.sparsecheckout" in switched_on and (is_partial or not whole)
    before = Given() if worktree.outer else Given.load(worktree.path)
    if not is_folder(worktree.path):
        delete(worktree.path)
        make_folder(worktree.path, 0o700)
    delete(Path(f"{worktree.index}.lock"))
    if before.sparse and not sparse:
        delete(worktree.index)
    only_ours = ("diff-index", "--cached", "--no-renames", "--diff-filter=A", "--name-only", tree, "--")
    loses_files = whole and worktree.index.exists() and bool(worktree.git.run(*only_ours).data)
    worktree.git.using(config={"core.sparseCheckout": str(sparse)}).run("read-tree", "--reset", "-u", tree)
    listed = worktree.repository.git.look("ls-tree", "-r", "-d", "-z", tree).fields
    folders = {path: facts.split() for facts, path in (line.split("\t", 1) for line in listed)}
    for path, (mode, _, id) in folders.items():
        if mode == trees.SUBMODULE:
            _fill_submodule(worktree, path, id, whole)
        elif os.path.lexists(f"{worktree.path}/{path}/.git"):
            delete(worktree.path / path / ".git")
    given = _sweep(worktree, before, built_too=loses_files)
    given.sparse = sparse
    if not worktree.outer:
        given.save(worktree.path)
    private_git.make(worktree, commit, settings, sparse=sparse)
    return list(folders)


def _fill_submodule(worktree: Worktree, path: str, commit: str, whole: bool) -> None:
    """One that the user has not checked out stays empty, as it is for them."""
    if not is_folder(worktree.path / path):
        return
    inner = worktree.submodule(path)
    if inner is None:
        delete(worktree.path / path)
        (worktree.path / path).mkdir()
    elif inner.repository.resolve(f"{commit}^{{commit}}"):
        if not inner.index.exists():
            delete(inner.path)
        _fill(inner, commit, commit, whole)
    else:
        raise git.GitFailed(f"The submodule {path} lacks commit {commit[:7]}. Run `git submodule update`")


def _sweep(worktree: Worktree, before: Given, *, built_too: bool) -> Given:
    """Deletes the untracked files that may not stay, and returns the record of the others."""
    found = untracked.sort_out(worktree, untracked.listed(worktree, worktree.index), all_is_saved=True)
    folder = worktree.path
    files = {
        path: was
        for path in found.ignored
        if (was := before.files.get(path)) == fingerprint(folder / path) and was
    }
    generated = found.generated
    if built_too:
        copied = tuple(f"{path}/" for path in before.included)
        files = {path: was for path, was in files.items() if f"{path}/".startswith(copied)}
        generated = [path for path in generated if not untracked.is_output(folder / path)]
    staying = {*files, *generated}
    holding = {str(parent) for path in staying for parent in Path(path).parents}
    for path in found.tops:
        _delete_but(folder, path, staying, holding)
    folders = dict.fromkeys(generated, time.time_ns())
    included = [
        path for path in before.included if path in staying or (path in holding and path in found.tops)
    ]
    return Given(files, folders, included=included, owes_teardown=before.owes_teardown)


def _delete_but(top: Path, path: str, staying: Collection[str], holding: Collection[str]) -> None:
    if path in holding:
        (top / path).chmod((top / path).stat().st_mode | 0o700)
        for name in os.listdir(top / path):
            _delete_but(top, f"{path}/{name}", staying, holding)
    elif path not in staying:
        delete(top / path)

"""Writes a landing's files into the user's checkout, so that a save at any moment of it wins.

Git checks all files first and then overwrites them blindly, which for a large landing leaves seconds in between.
Here each file is prepared aside, the old one is moved away and only then compared, and the new one replaces nothing.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from nexus_tui.core.base.disk.files import walk
from nexus_tui.core.base.git import Git
from nexus_tui.core.work.checkouts import trees
from nexus_tui.core.work.checkouts.folder.copying import delete, fingerprint, is_folder, make_parents
from nexus_tui.core.work.checkouts.folder.given import content_id_of
from nexus_tui.core.work.checkouts.folder.worktree import listing
from nexus_tui.core.work.checkouts.repository import Repository, explained, scratch_index
from nexus_tui.core.work.landing.obstacles import git_in, in_the_way, index_of

Touched = Mapping[str, trees.Change]


def as_they_are(checkout: Path, touched: Touched) -> dict[str, str]:
    """Take this before looking for the user's edits."""
    return {path: fingerprint(checkout / path) for path, (old, _) in touched.items() if _is_file(old)}


def write(users: Git, old: str, new: str, touched: Touched, seen: Mapping[str, str]) -> None:
    """`users` works on a copy of the index. After an error, `put_back` is due. In any case, `tidy` is."""
    checkout, spare = users.folder, _spare_folder(users.folder)
    # A tracked file that is not there lies outside a sparse checkout.
    present = {path for path, was in seen.items() if was}
    wanted = [path for path, (_, entry) in touched.items() if _is_file(entry) and seen.get(path) != ""]
    users.run("read-tree", "-m", "-i", old, new)
    added = {path: touched[path].new for path in wanted if path not in seen}
    if outside := _outside_sparse_checkout(checkout, added, new):
        users.run("update-index", "--skip-worktree", "-z", "--stdin", input=listing(outside))
        wanted = [path for path in wanted if path not in outside]
    words = ("checkout-index", "-z", "--stdin", "--ignore-skip-worktree-bits", f"--prefix={spare}/new/")
    users.run(*words, input=listing(wanted))
    with explained(checkout):
        for path in sorted(present, key=lambda path: touched[path].new is not None):
            (spare / "old" / path).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                os.rename(checkout / path, spare / "old" / path)
            _refuse_if_saved(spare, seen, [path])
            if _is_file(touched[path].new):
                _place(spare / "new" / path, checkout, path)
        _remove_empty(checkout, (path for path, change in touched.items() if not change.new))
        for path in (path for path in wanted if path not in present):
            _place(spare / "new" / path, checkout, path)
        for path, (_, entry) in touched.items():
            if entry and not _is_file(entry) and make_parents(checkout, path):
                (checkout / path).mkdir(exist_ok=True)
    users.run("update-index", "-q", "--unmerged", "--refresh", ok=(0, 1))
    # An editor may have had one of them open when it was moved.
    _refuse_if_saved(spare, seen, present)


def put_back(repository: Repository, users: Git, touched: Touched) -> None:
    """Restores the files that `write` may have replaced. One that the user has changed since stays as it is."""
    checkout, originals = users.folder, _spare_folder(users.folder) / "old"
    with explained(checkout):
        written = [
            path for path, (_, new) in touched.items() if new and _holds(repository, checkout, path, new)
        ]
        for path in written:
            os.unlink(checkout / path)
        _remove_empty(checkout, written)
        for path, (old, _) in touched.items():
            original = originals / path
            if _is_file(old) and os.path.lexists(original) and make_parents(checkout, path):
                with suppress(FileExistsError):
                    _move_to_free_name(original, checkout / path)
    missing = (path for path, (old, _) in touched.items() if old and not os.path.lexists(checkout / path))
    # Status 1 means that something of the user's now stands where a file would go.
    users.run("checkout-index", "-q", "-u", "-z", "--stdin", input=listing(missing), ok=(0, 1))


def tidy(checkout: Path) -> None:
    with explained(checkout):
        delete(_spare_folder(checkout))


def _spare_folder(checkout: Path) -> Path:
    """Files can be moved only within one file system."""
    own = index_of(checkout).parent
    return (
        own / "nexus-tui-landing"
        if own.stat().st_dev == checkout.stat().st_dev
        else checkout / ".nexus-tui-landing"
    )


def _outside_sparse_checkout(
    checkout: Path, added: Mapping[str, trees.TreeEntry | None], any_id: str
) -> set[str]:
    """Git applies its patterns only as it fills a folder, so it fills a scratch one with these files."""
    if not (added and os.path.exists(index_of(checkout).parent / "info/sparse-checkout")):
        return set()
    with scratch_index() as index:
        (folder := index.with_name("files")).mkdir()
        place = {"GIT_DIR": str(index_of(checkout).parent), "GIT_WORK_TREE": str(folder)}
        scratch = git_in(folder, index).using(place)
        scratch.run("update-index", "-z", "--index-info", input=trees.index_info(added, any_id))
        tree = scratch.run("write-tree").text
        scratch.run("read-tree", "--reset", "-u", tree)
        return {path for path in added if not os.path.lexists(folder / path)}


def _is_file(entry: trees.TreeEntry | None) -> bool:
    """Or a link."""
    return entry is not None and entry.mode != trees.SUBMODULE


def _refuse_if_saved(spare: Path, seen: Mapping[str, str], paths: Iterable[str]) -> None:
    if saved := sorted(path for path in paths if fingerprint(spare / "old" / path) != seen[path]):
        raise in_the_way(saved)


def _place(source: Path, checkout: Path, path: str) -> None:
    target = checkout / path
    if not make_parents(checkout, path):
        raise in_the_way([path])
    if is_folder(target):
        with suppress(OSError):
            for folder in reversed([target, *(Path(each.path) for each in walk(target))]):
                os.rmdir(folder)
    try:
        _move_to_free_name(source, target)
    except FileExistsError:
        raise in_the_way([path]) from None


def _move_to_free_name(source: Path, target: Path) -> None:
    """Raises FileExistsError, where a rename would replace what is there."""
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        if os.path.lexists(target):
            raise FileExistsError(target) from None
        # Some file systems have no hard links.
        os.rename(source, target)
    delete(source)


def _remove_empty(checkout: Path, paths: Iterable[str]) -> None:
    """The folders that these paths leave empty, and an empty submodule."""
    for path in paths:
        for folder in (Path(path), *Path(path).parents[:-1]):
            with suppress(OSError):
                os.rmdir(checkout / folder)


def _holds(repository: Repository, checkout: Path, path: str, entry: trees.TreeEntry) -> bool:
    file = checkout / path
    if not _is_file(entry) or os.path.realpath(file.parent) != str(file.parent) or not content_id_of(file):
        return False
    if content_id_of(file) == entry.id:
        return True
    if os.path.islink(file):
        return os.fsencode(os.readlink(file)) == trees.read(repository, entry)
    filtered = Git(checkout).run("cat-file", "--filters", f"--path={path}", entry.id, ok=(0, 128))
    return not filtered.status and filtered.data == file.read_bytes()

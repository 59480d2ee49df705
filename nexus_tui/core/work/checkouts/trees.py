"""Compares, edits and merges git trees. Nothing here touches a checkout or its index."""

import os
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from nexus_tui.core.base import git
from nexus_tui.core.work.checkouts.repository import LONG_SECONDS, Repository, scratch_index
from nexus_tui.core.work.store.results import ChangedFile

SUBMODULE, FOLDER = "160000", "040000"
_STATUSES: dict[str, Literal["added", "modified", "deleted", "renamed"]] = {
    "A": "added",
    "D": "deleted",
    "R": "renamed",
}


class TreeEntry(NamedTuple):
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class Change(NamedTuple):
    """One path in two trees. None means that it is not there."""

    old: TreeEntry | None
    new: TreeEntry | None


class Merged(NamedTuple):
    tree: str
    conflicts: tuple[str, ...]
    """If there are any, the tree holds conflict markers."""
    messages: tuple[str, ...]


class _Compared(NamedTuple):
    path: str
    old_path: str | None
    status: Literal["added", "modified", "deleted", "renamed"]
    change: Change
    added: str
    removed: str


@lru_cache(maxsize=8)
def changes(repository: Repository, old: str, new: str, *options: str) -> Mapping[str, Change]:
    """Every path that differs between two objects, given by their ids. A rename is a deletion and an addition."""
    if old == new:
        return {}
    fields = _diff(repository, "-z", "--raw", "--no-renames", *options, old, new).fields
    return {path: _change(line) for line, path in zip(fields[::2], fields[1::2], strict=True)}


def changes_of_result(repository: Repository, old: str, new: str) -> dict[str, Change]:
    """`changes`, for two objects whose `changed_files` are needed too. Git then compares them only once."""
    found = {}
    for each in _compare(repository, old, new):
        if each.old_path:
            found[each.old_path] = each.change._replace(new=None)
        found[each.path] = each.change._replace(old=None) if each.old_path else each.change
    return found


def changed_files(repository: Repository, old: str, new: str) -> tuple[ChangedFile, ...]:
    """The list that a person reviews, with renames found and lines counted."""
    compared = _compare(repository, old, new)
    sizes = repository.sizes([entry.id for each in compared for entry in each.change if entry])
    return tuple(
        ChangedFile(
            path=path,
            old_path=old_path,
            status=status,
            binary=added == "-",
            added=0 if added == "-" else int(added),
            removed=0 if removed == "-" else int(removed),
            size=max(sizes.get(entry.id, 0) for entry in change if entry),
        )
        for path, old_path, status, change, added, removed in compared
    )


def patch(repository: Repository, old: str, new: str) -> bytes:
    """The unified diff."""
    return _diff(repository, "--patch", "-M", old, new).data


def entry_at(repository: Repository, tree: str, path: str) -> TreeEntry | None:
    found = repository.git.look("--literal-pathspecs", "ls-tree", "-z", tree, "--", path).fields
    return TreeEntry(*found[0].split(maxsplit=3)[0:3:2]) if found else None


def read(repository: Repository, entry: TreeEntry) -> bytes:
    return repository.git.look("cat-file", "blob", entry.id).data


def store(repository: Repository, data: bytes) -> str:
    """The id of a file with this content."""
    return repository.git.run("hash-object", "-w", "--stdin", input=data).text


def rewritten(repository: Repository, entry: TreeEntry, data: bytes) -> TreeEntry:
    return entry._replace(id=store(repository, data))


def edited(repository: Repository, tree: str, entries: Mapping[str, TreeEntry | None]) -> str:
    """The tree with these entries put in, and those that are None taken out."""
    if not entries:
        return tree
    with scratch_index() as index:
        plain = {"core.splitIndex": "false", "core.sparseCheckout": "false", "core.hooksPath": os.devnull}
        editor = repository.git.using(config=plain).on_index(index)
        editor.run("read-tree", tree, seconds=LONG_SECONDS)
        editor.run("update-index", "-z", "--index-info", input=index_info(entries, tree))
        return editor.run("write-tree", seconds=LONG_SECONDS).text


def index_info(entries: Mapping[str, TreeEntry | None], any_id: str) -> bytes:
    """The input of `update-index -z --index-info`. Removals come first, to make room for what replaces them."""
    removal = TreeEntry("0", "0" * len(any_id))
    ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
    return os.fsencode("".join(f"{' '.join(entry or removal)}\t{path}\0" for path, entry in ordered))


def merge(repository: Repository, base: str, ours: str, theirs: str, *, trial: bool = False) -> Merged:
    """Applies the changes from the commit `base` to `theirs` on top of `ours`.

    The base is given, not searched for, so commits that the user has reset or rebased away do not come back.
    """
    sides = [repository.private_commit(side, [base], "Merge") for side in (ours, theirs)]
    words = ("merge-tree", "--write-tree", "-z", "--name-only", *sides)
    output = (repository.git.look if trial else repository.git.run)(*words, ok=(0, 1), seconds=LONG_SECONDS)
    if not output.fields:
        raise git.GitFailed("git could not merge. Landing needs git 2.38 or newer")
    tree, *rest = output.fields
    paths = tuple(rest[: rest.index("")] if "" in rest else rest)
    said = (
        each.strip().replace(sides[0], "the branch").replace(sides[1], "your work")
        for each in rest[len(paths) :]
        if each.startswith("CONFLICT") and each.endswith("\n")
    )
    # Some conflicts, such as a folder that was split by renames, belong to no single file.
    return Merged(tree, paths or ((".",) if output.status else ()), tuple(said))


@lru_cache(maxsize=8)
def _compare(repository: Repository, old: str, new: str) -> list[_Compared]:
    fields = iter(_diff(repository, "-z", "--raw", "--numstat", "-M", old, new).fields)
    named, counts = [], []
    for field in fields:
        if field.startswith(":"):
            status = _STATUSES.get(field.split()[4][0], "modified")
            old_path = next(fields) if status == "renamed" else None
            named.append((next(fields), old_path, status, _change(field)))
        else:
            added, removed, path = field.split("\t", 2)
            counts.append((added, removed))
            if not path:
                next(fields), next(fields)
    return [_Compared(*file, *lines) for file, lines in zip(named, counts, strict=True)]


def _diff(repository: Repository, *words: str) -> git.Output:
    return repository.git.look("diff-tree", "-r", "--ignore-submodules=none", *words, seconds=LONG_SECONDS)


def _change(line: str) -> Change:
    old_mode, new_mode, old_id, new_id, _ = line.removeprefix(":").split()
    return Change(
        *(TreeEntry(mode, id) if int(mode) else None for mode, id in ((old_mode, old_id), (new_mode, new_id)))
    )

"""Finds what a branch has touched or broken, so that old failures elsewhere do not fail its check."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from nexus_tui.core.base import git
from nexus_tui.core.base.errors import Refusal
from nexus_tui.core.base.git import Git
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.issues import Issue, passes
from nexus_tui.core.openspec.library import Library, spec_id_of
from nexus_tui.core.openspec.roots import Root
from nexus_tui.core.openspec.selection.paths import Item, PathIndex
from nexus_tui.core.openspec.selection.undone import Branch
from nexus_tui.core.openspec.validate.items import validate_change

_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_IN_A_ROOT = ":(glob)**/openspec/**"


def changed_items(
    folder: Path, base: str, index: PathIndex, *, strict: bool, archived: bool
) -> dict[Item, list[Issue]]:
    """The items under `folder` that differ from where HEAD left `base`, committed or not.

    So are the open changes that passed there and that an edit to their spec has broken since, and the specs in
    which an archive has undone an edit. Each comes with the issues that only this comparison shows.
    """
    if git.top_level(folder) is None:
        raise _unknown(f"{folder} is not in a git repository", "Name the items, or use --all.")
    try:
        fork = _fork_point(folder, base)
        listing = (
            ("diff", "--name-only", "--no-renames", "--relative", "-z", fork) if fork else ("ls-files", "-z")
        )
        names = Git(folder).look(*listing, "--", _IN_A_ROOT).fields
        names += Git(folder).look("ls-files", "-z", "--others", "--exclude-standard", "--", _IN_A_ROOT).fields
        paths = [folder / name for name in names]
        items = {item: list[Issue]() for path in paths for item in index.items_at(path, archived=archived)}
        for item in dict.fromkeys(_editing(paths, index) if fork and not archived else ()):
            if fork and item not in items and _is_newly_broken(item, fork, strict):
                items[item] = []
        for library in dict.fromkeys(_archiving(paths, index)):
            for item, issue in Branch(library, fork).undone() if fork and not archived else ():
                items.setdefault(item, []).append(issue)
    except git.GitFailed as error:
        raise _unknown(f"git cannot say what changed: {error}", "Name the items, or use --all.") from error
    return items


def _unknown(message: str, fix: str) -> Refusal:
    return Refusal("changed_base_unknown", message, fix=fix)


def _fork_point(folder: Path, base: str) -> str | None:
    """The last commit that HEAD shares with `base`. None before the first commit, when everything is new."""
    if git.head(folder) is None and not base:
        return None
    if not base and (target := os.environ.get("GITHUB_BASE_REF")):
        base = f"origin/{target}"
    fetch = "In CI, fetch the whole history (fetch-depth: 0)."
    for name in [base] if base else _USUAL_BASES:
        words = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        if commit := Git(folder).look(*words, ok=(0, 1)).text:
            if fork := Git(folder).look("merge-base", commit, "HEAD", ok=(0, 1)).text:
                return fork
            raise _unknown(f"HEAD and {name} have no commit in common", fetch)
    wanted = f"“{base}”" if base else "called main or master"
    raise _unknown(f"There is no branch or commit {wanted} to compare with", f"Use --changed BASE. {fetch}")


def _archiving(paths: list[Path], index: PathIndex) -> Iterator[Library]:
    for path in paths:
        if (library := index.library_of(path)) and path.is_relative_to(library.root.archive):
            yield library


def _editing(paths: list[Path], index: PathIndex) -> Iterator[Item]:
    """The open changes with a delta for a spec at one of `paths`."""
    for path in paths:
        if (library := index.library_of(path)) and path.is_relative_to(library.root.specs):
            spec_id = spec_id_of(str(path.relative_to(library.root.specs)))
            for name in library.change_names:
                if spec_id in ChangeFolder.of(library, name).delta_ids:
                    yield Item(library, "change", name)


def _is_newly_broken(item: Item, fork: str, strict: bool) -> bool:
    """For a change whose own files are as they were. It is validated again, on the specs as of `fork`."""
    change, root = ChangeFolder.of(item.library, item.name), item.library.root
    if passes(validate_change(change), strict=strict):
        return False
    with TemporaryDirectory() as scratch:
        then = Library(Root(Path(scratch)))
        then.root.changes.mkdir(parents=True)
        for path in {change.path, root.folder / "schemas", item.library.config.path or change.path}:
            (then.root.path / path.relative_to(root.path)).symlink_to(path)
        for spec_id in change.delta_ids:
            old = Git(root.path).look(
                "cat-file", "blob", f"{fork}:./openspec/specs/{spec_id}/spec.md", ok=(0, 128)
            )
            if not old.status:
                then.spec_path(spec_id).parent.mkdir(parents=True, exist_ok=True)
                then.spec_path(spec_id).write_bytes(old.data)
        return passes(validate_change(ChangeFolder.of(then, item.name)), strict=strict)

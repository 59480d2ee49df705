"""Reads the nearest root again and again for a live display, parsing only what changed."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nexus_tui.core.base import files
from nexus_tui.core.base.cache import StatCache
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.openspec import schemas
from nexus_tui.core.openspec.changes import Change, read_change, stamp_files
from nexus_tui.core.openspec.roots import Root, nearest_root
from nexus_tui.core.openspec.specs import Spec, find_specs, read_spec


@dataclass(frozen=True, slots=True)
class SpecsState:
    root: Root | None = None
    changes: tuple[Change, ...] = ()
    specs: tuple[Spec, ...] = ()
    archived: tuple[str, ...] = ()
    findings: tuple[Diagnostic, ...] = ()

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        items: tuple[Change | Spec, ...] = (*self.changes, *self.specs)
        return (*self.findings, *(finding for item in items for finding in item.findings))


class SpecsReader:
    def __init__(self, start: Path) -> None:
        self._start = start
        self._changes: StatCache[Change] = StatCache()
        self._specs: StatCache[Spec] = StatCache()

    def read(self) -> SpecsState:
        root = nearest_root(self._start)
        if root is None:
            return SpecsState()
        problems: list[BadFile] = []
        changes, specs = self._read_changes(root, problems), self._read_specs(root, problems)
        archived = tuple(
            entry.name for entry in files.entries(root.archive, problems) if files.is_folder(entry)
        )
        findings = tuple(problem.diagnostic("openspec", "openspec.root") for problem in problems)
        return SpecsState(root, changes, specs, archived, findings)

    def folders(self, top: Path) -> list[str]:
        """The folders in which a change can alter what `read` returns, from `top` down."""
        between = [folder for folder in (self._start, *self._start.parents) if folder.is_relative_to(top)]
        found = [str(path) for folder in between for path in (folder, folder / "openspec")]
        if root := nearest_root(self._start):
            trees = [
                root.specs,
                root.folder / "schemas",
                *(Path(entry.path) for entry in _open_changes(root)),
            ]
            found += map(str, (root.path, root.folder, root.changes, root.archive, *trees))
            found += (folder for tree in trees for folder in files.folders_in(tree))
        return found

    def _read_changes(self, root: Root, problems: list[BadFile]) -> tuple[Change, ...]:
        default = schemas.schema_named_in(schemas.config_file(root), problems)
        tracks = {
            name: schemas.tracked_files(path, problems) for name, path in schemas.schema_files(root).items()
        }
        found = _open_changes(root, problems)
        self._changes.keep(entry.path for entry in found)
        changes = []
        for entry in found:
            stamps = stamp_files(entry.path, problems)
            read = partial(read_change, Path(entry.path), stamps, default, tracks)
            changes.append(
                self._changes.get(entry.path, stamps.values(), read, (*stamps, default, *tracks.items()))
            )
        return tuple(changes)

    def _read_specs(self, root: Root, problems: list[BadFile]) -> tuple[Spec, ...]:
        found = find_specs(root.specs, problems)
        self._specs.keep(found.values())
        specs = []
        for name, path in found.items():
            stamp = files.stamp(path)
            specs.append(
                self._specs.get(path, [stamp], partial(read_spec, name, Path(path), stamp and stamp.modified))
            )
        return tuple(specs)


def _open_changes(root: Root, problems: list[BadFile] | None = None) -> list[os.DirEntry[str]]:
    found = files.entries(root.changes, problems)
    return [entry for entry in found if files.is_folder(entry) and entry.name != "archive"]

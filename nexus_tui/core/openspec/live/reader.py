"""Reads the project's root and its referenced stores again and again, parsing only what changed."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.disk.cache import StatCache
from nexus_tui.core.base.errors import BadFile, Refusal
from nexus_tui.core.base.home import Home
from nexus_tui.core.openspec.archive.transaction import interruptions
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.history.ages import Ages
from nexus_tui.core.openspec.history.drift import load_history
from nexus_tui.core.openspec.history.git_log import GitLog
from nexus_tui.core.openspec.history.reasons import reason_for
from nexus_tui.core.openspec.library import Library
from nexus_tui.core.openspec.live.describe import (
    describe_archived,
    describe_change,
    describe_spec,
    glance_at_change,
)
from nexus_tui.core.openspec.live.models import Change, RootState, SpecsState
from nexus_tui.core.openspec.packages import PackageFinder
from nexus_tui.core.openspec.registry import registry_path
from nexus_tui.core.openspec.roots import Root, resolve_root, root_faults
from nexus_tui.core.openspec.settings import config_file
from nexus_tui.core.openspec.stores.references import pointer_findings, referenced_stores, registry_findings
from nexus_tui.core.openspec.validate.review import overlaps_of

_OPENED_KEPT = 8


class SpecsReader:
    def __init__(self, start: Path, home: Home | None = None) -> None:
        self._start, self._home = start, home
        self._caches: dict[Path, StatCache[Any]] = {}
        self._packages = PackageFinder(start)
        self._opened: list[Path] = []
        self.roots: tuple[Root, ...] = ()
        """The roots that the last reading found."""

    def open_archived(self, path: Path) -> None:
        """An archive is large and rarely changes, so a change in one is read only once someone wants it."""
        self._opened = [*(other for other in self._opened if other != path), path][-_OPENED_KEPT:]

    def glance(self) -> SpecsState | None:
        """The open changes with their progress, which takes a fraction of the time that checking them does."""
        try:
            own = self._library(resolve_root(self._start, implicit=False))
        except Refusal:
            return None
        changes = tuple(glance_at_change(ChangeFolder.of(own, name)) for name in own.change_names)
        return SpecsState((RootState(own.root, changes, (), ()),), partial=True)

    def read(self) -> SpecsState:
        own, stores, findings = [], [], list[Diagnostic]()
        try:
            top = self._library(resolve_root(self._start, implicit=False))
            own, stores = [top], referenced_stores(top)
            findings += _root_findings(top)
            findings += (replace(each, file=top.config.path) for store in stores for each in store.status)
            findings += (
                replace(each, file=registry_path()) for each in (registry_findings() if stores else ())
            )
        except Refusal as refusal:
            findings += self._no_root(refusal)
        # A store may lie inside the repository, and is then listed once.
        known = {*(each.root.path for each in own), *(store.root.path for store in stores if store.root)}
        for library in (self._library(root) for root in self._packages.roots() if root.path not in known):
            own.append(library)
            found = (each for each in _root_findings(library) if each.severity != "info")
            findings += (replace(each, message=f"{library.root.package}: {each.message}") for each in found)
        libraries = [*own, *(self._library(store.root) for store in stores if store.root)]
        self.roots = tuple(library.root for library in libraries)
        roots = tuple(replace(_describe(library), referenced=library not in own) for library in libraries)
        opened = tuple(
            describe_archived(ChangeFolder(library, path))
            for library in libraries
            for path in self._opened
            if path.parent == library.root.archive and os.path.isdir(path)
        )
        for library in libraries:
            library.forget_the_rest()
        return SpecsState(roots, tuple(dict.fromkeys(findings)), opened)

    def folders(self, top: Path) -> list[str]:
        """The folders in which a change can alter what `read` returns, from `top` down and in the roots."""
        between = [folder for folder in (self._start, *self._start.parents) if folder.is_relative_to(top)]
        found = [
            *(str(path) for folder in between for path in (folder, folder / "openspec")),
            str(registry_path().parent),
        ]
        for root in {*self.roots, *map(Root, between)}:
            changes = (
                Path(e.path)
                for e in files.entries(root.changes)
                if files.is_folder(e) and e.name != "archive"
            )
            trees = [root.specs, root.folder / "schemas", *changes]
            found += map(str, (root.path, root.folder, root.changes, root.archive, *trees))
            found += (folder for tree in trees for folder in files.folders_in(tree))
        return found

    def _library(self, root: Root) -> Library:
        return Library(root, self._caches.setdefault(root.path, StatCache()), self._home)

    def _no_root(self, refusal: Refusal) -> Iterator[Diagnostic]:
        # A project need not use OpenSpec. Only a pointer that leads nowhere is a fault.
        if refusal.diagnostic.target != "openspec.root" or refusal.diagnostic.code == "unhealthy_store_root":
            pointers = (config_file(folder / "openspec") for folder in (self._start, *self._start.parents))
            pointer = next(filter(None, pointers), None)
            in_registry = refusal.diagnostic.target == "store.registry" or pointer is None
            yield replace(
                refusal.diagnostic,
                severity="error" if pointer else "warning",
                file=registry_path() if in_registry else pointer,
            )


def _describe(library: Library) -> RootState:
    folders = [ChangeFolder.of(library, name) for name in library.change_names]
    library.remember_stamped("history loaded", (), partial(load_history, folders), GitLog.of(library))
    Ages.of(library)
    # These need nothing from git, which is at work meanwhile.
    reasons = tuple(reason_for(library, name) for name in library.archived_names)
    changes = tuple(map(_change, folders))
    specs = tuple(describe_spec(library, spec_id) for spec_id in library.spec_ids)
    return RootState(library.root, changes, specs, tuple(library.archived_names), reasons=reasons)


def _change(folder: ChangeFolder) -> Change:
    library = folder.library
    # Besides its own files, a change's verdict rests on its specs, their history, and the other changes to them.
    settings = [
        library.config.path,
        library.root.archive,
        *(place.file for place in library.schema_places.values()),
    ]
    shared = library.remember_briefly("settings", lambda: [files.stamp(path) for path in settings if path])
    stamps = [
        *folder.stamps.values(),
        *shared,
        *(files.stamp(library.spec_path(each)) for each in folder.delta_ids),
    ]
    names = (library.change_names, library.archived_names) if folder.metadata.depends_on else ()
    also = (
        tuple(folder.stamps),
        tuple(overlaps_of(library, each) for each in folder.delta_ids),
        tuple(map(tuple, names)),
        GitLog.of(library),
    )
    return library.remember_stamped(
        ("described", folder.path), stamps, partial(describe_change, folder), also
    )


def _root_findings(library: Library) -> Iterator[Diagnostic]:
    config = library.config
    for fault in root_faults(library.root.path):
        # Older roots have no config, and every command works on them.
        missing = fault.code == "openspec_config_missing"
        fix = (
            "Add openspec/config.yaml with the line `schema: spec-driven`."
            if missing
            else "Move the file away."
        )
        yield replace(fault, severity="info" if missing else "error", fix=fix)
    if config.problem:
        yield config.problem.diagnostic("openspec_config", "openspec.config")
    else:
        yield from pointer_findings(library)
        for warning in config.warnings:
            yield Diagnostic(
                "warning",
                "openspec_config_invalid",
                warning,
                "openspec.config",
                "Correct the field.",
                config.path,
            )
    yield from interruptions(library.root)
    for name in library.schema_places:
        try:
            library.schema(name)
        except BadFile as error:
            yield replace(
                error.diagnostic("schema", "openspec.schemas"), message=f"The schema {name} {error.cause}"
            )
    yield from (problem.diagnostic("openspec", "openspec.root") for problem in library.problems)

"""Chooses the one OpenSpec root that a command works on."""

import os
from pathlib import Path
from typing import Literal

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.errors import Refusal
from nexus_tui.core.base.values import immutable
from nexus_tui.core.openspec.registry import IDENTITY, StoreEntry, check_id, read_identity, read_registry
from nexus_tui.core.openspec.settings import config_file, default_store, read_project_config

Source = Literal["store", "declared", "global_default", "nearest", "implicit"]
KEPT_FOLDERS = ("openspec/specs", "openspec/changes/archive")
"""The folders that a new root gets, and that git drops from a clone while they are empty."""


@immutable
class Root:
    path: Path
    """The folder that holds `openspec/`."""
    source: Source = "nearest"
    store_id: str | None = None
    pointer: Path | None = None
    """The `openspec/` folder whose config names this store."""
    package: str = ""
    """For a root of a monorepo's package: its folder, from the top."""

    def label(self, name: str) -> str:
        """What tells a change or spec of this root from its namesakes in other packages."""
        return f"{self.package}:{name}" if self.package else name

    @property
    def folder(self) -> Path:
        return self.path / "openspec"

    @property
    def specs(self) -> Path:
        return self.folder / "specs"

    @property
    def changes(self) -> Path:
        return self.folder / "changes"

    @property
    def archive(self) -> Path:
        return self.changes / "archive"


def resolve_root(start: Path, store: str | None = None, *, implicit: bool = True) -> Root:
    """The named store, else the nearest root or the store that it points to, else the default store, else `start`."""
    if store is not None:
        return _registered(store, "store")
    if root := nearest_root(start):
        return root if has_planning(root) else _follow_pointer(root)
    if name := default_store():
        return _registered(name, "global_default", "The default store")
    if stores := read_registry():
        fix = f"Pass --store with one of: {', '.join(stores)}. Or run `nexus-tui openspec init` here."
        raise Refusal("no_root_with_registered_stores", _no_root(start), "openspec.root", fix)
    if not implicit:
        raise Refusal(
            "no_openspec_root", _no_root(start), "openspec.root", "Run `nexus-tui openspec init` to make one."
        )
    return Root(start, "implicit")


def nearest_root(start: Path) -> Root | None:
    """The first folder upwards whose `openspec/` has specs, changes or a config."""
    roots = map(Root, (start, *start.parents))
    return next((root for root in roots if has_planning(root) or config_file(root.folder)), None)


def has_planning(root: Root) -> bool:
    """It has `specs/` or `changes/`, and that is not just a store which someone keeps in `~/openspec/`."""
    return any(
        os.path.isdir(path) and not os.path.exists(path / IDENTITY) for path in (root.specs, root.changes)
    )


def open_store(
    store_id: str, entry: StoreEntry, source: Source = "store", pointer: Path | None = None
) -> Root:
    fix = f"Run `nexus-tui openspec store doctor {store_id}`."
    identity = read_identity(entry.path)
    if identity is None or identity.id != store_id:
        what = f"calls itself “{identity.id}”" if identity else f"has no {IDENTITY}"
        raise Refusal(
            "store_identity_mismatch", f"The store “{store_id}” at {entry.path} {what}", "store.metadata", fix
        )
    root = Root(Path(os.path.realpath(entry.path)), source, store_id, pointer)
    if faults := root_faults(root.path):
        raise Refusal(
            "unhealthy_store_root", f"The store “{store_id}”: {faults[0].message}", "openspec.root", fix
        )
    return root


def root_faults(path: Path) -> list[Diagnostic]:
    """What is wrong with the folders of a root. Missing `specs/`, `changes/` and `archive/` are fine."""
    root = Root(path)

    def fault(code: str, target: str, message: str) -> Diagnostic:
        return Diagnostic("error", f"openspec_{code}", message, target)

    for code, target, folder in (("store_root", "store.root", path), ("root", "openspec.root", root.folder)):
        if not os.path.exists(folder):
            return [fault(f"{code}_missing", target, f"{folder} does not exist")]
        if not os.path.isdir(folder):
            return [fault(f"{code}_not_directory", target, f"{folder} is not a folder")]
    faults, config = [], config_file(root.folder)
    if config is None:
        faults.append(fault("config_missing", "openspec.config", "openspec/ has no config.yaml"))
    elif not os.path.isfile(config):
        faults.append(fault("config_not_file", "openspec.config", f"{config} is not a file"))
    for name, folder in (("specs", root.specs), ("changes", root.changes), ("archive", root.archive)):
        if os.path.exists(folder) and not os.path.isdir(folder):
            faults.append(fault(f"{name}_not_directory", f"openspec.{name}", f"{folder} is not a folder"))
    return faults


def _follow_pointer(root: Root) -> Root:
    config = read_project_config(root.folder)
    if config.problem or config.bad_pointer:
        message = str(config.problem or f"store in {config.path} must be one store's id")
        raise Refusal("invalid_store_pointer", message, "store.pointer", f"Correct {config.path}.")
    return (
        root if config.store is None else _registered(config.store, "declared", str(config.path), root.folder)
    )


def _registered(store_id: str, source: Source, named_by: str = "", pointer: Path | None = None) -> Root:
    check_id(store_id)
    stores = read_registry()
    if store_id not in stores:
        message = f"No store “{store_id}” is registered" + (f" ({named_by} names it)" if named_by else "")
        known = f" Registered: {', '.join(stores)}." if stores else ""
        fix = f"Register it with `nexus-tui openspec store register PATH`.{known}"
        raise Refusal("unknown_store" if stores else "no_registered_stores", message, "store.id", fix)
    return open_store(store_id, stores[store_id], source, pointer)


def _no_root(start: Path) -> str:
    return f"There is no openspec/ folder in {start} or above it"

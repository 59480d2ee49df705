"""Sets up, registers, unregisters and removes stores."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import git, log
from nexus_tui.core.base.disk import files, locks, writes
from nexus_tui.core.base.disk.yamlfile import dump_yaml
from nexus_tui.core.base.errors import Error, LockBusy, Refusal
from nexus_tui.core.base.git import Git
from nexus_tui.core.openspec.authoring import scaffold
from nexus_tui.core.openspec.registry import (
    IDENTITY,
    StoreEntry,
    check_id,
    read_identity,
    read_registry,
    registry_path,
)
from nexus_tui.core.openspec.roots import KEPT_FOLDERS, Root, has_planning, root_faults
from nexus_tui.core.openspec.settings import read_project_config
from nexus_tui.core.openspec.stores.health import origin_url

_BACKEND_KEYS = ("type", "local_path", "remote", "branch")


class Registered(NamedTuple):
    id: str
    path: Path
    already: bool
    created: list[str]
    initialized: bool = False
    committed: bool = False


def setup(store_id: str, place: str, *, init_git: bool = True, remote: str | None = None) -> Registered:
    check_id(store_id)
    path = _absolute(place)
    if remote is not None and not remote.strip():
        raise Refusal(
            "store_remote_empty",
            "The remote is empty",
            "store.metadata",
            "Give a URL, or leave --remote out.",
        )
    if os.path.lexists(path) and not os.path.isdir(path):
        raise Refusal(
            "store_setup_path_not_directory", f"{path} is not a folder", "store.root", "Choose another place."
        )
    if outer := git.top_level(path.parent):
        raise Refusal(
            "store_setup_inside_git_repo",
            f"{path} is inside the repository {outer}",
            "store.root",
            "Choose a place outside it.",
        )
    _refuse_pointer(path)
    identity, held = read_identity(path), {entry.name for entry in files.entries(path)}
    if identity and identity.id != store_id:
        raise Refusal(
            "store_metadata_id_mismatch",
            f"{path} is already the store “{identity.id}”",
            "store.metadata",
            "Use that id.",
        )
    if identity and remote:
        raise Refusal(
            "store_remote_requires_hand_edit",
            "The store exists already",
            "store.metadata",
            f"Set remote in {path / IDENTITY}.",
        )
    if not identity and held - {".git"} and root_faults(path):
        raise Refusal(
            "store_setup_non_empty_directory",
            f"{path} holds other things",
            "store.root",
            "Choose an empty folder.",
        )
    already = _check_free(read_registry(), store_id, path)
    initialize = init_git and not already and ".git" not in held
    existed, created = os.path.isdir(path), []
    try:
        writes.make_folder(path)
        created += scaffold(Root(path))
        for folder in () if already else KEPT_FOLDERS:
            if not files.entries(path / folder):
                created.append(_create(path, f"{folder}/.gitkeep", ""))
        if not identity:
            created.append(_write_identity(path, store_id, remote))
        committed = init_git and not already and _commit(path, store_id, initialize, created)
    except Error:
        # Only what this call made is taken away.
        for name in (
            *([".git"] if initialize else []),
            *reversed(created),
            *({".openspec-store"} - held),
            *([] if existed else [""]),
        ):
            with log.surviving(OSError):
                (shutil.rmtree if name == ".git" else os.rmdir if os.path.isdir(path / name) else os.unlink)(
                    path / name
                )
        raise
    return Registered(store_id, path, _enter(store_id, path), created, initialize, committed)


def register(place: str, store_id: str | None, confirm: Callable[[str], None]) -> Registered:
    """If the root is not a store yet, `confirm` is first called with its future id, and may raise to refuse."""
    path = _absolute(place)
    if not os.path.isdir(path):
        code = "store_path_not_directory" if os.path.exists(path) else "store_path_missing"
        raise Refusal(code, f"{path} is not a folder", "store.root", "Clone or set up the store first.")
    _refuse_pointer(path)
    if faults := root_faults(path):
        fix = "Use `store setup` to make a new one."
        raise Refusal(
            "store_register_root_unhealthy",
            f"This is no OpenSpec root: {faults[0].message}",
            "openspec.root",
            fix,
        )
    identity, created = read_identity(path), []
    if identity and store_id is not None and check_id(store_id) != identity.id:
        raise Refusal(
            "store_metadata_id_mismatch",
            f"The store calls itself “{identity.id}”",
            "store.id",
            "Leave --id out.",
        )
    store_id = identity.id if identity else check_id(store_id or path.name)
    if not identity:
        confirm(store_id)
        _check_free(read_registry(), store_id, path)
        created.append(_write_identity(path, store_id, None))
    return Registered(store_id, path, _enter(store_id, path), created)


def unregister(store_id: str, entry: StoreEntry) -> None:
    with _editing() as stores:
        if stores.pop(store_id, None) != entry:
            raise Refusal(
                "store_registry_changed",
                f"The entry of “{store_id}” changed meanwhile",
                "store.registry",
                "Try again.",
            )


def remove(store_id: str, entry: StoreEntry) -> bool:
    """Unregisters the store and deletes its folder, if that proves to be the store. False if it was gone."""
    path = entry.path
    fix = f"To forget it and leave the folder, run `nexus-tui openspec store unregister {store_id}`."
    if exists := os.path.lexists(path):
        if os.path.islink(path) or not os.path.isdir(path) or not path.is_absolute():
            raise Refusal(
                "store_remove_path_not_directory", f"{path} is not a real folder", "store.root", fix
            )
        linked = os.path.realpath(path / IDENTITY) != os.path.join(os.path.realpath(path), IDENTITY)
        if linked or (identity := read_identity(path)) is None:
            raise Refusal(
                "store_remove_metadata_missing", f"{path} has no {IDENTITY} of its own", "store.metadata", fix
            )
        if identity.id != store_id:
            raise Refusal(
                "store_metadata_id_mismatch", f"{path} is the store “{identity.id}”", "store.metadata", fix
            )
        others = {
            f"the store “{name}”": other.path for name, other in read_registry().items() if name != store_id
        }
        for what, inner in {"your home folder": Path.home(), **others}.items():
            if Path(os.path.realpath(inner)).is_relative_to(os.path.realpath(path)):
                raise Refusal(
                    "store_remove_contains_registered_store", f"{path} holds {what}", "store.root", fix
                )
    unregister(store_id, entry)
    try:
        if exists:
            shutil.rmtree(path)
    except OSError as error:
        raise Error(
            f"The store is unregistered, but {error.filename} could not be deleted: {error.strerror}"
        ) from error
    return exists


def _absolute(place: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(place)))


def _refuse_pointer(path: Path) -> None:
    if not has_planning(Root(path)) and (target := read_project_config(path / "openspec").store):
        message = f"{path} keeps its plans in the store “{target}”, so it is not a store itself"
        raise Refusal(
            "store_root_pointer_declared", message, "store.pointer", "Register that store's folder instead."
        )


def _create(path: Path, name: str, text: str) -> str:
    target = writes.confine(path, path / name)
    writes.make_folder(target.parent)
    writes.write_atomic(target, text.encode())
    return name


def _write_identity(path: Path, store_id: str, remote: str | None) -> str:
    return _create(
        path, IDENTITY, dump_yaml({"version": 1, "id": store_id, **({"remote": remote} if remote else {})})
    )


def _commit(path: Path, store_id: str, initialize: bool, created: list[str]) -> bool:
    try:
        if initialize:
            Git(path).run("init", "-q")
    except Error as error:
        message = f"git could not make a repository in {path}: {error}"
        fix = "Install git, or add --no-init-git."
        raise Refusal("store_git_init_failed", message, "store.git", fix) from error
    names = (
        ["openspec", ".openspec-store"]
        if initialize
        else [name for name in created if not name.endswith("/")]
    )
    if not names:
        return False
    if (
        Git(path).ask("var", "GIT_COMMITTER_IDENT") is None
        or Git(path).ask("var", "GIT_AUTHOR_IDENT") is None
    ):
        fix = "Set git's user.name and user.email, or add --no-init-git."
        raise Refusal("store_git_identity_missing", "git does not know who you are", "store.git", fix)
    try:
        Git(path).run("add", "--", *names)
        Git(path).run("commit", "-qm", f"Set up the OpenSpec store {store_id}", "--", *names)
    except Error as error:
        with log.surviving(Error):
            Git(path).run("rm", "-rq", "--cached", "--", *names)
        message, fix = f"git could not commit in {path}: {error}", "Add --no-init-git, and commit yourself."
        raise Refusal("store_git_commit_failed", message, "store.git", fix) from error
    return True


def _check_free(stores: dict[str, StoreEntry], store_id: str, path: Path) -> bool:
    """Whether this very store is registered. Raises if its id or its folder is another's."""
    for name, entry in stores.items():
        same_place = _absolute(str(entry.path)) == path
        fix = f"Run `nexus-tui openspec store unregister {name}` first."
        if name == store_id and not same_place:
            raise Refusal(
                "store_id_conflict", f"“{name}” is already registered, at {entry.path}", "store.id", fix
            )
        if name != store_id and same_place:
            raise Refusal(
                "store_path_conflict", f"{path} is already registered, as “{name}”", "store.root", fix
            )
    return store_id in stores


def _enter(store_id: str, path: Path) -> bool:
    origin = origin_url(path)
    with _editing() as stores:
        already = _check_free(stores, store_id, path)
        stores[store_id] = stores.get(store_id, StoreEntry(path))._replace(path=path, remote=origin)
    return already


@contextmanager
def _editing() -> Iterator[dict[str, StoreEntry]]:
    path = registry_path()
    writes.make_folder(path.parent)
    try:
        with locks.locked(path):
            stores = read_registry()
            yield stores
            backends = {
                name: {
                    "backend": {
                        key: value
                        for key, value in zip(
                            _BACKEND_KEYS, ("git", str(e.path), e.remote, e.branch), strict=True
                        )
                        if value
                    }
                }
                for name, e in sorted(stores.items())
            }
            writes.write_atomic(path, dump_yaml({"version": 1, "stores": backends}).encode(), mode=0o600)
    except LockBusy as error:
        raise Refusal(
            "store_registry_busy", str(error), "store.registry", "Try again in a moment."
        ) from error

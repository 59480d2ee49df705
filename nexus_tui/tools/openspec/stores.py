"""`store setup`, `store register`, `store unregister` and `store remove`."""

import os
from pathlib import Path
from typing import Annotated

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.errors import ReadOnly, Refusal
from nexus_tui.core.openspec.registry import IDENTITY, look_up, registry_path
from nexus_tui.core.openspec.stores import stores
from nexus_tui.tools.openspec.answer import Document, Invocation, envelopes
from nexus_tui.tools.openspec.command import Ignored, Option, command

_StoreId = Annotated[str, Option("The store's id", "id", positional=True)]
_NONE_ADDED: Document = {"store": None, "registry": None, "git": None, "created_files": []}


def _store(store_id: str, path: Path) -> Document:
    return {"id": store_id, "root": str(path), "metadata_path": str(path / IDENTITY)}


def _begin(request: Invocation, empty: Document) -> None:
    request.if_it_fails("store_error", empty)
    if request.readonly:
        raise ReadOnly


def _registered(done: stores.Registered) -> Document:
    note = Diagnostic(
        "info", "store_already_registered", f"“{done.id}” was registered already", "store.registry"
    )
    return {
        "store": _store(done.id, done.path),
        "registry": {
            "path": str(registry_path()),
            "registered": not done.already,
            "already_registered": done.already,
        },
        "git": {
            "is_repository": os.path.exists(done.path / ".git"),
            "initialized": done.initialized,
            "committed": done.committed,
        },
        "created_files": done.created,
        "status": envelopes([note] if done.already and not done.created else []),
    }


@command("store setup", "make and register a store", rooted=False)
def setup(
    request: Invocation,
    store_id: Annotated[str | None, Option("The store's id", "id", positional=True)] = None,
    path: Annotated[str | None, Option("Its folder")] = None,
    remote: Annotated[str | None, Option("Where others can clone it from")] = None,
    no_init_git: Annotated[bool, Option("Make no git repository or commit")] = False,
    init_git: Ignored = False,
) -> Document:
    _begin(request, _NONE_ADDED)
    name = store_id or request.ask(
        "The store's id", Refusal("store_setup_id_required", "Name the store", "store.id", "Give an id.")
    )
    missing = Refusal(
        "store_setup_path_required", "Say where the store goes", "store.root", "Add --path FOLDER."
    )
    return _registered(
        stores.setup(
            name, path or request.ask("Its folder", missing), init_git=not no_init_git, remote=remote
        )
    )


@command("store register", "register an existing store", rooted=False)
def register(
    request: Invocation,
    path: Annotated[str | None, Option("The store's folder", positional=True)] = None,
    store_id: Annotated[str | None, Option("Its id, if it has none yet", "id")] = None,
    yes: Annotated[bool, Option("Make it a store without asking")] = False,
) -> Document:
    def confirm(name: str) -> None:
        if not yes:
            needed = Refusal(
                "store_register_identity_confirmation_required",
                f"{path} is not a store yet",
                "store.metadata",
                "Add --yes to make it one.",
            )
            request.confirm(f"Make {path} the store “{name}”?", needed, "store_register_cancelled")

    _begin(request, _NONE_ADDED)
    if not path:
        raise Refusal("store_path_required", "Say where the store is", "store.root", "Give its folder.")
    return _registered(stores.register(path, store_id, confirm))


@command("store unregister", "forget a store, and keep its folder", rooted=False)
def unregister(request: Invocation, store_id: _StoreId, yes: Ignored = False) -> Document:
    return _forget(request, store_id, delete=False)


@command("store remove", "forget a store, and delete its folder", rooted=False)
def remove(
    request: Invocation, store_id: _StoreId, yes: Annotated[bool, Option("Ask nothing")] = False
) -> Document:
    return _forget(request, store_id, delete=True, yes=yes)


def _forget(request: Invocation, store_id: str, *, delete: bool, yes: bool = False) -> Document:
    _begin(request, {"store": None, "registry": None, "files": None})
    entry, deleted = look_up(store_id), False
    if not delete:
        stores.unregister(store_id, entry)
    else:
        if not yes:
            needed = Refusal(
                "store_remove_confirmation_required",
                f"This deletes {entry.path}",
                "store.root",
                "Add --yes to go ahead.",
            )
            request.confirm(f"Delete {entry.path} and all that is in it?", needed, "store_remove_cancelled")
        deleted = stores.remove(store_id, entry)
    gone = Diagnostic("warning", "store_root_missing", f"{entry.path} was gone already", "store.root")
    return {
        "store": _store(store_id, entry.path),
        "registry": {"path": str(registry_path()), "removed": True},
        "files": {
            "deleted": deleted,
            "deleted_path": str(entry.path) if deleted else None,
            "left_on_disk": None if delete else str(entry.path),
        },
        "status": envelopes([gone] if delete and not deleted else []),
    }

"""`doctor`, `context`, `store list` and `store doctor`."""

import os
from pathlib import Path
from typing import Annotated

from nexus_tui.core.base.disk.jsonfile import present
from nexus_tui.core.base.errors import ReadOnly
from nexus_tui.core.openspec.archive.transaction import interruptions
from nexus_tui.core.openspec.registry import IDENTITY, look_up, read_identity, read_registry
from nexus_tui.core.openspec.roots import Root, root_faults
from nexus_tui.core.openspec.settings import config_file
from nexus_tui.core.openspec.stores.editor_workspace import write_code_workspace
from nexus_tui.core.openspec.stores.health import (
    drift_findings,
    examine_store,
    origin_url,
    remote_findings,
    upstream_drift,
)
from nexus_tui.core.openspec.stores.references import (
    Referenced,
    pointer_findings,
    referenced_stores,
    registry_findings,
)
from nexus_tui.tools.openspec.answer import Document, Invocation, envelopes, root_of
from nexus_tui.tools.openspec.command import Option, command


def _fetch(store: Referenced) -> str | None:
    return f"openspec show <spec-id> --type spec --store {store.id}" if store.root else None


def referenced(store: Referenced) -> Document:
    indexed = store.specs is not None
    return present(
        store_id=store.id,
        root=str(store.root.path) if store.root else None,
        specs=[{"id": name, "summary": summary} for name, summary in store.specs or ()] if indexed else None,
        fetch=_fetch(store) if indexed else None,
        status=envelopes(store.status),
    )


@command(
    "doctor",
    "check the root, its store and its references",
    tool="Check the OpenSpec root, its store and its references.",
)
def doctor(request: Invocation) -> Document:
    request.if_it_fails("doctor_failed", {"root": None, "store": None, "references": []})
    library = request.library(implicit=False)
    root, store = library.root, None
    if root.store_id:
        identity, origin = read_identity(root.path), origin_url(root.path)
        metadata = present(present=True, valid=True, remote=identity.remote if identity else None)
        drift = upstream_drift(root.path)
        status = envelopes([*remote_findings(identity, origin), *drift_findings(drift)])
        store = present(
            id=root.store_id,
            metadata=metadata,
            origin_url=origin,
            drift=drift._asdict() if drift else None,
            status=status,
        )
    faults = root_faults(root.path)
    return {
        "root": {**root_of(root), "healthy": not faults, "status": envelopes(faults)},
        "store": store,
        "references": [referenced(each) for each in referenced_stores(library)],
        "status": envelopes([*registry_findings(), *pointer_findings(library), *interruptions(root)]),
    }


@command(
    "context",
    "show the root and the stores it refers to",
    tool="Find the OpenSpec root and the stores that it refers to.",
)
def context(
    request: Invocation,
    code_workspace: Annotated[
        str | None, Option("Also write a VS Code workspace to this file", only="cli")
    ] = None,
    force: Annotated[bool, Option("Replace that file", only="cli")] = False,
) -> Document:
    request.if_it_fails("context_failed", {"root": None, "members": []})
    library = request.library(implicit=False)
    stores = referenced_stores(library)
    if code_workspace and request.readonly:
        raise ReadOnly
    if code_workspace:
        write_code_workspace(Path(os.path.abspath(code_workspace)), library.root, stores, force=force)
    members = [
        present(
            role="referenced_store",
            id=each.id,
            path=str(each.root.path) if each.root else None,
            fetch=_fetch(each),
            status=envelopes(each.status),
        )
        for each in stores
    ]
    return {
        "root": {**root_of(library.root), "role": "openspec_root"},
        "members": members,
        "status": envelopes(registry_findings()),
    }


@command(
    "store list",
    "list the stores",
    tool="List the OpenSpec stores that are registered on this machine.",
    rooted=False,
)
def store_list(request: Invocation) -> Document:
    request.if_it_fails("store_error", {"stores": []})
    return {
        "stores": [{"id": name, "root": str(entry.path)} for name, entry in read_registry().items()],
        "status": [],
    }


store_ls = store_list._replace(words="store ls", tool="")


@command(
    "store doctor",
    "check the stores",
    tool="Check the registered stores' folders, identity and git state.",
    rooted=False,
)
def store_doctor(
    request: Invocation,
    store_id: Annotated[
        str | None, Option("One store's id. Leave out for all", "id", positional=True)
    ] = None,
) -> Document:
    request.if_it_fails("store_error", {"stores": []})
    stores = read_registry() if store_id is None else {store_id: look_up(store_id)}
    return {"stores": [_store(name, entry.path) for name, entry in stores.items()], "status": []}


def _store(store_id: str, path: Path) -> Document:
    health, root = examine_store(store_id, path), Root(path)
    identity, rooted = health.identity, os.path.isdir(root.folder)
    config = config_file(root.folder)
    folders = {"specs": root.specs, "changes": root.changes, "archive": root.archive}
    return {
        "id": store_id,
        "root": str(path),
        "metadata_path": str(path / IDENTITY),
        "openspec_root": {
            "present": rooted if os.path.isdir(path) else None,
            "config": {"present": True, "path": f"openspec/{config.name}"}
            if config
            else {"present": False if rooted else None},
            **{
                name: {"present": os.path.isdir(folder) if rooted else None}
                for name, folder in folders.items()
            },
            "healthy": not health.root_faults,
            "status": envelopes(health.root_faults),
        },
        "metadata": {
            "present": health.has_identity,
            "valid": None
            if health.has_identity is None
            else identity is not None and identity.id == store_id,
            **({"id": identity.id} if identity else {}),
            "remote": identity.remote if identity and identity.id == store_id else None,
        },
        "git": health.git._asdict(),
        "status": envelopes(health.status),
    }

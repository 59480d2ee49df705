"""The user's list of stores, and each store's own identity file. Both are strict: `openspec` rejects an extra key."""

from pathlib import Path
from typing import Any, NamedTuple

from nexus_tui.core.base.disk.files import read_document
from nexus_tui.core.base.disk.yamlfile import parse_yaml
from nexus_tui.core.base.errors import BadFile, Refusal
from nexus_tui.core.openspec.settings import KEBAB, data_folder, is_text

IDENTITY = ".openspec-store/store.yaml"


class StoreEntry(NamedTuple):
    path: Path
    remote: str | None = None
    branch: str | None = None


class Identity(NamedTuple):
    id: str
    remote: str | None = None


def registry_path() -> Path:
    return data_folder() / "stores/registry.yaml"


def check_id(store_id: str) -> str:
    if not KEBAB.fullmatch(store_id):
        fix = "Use lowercase letters and digits, joined by single hyphens."
        raise Refusal("invalid_store_id", f"“{store_id}” is not a valid store id", "store.id", fix)
    return store_id


def read_registry() -> dict[str, StoreEntry]:
    path = registry_path()
    try:
        raw = _read(path, {"version", "stores"}, {"repos"})
        if raw is None:
            return {}
        entries = {}
        for name, entry in _mapping(path, raw["stores"], "stores").items():
            backend = _mapping(
                path,
                _mapping(path, entry, name, {"backend"})["backend"],
                name,
                {"type", "local_path"},
                {"remote", "branch"},
            )
            if (
                backend["type"] != "git"
                or not KEBAB.fullmatch(name)
                or not all(map(is_text, backend.values()))
            ):
                raise BadFile(path, "damaged", f"has an invalid entry, {name}")
            entries[name] = StoreEntry(
                Path(backend["local_path"]), backend.get("remote"), backend.get("branch")
            )
    except BadFile as error:
        raise Refusal(
            "invalid_store_registry", str(error), "store.registry", f"Correct or remove {path}."
        ) from error
    return dict(sorted(entries.items()))


def look_up(store_id: str) -> StoreEntry:
    entry = read_registry().get(check_id(store_id))
    if entry is None:
        raise Refusal(
            "store_not_found",
            f"No store “{store_id}” is registered",
            "store.id",
            "Run `nexus-tui openspec store list`.",
        )
    return entry


def read_identity(root: Path) -> Identity | None:
    path = root / IDENTITY
    try:
        raw = _read(path, {"version", "id"}, {"remote"})
        if raw and not (is_text(raw["id"]) and is_text(raw.get("remote", "-"))):
            raise BadFile(path, "damaged", "must have text for id and remote")
    except BadFile as error:
        raise Refusal("invalid_store_metadata", str(error), "store.metadata", f"Correct {path}.") from error
    return Identity(check_id(raw["id"]), raw.get("remote")) if raw else None


def _read(path: Path, required: set[str], optional: set[str]) -> dict[str, Any] | None:
    text = read_document(path)
    if text is None:
        return None
    raw = _mapping(path, parse_yaml(path, text), "the file", required, optional)
    if raw["version"] != 1 or raw["version"] is True:
        raise BadFile(path, "foreign", "is not of version 1")
    return raw


def _mapping(
    path: Path, value: Any, name: str, required: set[str] | None = None, optional: set[str] | None = None
) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadFile(path, "damaged", f"is invalid: {name} must be a mapping")
    if required and (odd := sorted((value.keys() ^ required) - (optional or set()))):
        raise BadFile(
            path,
            "damaged",
            f"is invalid: {name} {'lacks' if odd[0] in required else 'has the unknown key'} {odd[0]}",
        )
    return value

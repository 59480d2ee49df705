"""OpenSpec's settings: the user's folders, a project's `config.yaml`, and a change's `.openspec.yaml`."""

import os
import re
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any, NamedTuple

from nexus_tui.core.base.disk.jsonfile import read_json
from nexus_tui.core.base.disk.yamlfile import read_yaml
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.log import surviving
from nexus_tui.core.base.values import immutable

METADATA = ".openspec.yaml"
CONTEXT_BYTES = 50 * 1024
_KINDS: dict[type, str] = {str: "string", dict: "mapping", list: "list"}
KEBAB = re.compile(r"[a-z0-9]++(?:-[a-z0-9]++)*+")


def data_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "openspec"


def default_store() -> str | None:
    path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "openspec/config.json"
    with surviving(BadFile):
        file = read_json(path)
        if file and isinstance(file.value, dict) and isinstance(name := file.value.get("defaultStore"), str):
            return name or None
    return None


class Reference(NamedTuple):
    id: str
    remote: str | None = None


@immutable
class ProjectConfig:
    path: Path | None = None
    schema: str | None = None
    context: str | None = None
    rules: Mapping[str, list[str]] = field(default_factory=dict)
    guidance: Mapping[str, list[str]] = field(default_factory=dict)
    references: tuple[Reference, ...] = ()
    store: str | None = None
    bad_pointer: bool = False
    """The config has a `store` field, but it is not a string."""
    problem: BadFile | None = field(default=None, compare=False)
    warnings: tuple[str, ...] = ()


def config_file(folder: Path) -> Path | None:
    return next(
        (path for path in (folder / "config.yaml", folder / "config.yml") if os.path.exists(path)), None
    )


def read_project_config(folder: Path) -> ProjectConfig:
    """A bad field is dropped with a warning, and the rest holds."""
    path = config_file(folder)
    if path is None:
        return ProjectConfig()
    try:
        raw = read_yaml(path)
    except BadFile as error:
        return ProjectConfig(path, problem=error, warnings=(f"{path.name} {error.cause}, so it is ignored",))
    if not isinstance(raw, dict):
        return ProjectConfig(
            path, warnings=() if raw is None else (f"{path.name} is not a mapping, so it is ignored",)
        )
    warnings: list[str] = []

    def typed(value: Any, kind: type, name: str) -> Any:
        if value is not None and not isinstance(value, kind):
            warnings.append(f"{path.name}: {name} is ignored; it must be a {_KINDS[kind]}")
        return value if isinstance(value, kind) else None

    def texts(value: Any, name: str) -> list[str]:
        items = typed(value, list, name) or []
        for number, item in enumerate(items, 1):
            if isinstance(item, dict) and len(item) == 1:
                shown = "".join(f"{key}: {text or ''}" for key, text in item.items())[:100]
                why = f"“{shown}” has a colon, so it must be put in quotes"
                warnings.append(f"{path.name}: entry {number} of {name} is ignored; {why}")
            elif not isinstance(item, str):
                warnings.append(f"{path.name}: entry {number} of {name} is ignored; it must be a string")
        return [item for item in items if is_text(item)]

    context = typed(raw.get("context"), str, "context")
    if context and len(context.encode(errors="replace")) > CONTEXT_BYTES:
        warnings.append(
            f"{path.name}: context is ignored; it is over the limit of {CONTEXT_BYTES // 1024} KB"
        )
        context = None
    guidance = {}
    for name, value in (typed(raw.get("operations"), dict, "operations") or {}).items():
        if name in ("apply", "archive"):
            guidance[name] = texts(
                (typed(value, dict, f"operations.{name}") or {}).get("guidance"), f"{name} guidance"
            )
        else:
            warnings.append(
                f"{path.name}: operations.{name} is ignored; only apply and archive take guidance"
            )
    rules = {
        name: texts(value, f"rules.{name}")
        for name, value in (typed(raw.get("rules"), dict, "rules") or {}).items()
    }
    references = _references(typed(raw.get("references"), list, "references") or [], warnings, path)
    schema, store = typed(raw.get("schema"), str, "schema"), typed(raw.get("store"), str, "store")
    bad_pointer = "store" in raw and store is None
    return ProjectConfig(
        path, schema or None, context, rules, guidance, references, store, bad_pointer, None, tuple(warnings)
    )


def _references(entries: list[Any], warnings: list[str], path: Path) -> tuple[Reference, ...]:
    remotes: dict[str, str | None] = {}
    for entry in entries:
        name, remote = (entry.get("id"), entry.get("remote")) if isinstance(entry, dict) else (entry, None)
        if isinstance(name, str):
            remotes[name] = remotes.get(name) or (remote if isinstance(remote, str) and remote else None)
        else:
            warnings.append(f"{path.name}: an entry of references is ignored; it must be a store's id")
    return tuple(Reference(*pair) for pair in remotes.items())


class Metadata(NamedTuple):
    schema: str | None = None
    skip_specs: bool = False
    retire_capabilities: bool = False
    depends_on: tuple[str, ...] = ()
    created: str | None = None
    problem: BadFile | None = None
    """With a problem, `openspec` honours nothing in the file. The other fields say what it seems to ask for."""
    goal: str | None = None
    unknown_keys: tuple[str, ...] = ()
    is_readable: bool = True
    """False if not even its dependencies can be known."""


def is_text(value: Any) -> bool:
    return isinstance(value, str) and value != ""


def _is_link(value: Any) -> bool:
    ids = value.values() if isinstance(value, dict) and value.keys() == {"store", "id"} else [None]
    return all(isinstance(each, str) and KEBAB.fullmatch(each) for each in ids)


_METADATA_FIELDS = {
    "schema": (is_text, "a name"),
    "created": (
        lambda value: isinstance(value, str) and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value),
        "YYYY-MM-DD",
    ),
    "goal": (is_text, "text"),
    "affected_areas": (
        lambda value: isinstance(value, list) and all(map(is_text, value)),
        "a list of names",
    ),
    "initiative": (_is_link, "a store and an id"),
    "skip_specs": (lambda value: isinstance(value, bool), "true or false"),
    "retire_capabilities": (lambda value: isinstance(value, bool), "true or false"),
}
_DEPENDENCY_KEYS = ("depends_on", "dependsOn")
METADATA_KEYS = (*_METADATA_FIELDS, *_DEPENDENCY_KEYS)


def read_metadata(path: Path) -> Metadata:
    try:
        raw = read_yaml(path)
    except BadFile as error:
        return Metadata(problem=error, is_readable=False)
    if not isinstance(raw, dict | None):
        return Metadata(problem=BadFile(path, "damaged", "is not a mapping"), is_readable=False)
    raw = {"schema": None, **(raw or {})}
    wrong = [
        f"{key} must be {what}"
        for key, (fits, what) in _METADATA_FIELDS.items()
        if key in raw and not fits(raw[key])
    ]
    needs = (raw.get(key) or [] for key in _DEPENDENCY_KEYS)
    return Metadata(
        raw["schema"] if is_text(raw["schema"]) else None,
        raw.get("skip_specs", False) is not False,
        raw.get("retire_capabilities", False) is not False,
        tuple(str(name) for each in needs for name in (each if isinstance(each, list) else [each])),
        raw["created"] if is_text(raw.get("created")) else None,
        BadFile(path, "damaged", f"is not valid change metadata: {'; '.join(wrong)}") if wrong else None,
        raw["goal"] if is_text(raw.get("goal")) else None,
        tuple(str(key) for key in raw if key not in METADATA_KEYS),
    )

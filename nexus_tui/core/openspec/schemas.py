"""Finds which of a change's files hold its tasks, as its workflow schema says."""

import os
from pathlib import Path
from typing import Any

from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.openspec.roots import Root

DEFAULT_TASKS = "tasks.md"


def _mapping(path: Path, problems: list[BadFile]) -> dict[str, Any]:
    if not os.path.lexists(path):
        return {}
    from nexus_tui.core.base.yamlfile import read_yaml

    try:
        value = read_yaml(path)
    except BadFile as error:
        problems.append(error)
        return {}
    return value if isinstance(value, dict) else {}


def schema_named_in(path: Path, problems: list[BadFile]) -> str | None:
    name = _mapping(path, problems).get("schema")
    return name if isinstance(name, str) else None


def config_file(root: Root) -> Path:
    usual = root.folder / "config.yaml"
    return usual if os.path.lexists(usual) else root.folder / "config.yml"


def schema_files(root: Root) -> dict[str, Path]:
    from nexus_tui.core.base.files import entries

    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "openspec"
    folders = (data / "schemas", root.folder / "schemas")
    found = ((entry.name, Path(entry.path, "schema.yaml")) for folder in folders for entry in entries(folder))
    return {name: path for name, path in found if os.path.isfile(path)}


def tracked_files(schema: Path, problems: list[BadFile]) -> str:
    """The pattern of the files whose checkboxes count."""
    apply = _mapping(schema, problems).get("apply")
    tracks = apply.get("tracks") if isinstance(apply, dict) else None
    return tracks if isinstance(tracks, str) else DEFAULT_TASKS

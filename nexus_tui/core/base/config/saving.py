"""Changes settings in the user's `config.toml`. Every other line, and every comment, stays as it is."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from nexus_tui.core.base import limits
from nexus_tui.core.base.config.rules import rules_of
from nexus_tui.core.base.config.settings import AgentConfig, JudgeConfig, RunsConfig, WorkspaceConfig
from nexus_tui.core.base.config.user_config import parse_toml
from nexus_tui.core.base.disk.files import decode, read_bytes
from nexus_tui.core.base.disk.writes import make_folder, replace_unchanged
from nexus_tui.core.base.errors import InvalidInput

_TABLES = {"agents": AgentConfig, "judge": JudgeConfig, "runs": RunsConfig, "workspaces": WorkspaceConfig}


def save_settings(
    path: Path, at: tuple[str, ...], values: Mapping[str, object], *, new: bool = False
) -> None:
    """Sets keys of the table `at`, such as `("agents", "main")`. A value of None removes its key.

    With `new`, the table must not exist yet.
    """
    for key, value in values.items():
        if value is not None and (rule := rules_of(_TABLES[at[0]])[key]).read(value) is None:
            raise InvalidInput(f"The {key} must be {rule.wanted}.")
    path = Path(os.path.realpath(path))
    old = read_bytes(path, limits.DOCUMENT_BYTES)
    text = decode(path, old or b"")
    wanted, name = parse_toml(path, text), ".".join(at)
    table = _table(wanted, at, dict)
    if not isinstance(table, dict) or (new and table):
        raise InvalidInput(f"{path} already has {name}. If that has a mistake, Doctor shows it")
    _update(table, values)
    try:
        document = tomlkit.parse(text.replace("\r\n", "\n"))
        _update(_table(document, at, tomlkit.table), values)
        edited = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
    except TOMLKitError:
        edited = text
    if parse_toml(path, edited) != wanted:
        raise InvalidInput(f"{path} could not be edited safely. Change {name} there yourself")
    make_folder(path.parent, 0o700)
    replace_unchanged(path, old, edited.encode(errors="replace"))


def _table(document: Any, at: tuple[str, ...], make: Any) -> Any:
    for name in at:
        if isinstance(document, dict):
            if name not in document:
                document[name] = make()
            document = document[name]
    return document


def _update(table: Any, values: Mapping[str, object]) -> None:
    for key, value in values.items():
        if value is not None:
            table[key] = value
        elif key in table:
            del table[key]

"""The user's `config.toml`. A mistake costs that one setting and becomes a finding."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.files import read_document

THEMES = ("auto", "dark", "light")


@dataclass(frozen=True, slots=True)
class Config:
    theme: str = "auto"
    ascii: bool = False
    quiet_minutes: float = 30
    findings: tuple[Diagnostic, ...] = ()


_DASHBOARD: dict[str, tuple[Callable[[Any], bool], str]] = {
    "theme": (lambda value: value in THEMES, '"auto", "dark" or "light"'),
    "ascii": (lambda value: isinstance(value, bool), "true or false"),
    "quiet_minutes": (lambda value: type(value) in (int, float) and value > 0, "a number above 0"),
}


def read_config(path: Path) -> Config:
    try:
        text = read_document(path) or ""
        document = _parse(path, text) if text else {}
    except BadFile as error:
        return Config(findings=(error.diagnostic("config", "config", severity="warning"),))
    findings = []

    def reject(key: str, problem: str, fix: str) -> None:
        found = re.search(rf"^[ \t]*\[?(\w+\.)?{re.escape(key)}\b", text, re.MULTILINE)
        line = text.count("\n", 0, found.start()) + 1 if found else None
        findings.append(Diagnostic("warning", "config_invalid", problem, "config", fix, path, line))

    table = document.pop("dashboard") if isinstance(document.get("dashboard"), dict) else {}
    for key in document:
        reject(key, f"{path.name}: {key} is not a table of settings", "Put settings under [dashboard].")
    settings = {}
    for key, value in table.items():
        if key not in _DASHBOARD:
            reject(key, f"{path.name}: there is no setting {key}", f"Use one of {', '.join(_DASHBOARD)}.")
        elif not _DASHBOARD[key][0](value):
            reject(key, f"{path.name}: {key} cannot be {value!r}", f"Set it to {_DASHBOARD[key][1]}.")
        else:
            settings[key] = value
    return Config(**settings, findings=tuple(findings))


def _parse(path: Path, text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        raise BadFile(
            path, "damaged", f"is not valid TOML: {error}", int(line[1]) if line else None
        ) from error

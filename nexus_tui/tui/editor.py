"""Hands the terminal to the user's editor."""

import os
import shlex
import subprocess
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from textual.app import App

from nexus_tui.core.base.errors import Error

_LINE_ARGUMENTS = {
    **dict.fromkeys(("code", "code-insiders", "codium", "cursor", "windsurf"), ("--goto", "{path}:{line}")),
    **dict.fromkeys(("hx", "helix", "subl", "zed"), ("{path}:{line}",)),
}


def editor_command(path: Path, line: int | None) -> list[str]:
    setting = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        command = shlex.split(setting)
    except ValueError as error:
        raise Error(f"Cannot understand the editor setting {setting}: {error}") from error
    arguments = _LINE_ARGUMENTS.get(Path(command[0]).name, ("+{line}", "{path}")) if line else ("{path}",)
    return [*command, *(argument.format(path=path, line=line) for argument in arguments)]


def edit_file(app: App[Any], path: Path, line: int | None) -> None:
    command, failure = editor_command(path, line), None
    # An exception inside `suspend` would leave the dashboard suspended.
    with nullcontext() if app.is_headless else app.suspend():
        try:
            if status := subprocess.call(command):
                failure = f"{command[0]} ended with status {status}"
        except OSError as error:
            failure = f"Cannot run {command[0]}: {error.strerror}. Set $EDITOR"
    if failure:
        raise Error(failure)


def edit_text(app: App[Any], text: str) -> str:
    try:
        with tempfile.TemporaryDirectory(prefix="nexus-tui-") as folder:
            path = Path(folder, "text.md")
            path.write_text(text, encoding="utf-8", errors="replace")
            edit_file(app, path, None)
            return path.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")
    except OSError as error:
        raise Error(f"Cannot pass the text to the editor: {error.strerror}") from error

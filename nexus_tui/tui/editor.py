"""Hands the terminal to the user's editor."""

import os
import shlex
import signal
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
        # Ctrl+C is for the editor. A handler, unlike ignoring the signal, is not inherited by it.
        handler = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            if status := subprocess.call(command):
                failure = f"{command[0]} ended with status {status}"
        except OSError as error:
            failure = f"Cannot run {command[0]}: {error.strerror}. Set $EDITOR"
        finally:
            signal.signal(signal.SIGINT, handler)
    if failure:
        raise Error(failure)


def edit_text(app: App[Any], text: str) -> tuple[str, str]:
    """The text as the editor left it, even if it failed; and what went wrong, if anything."""
    failure = ""
    try:
        with tempfile.TemporaryDirectory(prefix="nexus-tui-") as folder:
            path = Path(folder, "text.md")
            path.write_text(text, encoding="utf-8", errors="replace")
            try:
                edit_file(app, path, None)
            except Error as error:
                failure = str(error)
            return path.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n"), failure
    except OSError as error:
        raise Error(f"Cannot pass the text to the editor: {error.strerror}") from error

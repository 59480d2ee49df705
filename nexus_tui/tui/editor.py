"""Hands the terminal to the user's editor, or to another program."""

import os
import shlex
import signal
import subprocess
import tempfile
import time
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error

_LINE_ARGUMENTS = {
    **dict.fromkeys(("code", "code-insiders", "codium", "cursor", "windsurf"), ("--goto", "{path}:{line}")),
    **dict.fromkeys(("hx", "helix", "subl", "zed"), ("{path}:{line}",)),
}


class Terminal(Protocol):
    def hand_over_terminal(self) -> AbstractContextManager[None]: ...


def editor_command(path: Path, line: int | None) -> list[str]:
    setting = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        command = shlex.split(setting)
    except ValueError as error:
        raise Error(f"Cannot understand the editor setting {setting}: {error}") from error
    arguments = _LINE_ARGUMENTS.get(Path(command[0]).name, ("+{line}", "{path}")) if line else ("{path}",)
    return [*command, *(argument.format(path=path, line=line) for argument in arguments)]


def edit_file(terminal: Terminal, path: Path, line: int | None) -> None:
    command = editor_command(path, line)
    if status := run_in_terminal(terminal, command, advice="Set $EDITOR"):
        raise Error(f"{command[0]} ended with status {status}")


def run_in_terminal(
    terminal: Terminal,
    command: list[str],
    folder: Path | None = None,
    advice: str = "",
    environment: dict[str, str] | None = None,
) -> int:
    """Gives the terminal to a program until it ends, and returns its exit status."""
    with terminal.hand_over_terminal():
        # Ctrl+C is for that program. A handler, unlike ignoring the signal, is not inherited by it.
        handler = signal.signal(signal.SIGINT, lambda *_: None)
        on_hang_up = signal.getsignal(signal.SIGHUP)
        began = time.monotonic()
        try:
            with subprocess.Popen(command, cwd=folder, env=environment) as program:
                # When the terminal closes, we may be the only one told.
                signal.signal(signal.SIGHUP, lambda *_: program.send_signal(signal.SIGHUP))
                log.ran(command, folder, f"exit {program.wait()}", began)
                return program.returncode
        except OSError as error:
            raise Error(f"Cannot run {command[0]}: {error.strerror}. {advice}".strip()) from error
        finally:
            signal.signal(signal.SIGINT, handler)
            signal.signal(signal.SIGHUP, on_hang_up)


def edit_text(terminal: Terminal, text: str) -> tuple[str, str]:
    """The text as the editor left it, even if it failed; and what went wrong, if anything."""
    failure = ""
    try:
        with tempfile.TemporaryDirectory(prefix="nexus-tui-") as folder:
            path = Path(folder, "text.md")
            path.write_text(text, encoding="utf-8", errors="replace")
            try:
                edit_file(terminal, path, None)
            except Error as error:
                failure = str(error)
            return path.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n"), failure
    except OSError as error:
        raise Error(f"Cannot pass the text to the editor: {error.strerror}") from error

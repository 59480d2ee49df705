"""What we need from git, read from its files where possible: running it can take the index lock from agents."""

import os
from pathlib import Path

from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.files import read_document

NO_BRANCH = "_default"


def top_level(start: Path) -> Path | None:
    """The work tree, main or linked, that holds `start`."""
    return next((folder for folder in (start, *start.parents) if _own_git_folder(folder)), None)


def git_folder(start: Path) -> Path | None:
    top = top_level(start)
    return _own_git_folder(top) if top else None


def branch(start: Path) -> str | None:
    """The branch's name, or the short commit id when detached. None outside git."""
    folder = git_folder(start)
    head = _first_line(folder / "HEAD") if folder else ""
    if head == "ref: refs/heads/.invalid":
        # In the reftable format, the HEAD file is only a placeholder.
        return ask(start, "symbolic-ref", "--short", "HEAD") or ask(start, "rev-parse", "--short=7", "HEAD")
    if head.startswith("ref:"):
        return head.removeprefix("ref:").strip().removeprefix("refs/heads/")
    return head[:7] or None


def _own_git_folder(folder: Path) -> Path | None:
    found = folder / ".git"
    if os.path.isfile(found):
        found = folder / _first_line(found).removeprefix("gitdir:").strip()
    return found if os.path.isfile(found / "HEAD") else None


def _first_line(path: Path) -> str:
    try:
        return (read_document(path) or "").partition("\n")[0].strip()
    except BadFile:
        return ""


def ask(folder: Path, *words: str) -> str | None:
    """What a git command that only reads prints, or None if it fails. It takes no lock and runs no hook."""
    import subprocess

    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *words]
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else None

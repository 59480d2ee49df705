"""What we need from git, read from its files: running it would take the index lock from agents."""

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
        return _ask_git(start)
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


def _ask_git(start: Path) -> str | None:
    """For repositories in the reftable format, whose HEAD file is only a placeholder."""
    import subprocess

    for question in (["symbolic-ref", "--short", "HEAD"], ["rev-parse", "--short=7", "HEAD"]):
        try:
            command = ["git", "--no-optional-locks", *question]
            answer = subprocess.run(command, cwd=start, capture_output=True, timeout=2, check=False)
        except (OSError, subprocess.TimeoutExpired):
            return None
        if answer.returncode == 0:
            return os.fsdecode(answer.stdout).strip()
    return None

"""What we need from git, read from its files where possible: running it can take the index lock from agents."""

import os
import time
from pathlib import Path

from nexus_tui.core.base.disk.files import entries, read_document, stamp
from nexus_tui.core.base.errors import BadFile, Error

NO_BRANCH = "_default"
_CHECKOUT_SECONDS, _ADDING_SECONDS = 2.0, 60.0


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


def common_folder(top: Path) -> Path | None:
    """The git folder that all worktrees of the repository at `top` share."""
    own = _own_git_folder(top)
    return Path(os.path.realpath(own / (_first_line(own / "commondir") or "."))) if own else None


def worktrees(top: Path) -> list[Path]:
    """Every existing worktree of the repository at `top`, the main one first. Empty outside git."""
    common = common_folder(top)
    if common is None:
        return []
    folders = (Path(entry.path) for entry in entries(common / "worktrees"))
    linked = (each / _first_line(each / "gitdir") for each in folders if not _is_being_added(each))
    found = (Path(os.path.realpath(each.parent)) for each in (common, *linked) if each.name == ".git")
    return list(dict.fromkeys([*(each for each in found if common_folder(each) == common), top]))


def is_checking_out(start: Path) -> bool:
    """Git has just locked the index, so the work tree may be half written."""
    folder = git_folder(start)
    return folder is not None and _is_younger(folder / "index.lock", _CHECKOUT_SECONDS)


def _is_being_added(folder: Path) -> bool:
    return _is_younger(folder / "locked", _ADDING_SECONDS) and not os.path.exists(folder / "index")


def _is_younger(path: Path, seconds: float) -> bool:
    found = stamp(path)
    return found is not None and abs(time.time() - found.modified) < seconds


def _own_git_folder(folder: Path) -> Path | None:
    found = folder / ".git"
    if os.path.isfile(found):
        found = folder / _first_line(found).removeprefix("gitdir:").strip()
    return found if os.path.isfile(found / "HEAD") else None


def _first_line(path: Path) -> str:
    try:
        return (read_document(path) or "").partition("\n")[0].strip().replace("\0", "")
    except BadFile:
        return ""


def ask(folder: Path, *words: str) -> str | None:
    """What a git command that only reads prints, or None if it fails. It takes no lock and runs no hook."""
    try:
        return run(folder, *words)
    except Error:
        return None


def run(folder: Path, *words: str) -> str:
    """What a git command prints. If it fails, the error has git's own last words."""
    import subprocess

    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *words]
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, check=False
        )
    except OSError as error:
        raise Error(f"git cannot be run: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise Error(f"git took over {error.timeout:g} s") from error
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[-300:]
        raise Error(said or f"git ended with status {done.returncode}")
    return done.stdout.decode(errors="replace").strip()

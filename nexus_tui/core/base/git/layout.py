"""Finds repositories, worktrees and branches by reading git's files, which is faster than running git."""

import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base.disk.files import entries, read_document, stamp
from nexus_tui.core.base.errors import BadFile
from nexus_tui.core.base.git.commands import Git

NO_BRANCH = "_default"
# In the reftable format, the HEAD file is only a placeholder.
_REFTABLE_HEAD = "ref: refs/heads/.invalid"
_POOLED = "nexus-tui-workspace"
_CHECKOUT_SECONDS, _ADDING_SECONDS = 2.0, 60.0


def top_level(start: Path) -> Path | None:
    """The work tree, main or linked, that holds `start`."""
    return next((folder for folder in (start, *start.parents) if _own_git_folder(folder)), None)


def git_folder(start: Path) -> Path | None:
    return _own_git_folder(start) or next(filter(None, map(_own_git_folder, start.parents)), None)


def branch(start: Path) -> str | None:
    """The branch's name, or the short commit id when detached. None outside git."""
    line = _head_line(start)
    detached = Git(start).ask("rev-parse", "--short=7", "HEAD") if line == _REFTABLE_HEAD else line[:7]
    return branch_name(start) or detached or None


def branch_name(start: Path) -> str | None:
    """None when detached, and outside git."""
    line = _head_line(start)
    if line == _REFTABLE_HEAD:
        return Git(start).ask("symbolic-ref", "--short", "HEAD")
    return line.removeprefix("ref:").strip().removeprefix("refs/heads/") if line.startswith("ref:") else None


def _head_line(start: Path) -> str:
    folder = git_folder(start)
    return _first_line(folder / "HEAD") if folder else ""


def head(start: Path) -> str | None:
    """The commit that is checked out. None outside git and before the first commit.

    Raises GitFailed if git cannot tell, so that a failure is never taken for "no history".
    """
    if top_level(start) is None:
        return None
    if found := Git(start).look("rev-parse", "--verify", "--quiet", "HEAD", ok=(0, 1)).text:
        return found
    # A branch whose file is damaged gives the same answer as one without commits, but fails here.
    Git(start).look("symbolic-ref", "HEAD")
    return None


def loose_ref(common: Path, ref: str) -> str | None:
    """The id in the ref's own file. None where only git can tell, as for a packed ref or an unusual name."""
    if not re.fullmatch(r"refs(/[\w-]+)+", ref):
        return None
    line = _first_line(common / ref)
    return line if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", line) else None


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


class Pooled(NamedTuple):
    """What a worktree from our pool stands in for."""

    workspace: Path
    folder: Path
    """The workspace's counterpart in the worktree."""


def mark_pooled(worktree: Path, workspace: Path, folder: Path) -> None:
    if own := _own_git_folder(worktree):
        (own / _POOLED).write_bytes(os.fsencode(f"{workspace}\0{folder}"))


def pooled(start: Path) -> Pooled | None:
    """None unless `start` lies in a worktree from our pool."""
    own = git_folder(start)
    try:
        workspace, folder = os.fsdecode((own / _POOLED).read_bytes()).split("\0") if own else ("", "")
    except (OSError, ValueError):
        return None
    return Pooled(Path(workspace), Path(folder)) if workspace else None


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

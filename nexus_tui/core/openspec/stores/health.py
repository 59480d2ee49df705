"""Examines a registered store: its folders, its identity file and its git repository."""

import os
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import git
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.errors import Refusal
from nexus_tui.core.base.git import Git
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.registry import IDENTITY, Identity, read_identity
from nexus_tui.core.openspec.roots import KEPT_FOLDERS, root_faults


class GitFacts(NamedTuple):
    """None means unknown."""

    is_repository: bool | None = None
    has_commits: bool | None = None
    has_uncommitted_changes: bool | None = None
    has_remote: bool | None = None
    origin_url: str | None = None


class StoreHealth(NamedTuple):
    root_faults: list[Diagnostic]
    status: list[Diagnostic]
    has_identity: bool | None = None
    identity: Identity | None = None
    git: GitFacts = GitFacts()


def origin_url(path: Path) -> str | None:
    return (Git(path).ask("remote", "get-url", "origin") or None) if git.top_level(path) == path else None


def examine_store(store_id: str, path: Path) -> StoreHealth:
    faults = root_faults(path)
    if not os.path.isdir(path):
        code = "store_root_not_directory" if os.path.exists(path) else "store_root_missing"
        fix = f"Register its new place, or run `nexus-tui openspec store unregister {store_id}`."
        return StoreHealth(faults, [Diagnostic("error", code, faults[0].message, "store.root", fix)])
    status, identity, present = list(faults), None, os.path.lexists(path / IDENTITY)
    try:
        identity = read_identity(path)
        if identity is None:
            fix = "Register the store again."
            status.append(
                Diagnostic(
                    "error", "store_metadata_missing", f"{path} has no {IDENTITY}", "store.metadata", fix
                )
            )
        elif identity.id != store_id:
            message = f"It is registered as “{store_id}” but calls itself “{identity.id}”"
            fix = "Make the two agree."
            status.append(Diagnostic("error", "store_metadata_id_mismatch", message, "store.metadata", fix))
    except Refusal as refusal:
        status.append(refusal.diagnostic)
    if not os.path.exists(path / ".git"):
        return StoreHealth(faults, status, present, identity, GitFacts(False))
    changes, remotes = Git(path).ask("status", "--porcelain"), Git(path).ask("remote")
    committed = (
        None if remotes is None else Git(path).ask("rev-parse", "--verify", "--quiet", "HEAD") is not None
    )
    if committed is False:
        message, fix = "The repository has no commit, so a clone would be empty", "Commit the store's files."
        status.append(Diagnostic("warning", "store_git_no_commits", message, "store.git", fix))
    elif committed and (
        empty := [
            f for f in KEPT_FOLDERS if os.path.isdir(path / f) and Git(path).ask("ls-files", "--", f) == ""
        ]
    ):
        message = f"A clone would lack {', '.join(empty)}: git has no file there"
        fix = "Commit a .gitkeep in each."
        status.append(Diagnostic("warning", "store_clone_fragile_directories", message, "store.git", fix))
    dirty, has_remote = (None if answer is None else bool(answer) for answer in (changes, remotes))
    return StoreHealth(
        faults, status, present, identity, GitFacts(True, committed, dirty, has_remote, origin_url(path))
    )


def remote_findings(identity: Identity | None, origin: str | None) -> list[Diagnostic]:
    if identity and identity.remote and origin and identity.remote != origin:
        message = f"store.yaml names the remote {identity.remote}, but this checkout's origin is {origin}"
        return [Diagnostic("info", "store_remote_divergence", message, "store.metadata")]
    return []


class Drift(NamedTuple):
    behind: int
    ahead: int


def upstream_drift(path: Path) -> Drift | None:
    """How far the checkout is from its upstream branch as last fetched."""
    counts = git.top_level(path) == path and Git(path).ask(
        "rev-list", "--left-right", "--count", "@{upstream}...HEAD"
    )
    return Drift(*map(int, counts.split())) if counts else None


def drift_findings(drift: Drift | None) -> list[Diagnostic]:
    if drift and drift.behind:
        message = f"The checkout is {count(drift.behind, 'commit')} behind its upstream branch"
        return [Diagnostic("info", "store_checkout_drift", message, "store.git")]
    return []

"""Tells when `nexus-tui clean` is worth running. It looks only at sizes and times that are quick to get."""

from collections.abc import Iterator

from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.disk.files import stamp
from nexus_tui.core.base.text import byte_size, count
from nexus_tui.core.work.store import logs
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction

WORTH_BYTES = 100_000_000


def findings(tx: Transaction) -> Iterator[Diagnostic]:
    before = tx.now / 1000 - logs.KEPT_DAYS * 24 * 3600
    backups = filter(None, map(stamp, tx.home.data.glob("workspaces/*/backups/*/*")))
    size = sum(size for _, size, old in logs.survey(tx, before) if old)
    size += sum(found.size for found in backups if found.modified < before)
    # The file beside a worktree is written whenever a task takes that worktree.
    unused = (
        path for path in tx.home.worktrees.glob("*/*.json") if (at := stamp(path)) and at.modified < before
    )
    owners = (tx.last(Result, worktree=str(path.with_suffix(""))) for path in unused)
    idle = sum(owner is None or owner.finished for owner in owners)
    parts = []
    if size >= WORTH_BYTES:
        parts.append(f"old logs and backups take {byte_size(size)}")
    if idle:
        parts.append(
            f"{count(idle, 'worktree has', 'worktrees have')} not been used for {logs.KEPT_DAYS} days"
        )
    if parts:
        message = f"In {tx.home.data}, {', and '.join(parts)}"
        fix = "See what can go with `nexus-tui clean --dry-run`, and remove it with `nexus-tui clean`."
        yield Diagnostic("info", "disk_use", message, "work", fix)

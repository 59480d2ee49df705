"""Reads a workspace's pull requests, and counts its unpushed work again whenever a branch has moved."""

from pathlib import Path

from nexus_tui.core.base import git, log
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store.pulls import Pull


class PullReader:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._signs: object = None
        self._branches: list[str] = []
        self._pulls: tuple[Pull, ...] = ()

    def read(self, stamp: object) -> tuple[Pull, ...]:
        """`stamp` changes with the database."""
        if (stamp, self._ref_stamps()) != self._signs:
            with log.surviving(Error), self._ledger.reading() as tx:
                known = tx.all(Pull, workspace=tx.workspace)
                self._branches = [pull.branch for pull in known if pull.followed]
                self._signs, self._pulls = (stamp, self._ref_stamps()), ()
                if known:
                    from nexus_tui.core.work.checkouts.landed import shown_pulls

                    self._pulls = tuple(shown_pulls(tx))
        return self._pulls

    def _ref_stamps(self) -> list[files.Stamp | None]:
        """They change when the user commits to one of the branches, or pushes anything."""
        top = git.top_level(self._ledger.root) if self._branches else None
        if not (common := git.common_folder(top) if top else None):
            return []
        remotes = [Path(entry.path) for entry in files.entries(common / "refs/remotes")]
        refs = (folder / branch for folder in (common / "refs/heads", *remotes) for branch in self._branches)
        return [files.stamp(path) for path in (common / "packed-refs", common / "reftable", *remotes, *refs)]

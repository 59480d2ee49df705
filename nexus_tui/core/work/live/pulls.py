"""Reads a workspace's pull requests, and counts its unpushed work again whenever a branch has moved."""

from pathlib import Path

from nexus_tui.core.base import git, log
from nexus_tui.core.base.disk import files
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.checkouts.unpushed import shown_pulls
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.pulls import Pull
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction, Where

_MOST_PULLS = 200


class PullReader:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._stamp: object = None
        self._stored: tuple[object, ...] = ()
        self._signs: object = None
        self._branches: set[str] = set()
        self._pulls: tuple[Pull, ...] = ()

    def read(self, stamp: object) -> tuple[Pull, ...]:
        """`stamp` changes with the database. Most writes to that are no reason to ask git again."""
        with log.surviving(Error):
            if stamp != self._stamp:
                with self._ledger.reading() as tx:
                    self._stamp, self._stored = stamp, self._read_stored(tx)
            if (signs := (self._stored, self._ref_stamps())) != self._signs:
                self._signs, self._pulls = signs, self._read_pulls() if self._stored else ()
                self._branches |= {pull.branch for pull in self._pulls if pull.followed}
        return self._pulls

    def _read_stored(self, tx: Transaction) -> tuple[object, ...]:
        pulls = tx.latest(Pull, _MOST_PULLS, workspace=tx.workspace)
        self._branches |= {pull.branch for pull in pulls if pull.followed}
        driven = tx.ids(GraphRun, Where("state IN ('running', 'paused')"), workspace=tx.workspace)
        return (pulls, driven, tx.count(Result, state="landed")) if pulls else ()

    def _read_pulls(self) -> tuple[Pull, ...]:
        with self._ledger.reading() as tx:
            return tuple(shown_pulls(tx))

    def _ref_stamps(self) -> list[files.Stamp | None]:
        """They change when the user commits to one of the branches, or pushes anything."""
        top = git.top_level(self._ledger.root) if self._branches else None
        if not (common := git.common_folder(top) if top else None):
            return []
        remotes = [Path(entry.path) for entry in files.entries(common / "refs/remotes")]
        refs = (
            folder / branch
            for folder in (common / "refs/heads", *remotes)
            for branch in sorted(self._branches)
        )
        return [files.stamp(path) for path in (common / "packed-refs", common / "reftable", *remotes, *refs)]

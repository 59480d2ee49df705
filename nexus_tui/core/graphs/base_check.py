"""Checks the branch that a graph run starts from, beside its first agents."""

import threading
from pathlib import Path

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.checkouts.checking.checker import Checker
from nexus_tui.core.work.checkouts.commands import Commands
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.ledger import Ledger
from nexus_tui.core.work.store.graphs import GraphRun
from nexus_tui.core.work.store.results import CheckOutcome


class BaseCheck:
    """It runs in the driver's process. If that ends first, the next driver begins again."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._stopped = ledger, threading.Event()
        self._thread: threading.Thread | None = None

    def begin_if_due(self, graph: GraphRun) -> None:
        if self._thread is None and graph.branch and graph.working and not graph.base_checked:
            self._thread = threading.Thread(target=self._check, args=[graph, graph.branch], daemon=True)
            self._thread.start()

    def close(self) -> None:
        self._stopped.set()
        if self._thread:
            self._thread.join()

    def _check(self, graph: GraphRun, branch: str) -> None:
        ledger = self._ledger
        file = ledger.logs / f"{graph.id}-{graph.created_at}.log"
        commands = Commands(ledger.home, ledger.config(), Path(graph.workspace), file, self._stopped.is_set)
        with log.surviving(Error):
            checker = Checker(Repository.around(graph.workspace), commands)
            if not (commands.settings.check and (tip := checker.repository.tip(branch))):
                return
            # A pass from another day says nothing of today's services and clock.
            checked = checker.check(tip, again=True)
            if checked.outcome.failed:
                checked = checker.check(tip)
            if checked.outcome.problem != "stopped":
                outcome = CheckOutcome(tree=checked.tree, **checked.outcome._asdict())
                failure = outcome if outcome.problem else None
                ledger.patiently(
                    lambda tx: tx.put(tx.get(GraphRun, graph.id).but(base_checked=True, base_failure=failure))
                )

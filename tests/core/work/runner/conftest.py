import threading

import pytest

from nexus_tui.core.work import ledger
from nexus_tui.core.work.runner import runner
from tests.support.work import supervise_here


@pytest.fixture
def in_process(work, project, monkeypatch):
    """Supervisors are threads with a connection of their own, so that they see what a test has patched."""
    threads = []

    def start(_, run, lease):
        threads.append(threading.Thread(target=supervise_here, args=(project.open().work.ledger, run, lease)))
        threads[-1].start()

    monkeypatch.setattr(runner, "start_supervisor", start)
    monkeypatch.setattr(ledger, "_RETRY_SECONDS", 0.01)
    yield
    work.stop()
    for thread in threads:
        thread.join()

import os

import psutil

from nexus_tui.core.sessions import processes


def test_on_macos_a_process_is_still_itself_after_its_create_time_has_shifted(monkeypatch):
    monkeypatch.setattr("sys.platform", "darwin")
    known, create_time = processes.identify(os.getpid()), psutil.Process.create_time
    monkeypatch.setattr(psutil.Process, "create_time", lambda self: create_time(self) + 7)
    assert known.pid == os.getpid() and not processes.has_ended(known)
    assert processes.has_ended(known._replace(pid=os.getppid()))

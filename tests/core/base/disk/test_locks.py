import threading

import pytest

from nexus_tui.core.base.disk.locks import locked
from nexus_tui.core.base.errors import LockBusy


def test_a_lock_is_an_empty_file_that_goes_away(tmp_path):
    with locked(tmp_path / "a.json"):
        assert (tmp_path / "a.json.lock").read_bytes() == b""
    assert not (tmp_path / "a.json.lock").exists()


def test_a_fresh_lock_is_respected_and_an_old_one_broken(project, short_wait):
    project.write("a.json.lock", "")
    project.age("a.json.lock", 25)
    with pytest.raises(LockBusy, match=r"a\.json is locked"), locked(project.root / "a.json"):
        pass
    project.age("a.json.lock", 31)
    with locked(project.root / "a.json"):
        pass
    assert not project.has("a.json.lock")


def test_no_lock_is_held_while_waiting_for_another(project, monkeypatch):
    busy, held = project.write("b.lock", ""), []
    monkeypatch.setattr("time.sleep", lambda _: (held.append(project.has("a.lock")), busy.unlink()))
    with locked(project.root / "a", project.root / "b"):
        assert held == [False]


def test_a_lock_that_someone_took_over_is_not_released(project):
    with locked(project.root / "a"):
        project.write("a.lock", "")
    assert project.has("a.lock")


def test_writers_that_find_one_stale_lock_still_take_turns(project):
    project.write("a.lock", "")
    project.age("a.lock", 60)
    inside, counts, start = [], [], threading.Barrier(8)

    def enter():
        start.wait()
        with locked(project.root / "a"):
            inside.append(1)
            threading.Event().wait(0.005)
            counts.append(len(inside))
            inside.pop()

    threads = [threading.Thread(target=enter) for _ in range(8)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert counts == [1] * 8

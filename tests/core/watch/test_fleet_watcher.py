"""Many worktrees are followed by one set of threads, whichever way the events come."""

import shutil
import threading
from contextlib import contextmanager

import pytest
import watchfiles

from nexus_tui.core.watch import fleet_watcher, folder_events, listener, watcher
from nexus_tui.core.watch.fleet import Fleet
from nexus_tui.core.watch.fleet_watcher import FleetWatcher
from tests.support.project import Project, cycle, issue, plan
from tests.support.work import eventually


@pytest.fixture
def others(project, monkeypatch):
    monkeypatch.setattr(fleet_watcher, "_ROUND_SECONDS", 0.2)
    monkeypatch.setattr(watcher, "SAFETY_SECONDS", 3600)
    project.git("init", "-q")
    project.fill(cycles=[cycle(1)]).write("openspec/changes/tidy/tasks.md", "- [ ] " + "a long task " * 9)
    project.commit()
    made = [Project(project.root.with_name(f"tree-{number}")) for number in range(6)]
    for each in made:
        project.git("worktree", "add", "-q", str(each.root))
    return made


@contextmanager
def watching(project):
    fleet, faults = Fleet(project.workspace), []
    watched = FleetWatcher(fleet, lambda: None, faults.append)
    watched.start()
    try:
        eventually(
            lambda: (
                len(fleet.members) == 7
                and all(each.observer.latest.complete for each in fleet.members.values())
            )
        )
        yield watched, lambda other: fleet.members[other.root].observer.latest
    finally:
        watched.stop()
    assert not faults


def progress(snapshot):
    return {change.name: change.done for change in snapshot.specs.changes}


@pytest.mark.parametrize("way", ["one listener", "two listeners", "recursive", "too few watches"])
@pytest.mark.slow
def test_changes_off_screen_are_followed(project, others, monkeypatch, way):
    if way in ("two listeners", "too few watches"):
        monkeypatch.setattr(folder_events, "_MOST_OFF_SCREEN", 20)
    monkeypatch.setattr(listener, "RECURSIVE", way == "recursive")
    if way == "too few watches":
        watch = watchfiles.watch

        def limited(*paths, **options):
            if len(paths) > 35:
                raise OSError("OS file watch limit reached")
            return watch(*paths, **options)

        monkeypatch.setattr(watchfiles, "watch", limited)
        monkeypatch.setattr(watcher, "POLL_SECONDS", 0.1)
        monkeypatch.setattr(watcher, "_POLL_SHARE", 0.5)
    other = others[3]
    with watching(project) as (watched, latest):
        for _ in range(2):
            other.write("openspec/changes/new/tasks.md", "- [ ] a")
            eventually(lambda: progress(latest(other)) == {"new": 0, "tidy": 0})
            other.write("openspec/changes/new/tasks.md", "- [x] a")
            eventually(lambda: progress(latest(other)) == {"new": 1, "tidy": 0})
            shutil.rmtree(other.root / "openspec/changes")
            other.write("openspec/changes/tidy/tasks.md", "- [x] a")
            eventually(lambda: progress(latest(other)) == {"tidy": 1})
            other.write("openspec/changes/tidy/tasks.md", "- [ ] a")
            eventually(lambda: progress(latest(other)) == {"tidy": 0})
        other.fill(plan=plan(issue(1, "There?")))
        eventually(lambda: latest(other).plan)
        eventually(lambda: watched.mode == ("polling" if way == "too few watches" else "live"))


def test_worktrees_share_their_threads_and_what_is_equal(project, others):
    before = threading.active_count()
    with watching(project) as (_, latest):
        first, second = latest(others[0]), latest(others[1])
        assert threading.active_count() - before <= 10
        assert first.cycles[0] is second.cycles[0]
        assert first.specs.changes[0].tasks[0].text is second.specs.changes[0].tasks[0].text

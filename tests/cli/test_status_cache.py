"""A repeated `status` is answered from the cache, but never with an answer that no longer holds."""

import os
import subprocess
import sys
import time

import pytest

from tests.support.project import HISTORY, PLAN, Project, cycle, issue, plan, task
from tests.support.work import EXTERNAL, WorkDriver

TELLS_IF_READ = """
import sys
from nexus_tui.cli.entry import script
script()
print("read" if "nexus_tui.core.workspace" in sys.modules else "cached")
"""


def status(project):
    """Its line, and how it came by it."""
    command = [sys.executable, "-c", TELLS_IF_READ, "status"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)
    return tuple(done.stdout.splitlines())


def cached(project):
    """Files that were written a moment ago are not trusted yet, so it may take a second reading."""
    return next(line for line, how in (status(project) for _ in range(4)) if how == "cached")


def overwrite(path, old, new):
    """In place, with the same size and the same time of modification."""
    info = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(info.st_atime_ns, info.st_mtime_ns))


@pytest.mark.slow
def test_every_kind_of_change_ends_the_cached_answer(project, tmp_path):
    project.git("init", "-q")
    tasks = project.write("openspec/changes/tidy/tasks.md", "- [ ] one\n")
    project.write("openspec/changes/tidy/.openspec.yaml", "schema: spec-driven\nskip_specs: true\n")
    project.commit()
    project.fill(plan=plan(issue(1)), cycles=[cycle(1)])
    other = Project(tmp_path / "other")
    for change, shows in [
        (lambda: overwrite(project.root / PLAN, "pending", "decided"), "nothing needs you"),
        (lambda: overwrite(tasks, "[ ]", "[x]"), "1 to archive"),
        (lambda: overwrite(project.root / HISTORY, '"cycles": [', '"cycles": {'), "1 at risk"),
        (
            lambda: project.git("worktree", "add", "-q", str(other.root)) + str(other.fill(plan=plan())),
            "2 to decide",
        ),
        (lambda: other.workspace.plans.decide(1, "Yes"), "1 to decide"),
        (lambda: WorkDriver(project.workspace).new(dueAt=1), "1 overdue"),
    ]:
        assert shows not in cached(project)
        change()
        assert shows in status(project)[0]


def test_an_answer_that_time_or_a_process_can_change_is_not_kept(project, work):
    work.new(dueAt=int(time.time() + 50) * 1000)
    assert [status(project)[1] for _ in range(2)] == ["read", "read"]
    work.do("t1", "close", resolution="done")
    assert cached(project) == "nothing needs you"
    work.start(work.new(), EXTERNAL)
    assert [status(project)[1] for _ in range(2)] == ["read", "read"]


def test_a_damaged_cache_is_read_past_and_the_data_folder_is_private(project):
    home = project.fill(plan=plan(), tasks=[task(1)]).workspace.home
    line = cached(project)
    for path in (home.data / "cache").iterdir():
        path.write_bytes(path.read_bytes()[:-3] + b"\0\0\0")
    assert status(project) == (line, "read")
    assert [path for path in (home.data, *home.data.rglob("*")) if path.stat().st_mode & 0o077] == []

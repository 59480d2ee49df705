"""`make stress`: 200 tasks go through 8 slots while some fail, are discarded or are killed, and a user commits."""

import json
import os
import random
import signal
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from nexus_tui.core.base.errors import Error
from nexus_tui.core.work.runner import landings
from tests.support.night import Night
from tests.support.project import Project, task
from tests.support.terminal import NEXUS_TUI, Terminal

SLOTS = 8


def disk_use(folder):
    size = 0
    for place, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                size += os.lstat(os.path.join(place, name)).st_size
    return size


def queue_holder(night):
    path = night.workspace.work.ledger.leases.path(landings.lease_key(str(night.project.root)), landings.JOB)
    with suppress(OSError, IndexError):
        if night.workspace.work.ledger.leases.is_held(
            landings.lease_key(str(night.project.root)), landings.JOB
        ):
            return [int(path.read_text().split()[1])]
    return []


def stress(folder, size):
    """Fails unless each task lands once, as a tree that has passed, or is reported, and the user's work is intact."""
    passed = folder.with_name("passed")
    check = f"sleep 0.5; ! test -e broken && git rev-parse HEAD^{{tree}} >> {passed}"
    night, chance = Night(Project(folder), check=check), random.Random(1)
    tasks = [
        task(n, chance.sample(range(1, n), min(n - 1, chance.randint(0, 2)))) for n in range(1, size + 1)
    ]
    night.project.fill(tasks=tasks)
    night.script(
        "any",
        "sleep 0.5; echo $name > $name.txt; rm -f broken; test $((name % 7))$tries != 01 || touch broken",
    )
    needed = {f"nexus:{n}" for each in tasks for n in each["deps"]}
    discards = kills = commits = edits = most_worktrees = most_bytes = 0
    with ExitStack() as stack:
        stack.callback(night.stop)
        command = (*NEXUS_TUI, "--root", str(folder), "--view")
        dashboards = [stack.enter_context(Terminal(*command, view)) for view in ("tasks", "runs")]
        output = stack.enter_context(tempfile.TemporaryFile("w+"))
        running = night.spawn(
            "run", "--all", "--jobs", str(SLOTS), "--accept", "check", "--json", stdout=output
        )
        while running.poll() is None:
            for dashboard in dashboards:
                dashboard.rest(0.25)
                dashboard.output.clear()
            ours = {running.pid, *(each.process.pid for each in dashboards)}
            if chance.random() < 0.15 and (
                supervisors := [
                    pid for pid in (*night.holders("leases"), *queue_holder(night)) if pid not in ours
                ]
            ):
                with suppress(ProcessLookupError):
                    os.kill(chance.choice(supervisors), signal.SIGKILL)
                    kills += 1
            entries = graph.entries if (graph := night.graphs.current()) else ()
            in_queue = [
                each for each in entries if each.state in ("checking", "landing") and each.ref not in needed
            ]
            if in_queue and chance.random() < 0.03:
                with suppress(Error):
                    night.workspace.work.landing.discard(chance.choice(in_queue).task_id)
                    discards += 1
            edits += 1
            night.repository.write({"README": f"Edit {edits}\n", "diary": f"Edit {edits}\n"})
            if chance.random() < 0.15:
                # Git refuses while a landing holds the index, as it would for a person.
                night.repository.git("add", "diary", check=False)
                commits += (
                    "Diary" in night.repository.git("commit", "-m", "Diary", "diary", check=False).split()
                )
            most_worktrees = max(most_worktrees, len(list(night.home.worktrees.glob(f"*/{folder.name}-*/"))))
            most_bytes = max(most_bytes, disk_use(night.home.data))
        assert all(each.process.poll() is None for each in dashboards)
        output.seek(0)
        reported = json.load(output)["tasks"]
    subjects = Counter(night.commits)
    assert len(reported) == size
    for each in reported:
        assert subjects[each["title"]] == (each["state"] == "landed"), each
        assert each["state"] == "landed" or each["reason"], each
    landed_trees = night.repository.git("log", "--format=%T", "--grep=^Task:").split()
    assert set(landed_trees) <= set(passed.read_text().split())
    place = {subject: at for at, subject in enumerate(night.commits)}
    assert all(
        place[f"Job {n}"] < place[each["title"]]
        for each in tasks
        if each["title"] in place
        for n in each["deps"]
    )
    assert (subjects["Diary"], night.repository.read("README")) == (commits, f"Edit {edits}\n")
    assert most_worktrees <= 3 * SLOTS and most_bytes < 2**24 + size * 2**17, (most_worktrees, most_bytes)
    assert not (night.home.data / "crash.log").exists(), (night.home.data / "crash.log").read_text()
    ends = ", ".join(
        f"{number} {state}" for state, number in Counter(each["state"] for each in reported).items()
    )
    return (
        f"{ends}; {kills} processes killed, {discards} results discarded, {commits} commits by the user; "
        f"at most {most_worktrees} worktrees and {most_bytes / 2**20:.1f} MiB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ |= {"NEXUS_TUI_HOME": f"{temporary}/data", "HOME": temporary, "XDG_CONFIG_HOME": temporary}
        print(stress(Path(temporary, "shop"), int(sys.argv[1]) if sys.argv[1:] else 200))

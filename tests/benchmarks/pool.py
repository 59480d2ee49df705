"""Measures how soon a reused worktree is ready, and what a task of a chain costs, beside `git worktree add`."""

import os
import shutil
import time
from statistics import median

from nexus_tui.core.base.home import Home
from nexus_tui.core.work.checkouts.workplace import enter
from nexus_tui.core.work.store.models import Executor
from nexus_tui.core.work.tasks import editing, lifecycle, runs
from nexus_tui.core.work.tasks.requests import NewTask
from nexus_tui.core.workspace import Workspace
from tests.benchmarks.figures import header, report
from tests.benchmarks.graphs import timed
from tests.support.night import Night
from tests.support.project import Project, task
from tests.support.repository import Repository, write_files

FILES = int(os.environ.get("NEXUS_TUI_BENCH_FILES", 20_000))
ROUNDS, CHAIN = 5, 8


def measure(folder):
    names = [f"src/{number % 40}/{number % 1000}/module_{number}.py" for number in range(FILES)]
    project = Project(folder / "large")
    repository = Repository(project.root)
    repository.write(
        {name: "".join(f"def f{at}():\n    return {name!r}\n" for at in range(40)) for name in names}
    )
    repository.shell("git add -A; git commit -qm Start; git gc -q")
    work = Workspace(repository.path, home=Home.at(folder / "pool-home")).work
    ours, theirs = [], []
    # The first round makes the worktree, and is not counted.
    for number in range(ROUNDS + 1):
        repository.commit(dict.fromkeys(names[number::1000], f"# {number}\n"))
        ours.append(_reuse(work, dict.fromkeys((*names[-20:], f"new_{number}.py"), "# changed\n")))
        began = time.perf_counter()
        repository.git("worktree", "add", "-q", "--detach", folder / "added")
        theirs.append(time.perf_counter() - began)
        shutil.rmtree(folder / "added")
        repository.git("worktree", "prune")
    header("reused", "worktree add")
    title = f"A worktree of {FILES:,} files is ready"
    ready = report(title, median(ours[1:]) * 1000, median(theirs[1:]) * 1000, "ms", 0.55)
    header("a task", "worktree add")
    title = f"A chain of {CHAIN} tasks on those files"
    return (
        report(title, _chain(project, repository) / CHAIN * 1000, median(theirs[1:]) * 1000, "ms", 2.5)
        and ready
    )


def _chain(project, repository):
    """The whole of `run --all`, with agents that take no time, and no checkout made beforehand."""
    night = Night(project, agent="chain", git=False)
    repository.commit({".gitignore": ".nexus/\n"})
    night.project.fill(tasks=[task(n, [n - 1] if n > 1 else []) for n in range(1, CHAIN + 1)])
    seconds = timed(lambda: night.project.cli("run", "--all", "--accept", "check", "--agent", "chain"))
    assert len(repository.git("ls-files", "*.txt").splitlines()) == CHAIN
    return seconds


def _reuse(work, agents_edits):
    """All that a supervisor does before the agent starts, which includes saving what the last task left."""
    with work.ledger.writing("user") as tx:
        task = editing.create(tx, NewTask(objective="Work")).task
        run = runs.open_run(tx, task, Executor(agent_id="main", isolation="worktree"))
    began = time.perf_counter()
    place = enter(work.ledger, work.task_lists, run, lambda: False)
    seconds = time.perf_counter() - began
    write_files(place.site.folder, agents_edits)
    place.after_turn()
    with work.ledger.writing("user") as tx:
        lifecycle.close(tx, task, "cancelled", "user")
    return seconds

"""Measures thirty worktrees beside one, and a repeated `status` beside an empty Python."""

import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from tests.benchmarks.dashboard import settle, taking_turns
from tests.benchmarks.figures import header, report
from tests.support.corpus import copy_writable
from tests.support.project import Project
from tests.support.terminal import Terminal

WORKTREES, RUNS, IDLE_SECONDS = 30, 15, 60
PROGRAM = str(Path(sys.executable).with_name("nexus-tui"))
WITHOUT_EVENTS = """
import watchfiles
def refuse(*paths, **options):
    raise OSError("OS file watch limit reached")
watchfiles.watch = refuse
from nexus_tui.cli.entry import script
script()
"""


def repository(project, folder, worktrees):
    """Each worktree has the whole project, its live plan and tasks included."""
    copy = Project(folder / "main")
    copy_writable(project.root, copy.root)
    shutil.rmtree(copy.root / ".git", ignore_errors=True)
    copy.git("init", "-q")
    copy.commit()
    for number in range(1, worktrees):
        copy.git("worktree", "add", "-q", f"../worktree-{number}")
    return copy.root


def run(*command):
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return (time.perf_counter() - began) * 1000


def cpu(process):
    return sum(process.cpu_times()[:2])


def at_rest(command, root, mode, seconds):
    with Terminal(*command, "--root", str(root)) as terminal:
        terminal.rest(3)
        settle(terminal)
        # The worktrees' folders are watched only once all have been read, and are then scanned once more.
        terminal.rest(10)
        process = settle(terminal)
        terminal.sees(mode)
        before = cpu(process)
        terminal.rest(seconds)
        return SimpleNamespace(
            idle=seconds and 100 * (cpu(process) - before) / seconds,
            memory=process.memory_info().rss / 2**20,
            threads=process.num_threads(),
        )


def measure(project, folder):
    one, many = (repository(project, folder / f"{size}-worktrees", size) for size in (1, WORKTREES))
    status_one, status_many, python = taking_turns(
        RUNS,
        lambda: run(PROGRAM, "--root", one, "status"),
        lambda: run(PROGRAM, "--root", many, "status"),
        lambda: run(sys.executable, "-c", "pass"),
    )
    # One after the other, since a dashboard that polls would wake one that listens to the same folders.
    alone, together = at_rest((PROGRAM,), one, "live", 0), at_rest((PROGRAM,), many, "live", IDLE_SECONDS)
    polling = at_rest((sys.executable, "-c", WITHOUT_EVENTS), many, "polling", IDLE_SECONDS)
    header("status", "python")
    met = [report("A repeated status, against an empty Python", status_one, python, "ms", 6)]
    header(f"{WORKTREES} worktrees", "one")
    met += [
        report("A repeated status", status_many, status_one, "ms", 6),
        report("Memory once settled", together.memory, alone.memory, "MiB", 2),
        report("Threads", together.threads, alone.threads, "", 2),
        report("Idle CPU, against 1% of a core", together.idle, 1, "%", 1.5),
        report("Idle CPU when polling, against 1%", polling.idle, 1, "%", 4),
    ]
    return all(met)

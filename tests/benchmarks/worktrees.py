"""Measures thirty worktrees beside one, and a repeated `status` beside an empty Python."""

import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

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


def measure(project, folder):
    one, many = (repository(project, folder / f"{size}-worktrees", size) for size in (1, WORKTREES))
    status_one, status_many, python = taking_turns(
        RUNS,
        lambda: run(PROGRAM, "--root", one, "status"),
        lambda: run(PROGRAM, "--root", many, "status"),
        lambda: run(sys.executable, "-c", "pass"),
    )
    with ExitStack() as stack:
        terminals, processes = [], []
        for command, root in (
            ((PROGRAM,), one),
            ((PROGRAM,), many),
            ((sys.executable, "-c", WITHOUT_EVENTS), many),
        ):
            terminals.append(stack.enter_context(Terminal(*command, "--root", str(root))))
            terminals[-1].rest(3)
            processes.append(settle(terminals[-1]))
        terminals[-1].sees("polling")
        before, began = [cpu(each) for each in processes], time.monotonic()
        while time.monotonic() - began < IDLE_SECONDS:
            for terminal in terminals:
                terminal.read(0.3)
        idle = [
            100 * (cpu(each) - was) / (time.monotonic() - began)
            for each, was in zip(processes, before, strict=True)
        ]
        memory = [each.memory_info().rss / 2**20 for each in processes]
        threads = [each.num_threads() for each in processes]
    header("status", "python")
    met = [report("A repeated status, against an empty Python", status_one, python, "ms", 6)]
    header(f"{WORKTREES} worktrees", "one")
    met += [
        report("A repeated status", status_many, status_one, "ms", 2),
        report("Memory once settled", memory[1], memory[0], "MiB", 2),
        report("Threads", threads[1], threads[0], "", 2),
        report("Idle CPU, against 1% of a core", idle[1], 1, "%", 1),
        report("Idle CPU when polling, against 1%", idle[2], 1, "%", 3),
    ]
    return all(met)

"""Measures graphs of 12 tasks beside `make -j`, and where the time goes."""

import subprocess
import time
from statistics import median
from typing import NamedTuple

from nexus_tui.core.work.store.models import TaskEvent
from tests.benchmarks.figures import header, report
from tests.support.night import Night
from tests.support.project import Project, task

ROUNDS = 3


class Shape(NamedTuple):
    needs: dict
    slots: int = 3
    seconds: int = 2
    check_seconds: int = 0
    limit: float = 2


GRAPHS = {
    "Four layers of three": Shape(
        {n: range((n - 4) // 3 * 3 + 1, (n - 1) // 3 * 3 + 1) for n in range(4, 13)}
    ),
    "Three layers of four": Shape(
        {5: [1], 6: [2], 7: [3], 8: [1, 4], 9: [5], 10: [5, 6], 11: [7], 12: [6, 8]}
    ),
    "Twelve with a slow check": Shape({}, slots=4, seconds=3, check_seconds=3, limit=1.25),
}
STAGES = {
    "The check, and accepting": ("run.verifying", "landing.queued"),
    "The merge, its check, and the landing": ("landing.queued", "landing.landed"),
}


def timed(command):
    started = time.perf_counter()
    done = command()
    assert done.returncode == 0, done
    return time.perf_counter() - started


def by_make(folder, shape):
    seconds = shape.seconds + shape.check_seconds
    rules = (
        f"j{n}: {' '.join(f'j{each}' for each in shape.needs.get(n, ()))}\n\t@sleep {seconds}\n"
        for n in range(1, 13)
    )
    (folder / "Makefile").write_text(f"all: {' '.join(f'j{n}' for n in range(1, 13))}\n" + "".join(rules))
    return timed(
        lambda: subprocess.run(["make", f"-j{shape.slots}"], cwd=folder, env={"PATH": "/usr/bin:/bin"})
    )


def by_us(folder, shape):
    checks = folder.with_suffix(".checks")
    check = f"echo >> {checks}; sleep {shape.check_seconds}"
    night = Night(Project(folder), check=check, agent=folder.name)
    night.project.fill(tasks=[task(n, shape.needs.get(n, ())) for n in range(1, 13)])
    night.script("any", f"sleep {shape.seconds}; echo $name > $name.txt")
    words = ("run", "--all", "--jobs", str(shape.slots), "--accept", "check", "--agent", folder.name)
    seconds = timed(lambda: night.project.cli(*words))
    assert len(night.commits) == 12
    return seconds, len(checks.read_text()), night


def measure(folder):
    header("run --all", "make -j")
    met = []
    for number, (name, shape) in enumerate(GRAPHS.items()):
        ours, theirs, checks = [], [], []
        for turn in range(ROUNDS):
            seconds, runs, night = by_us(folder / f"graph{number}-{turn}", shape)
            checks.append(runs)
            ours.append(seconds)
            theirs.append(by_make(night.notes, shape))
        # By chance, make sometimes starts the jobs in a worse order, which would flatter us.
        met.append(report(name, median(ours), min(theirs), "s", shape.limit))
        print(f"  {'Each round':<42}", *(f"{each:.1f} s" for each in ours), sep="  ")
        print(f"  {'Runs of the check':<42}", *checks, sep="  ")
        print_stages(night, shape)
    return all(met)


def print_stages(night, shape):
    """The median task's time between its agent's end and the start of an agent that waited for it."""
    entries = night.graphs.current().entries
    at = night.workspace.work.read(
        lambda tx: {
            entry.key: {
                event.type: event.created_at for event in tx.all(TaskEvent, run_id=entry.runs(tx)[-1].id)
            }
            for entry in entries
        }
    )
    spans = {name: [each[end] - each[start] for each in at.values()] for name, (start, end) in STAGES.items()}
    spans["From the last landing needed to the start"] = [
        at[entry.key]["run.running"] - max(at[key]["landing.landed"] for key in entry.needs)
        for entry in entries
        if entry.needs
    ]
    spans["The worktree before, the snapshot after"] = [
        each["run.verifying"] - each["run.running"] - shape.seconds * 1000 for each in at.values()
    ]
    for name, found in spans.items():
        if found:
            print(f"  {name:<42}{median(found):9.0f} ms")

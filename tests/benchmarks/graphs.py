"""Measures two graphs of 12 tasks of 2 seconds, three at a time, beside `make -j3`, and where the time goes."""

import subprocess
import time
from statistics import median

from nexus_tui.core.work.store.models import Event
from tests.benchmarks.figures import header, report
from tests.support.night import Night
from tests.support.project import Project, task

SECONDS, ROUNDS = 2, 5
GRAPHS = {
    "Four layers of three": {n: range((n - 4) // 3 * 3 + 1, (n - 1) // 3 * 3 + 1) for n in range(4, 13)},
    "Three layers of four": {5: [1], 6: [2], 7: [3], 8: [1, 4], 9: [5], 10: [5, 6], 11: [7], 12: [6, 8]},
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


def by_make(folder, needs):
    rules = (
        f"j{n}: {' '.join(f'j{each}' for each in needs.get(n, ()))}\n\t@sleep {SECONDS}\n"
        for n in range(1, 13)
    )
    (folder / "Makefile").write_text(f"all: {' '.join(f'j{n}' for n in range(1, 13))}\n" + "".join(rules))
    return timed(lambda: subprocess.run(["make", "-j3"], cwd=folder, env={"PATH": "/usr/bin:/bin"}))


def by_us(folder, needs):
    night = Night(Project(folder), agent=folder.name)
    night.project.fill(tasks=[task(n, needs.get(n, ())) for n in range(1, 13)])
    night.script("any", f"sleep {SECONDS}; echo $name > $name.txt")
    words = ("run", "--all", "--jobs", "3", "--accept", "check", "--agent", folder.name)
    seconds = timed(lambda: night.project.cli(*words))
    assert len(night.commits) == 12
    return seconds, night


def measure(folder):
    header("run --all", "make -j3")
    met = []
    for number, (name, needs) in enumerate(GRAPHS.items()):
        ours, theirs = [], []
        for turn in range(ROUNDS):
            seconds, night = by_us(folder / f"graph{number}-{turn}", needs)
            ours.append(seconds)
            theirs.append(by_make(night.notes, needs))
        # By chance, make sometimes starts the jobs in a worse order, which would flatter us.
        met.append(report(name, median(ours), min(theirs), "s", 1.5))
        print(f"  {'Each round':<42}", *(f"{each:.1f} s" for each in ours), sep="  ")
        print_stages(night)
    return all(met)


def print_stages(night):
    """The median task's time between its agent's end and the start of an agent that waited for it."""
    entries = night.graphs.current().entries
    at = night.workspace.work.read(
        lambda tx: {
            entry.key: {event.type: event.created_at for event in tx.all(Event, run_id=entry.runs(tx)[-1].id)}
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
        each["run.verifying"] - each["run.running"] - SECONDS * 1000 for each in at.values()
    ]
    for name, found in spans.items():
        print(f"  {name:<42}{median(found):9.0f} ms")

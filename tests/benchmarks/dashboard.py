"""Measures the dashboard beside a bare Textual app, both as whole processes in a pseudo-terminal."""

import sys
import time
from pathlib import Path
from statistics import median

import psutil

from tests.support.project import PLAN, issue
from tests.support.terminal import NEXUS_TUI, Terminal

LAUNCHES, CHANGES, IDLE_SECONDS = 9, 25, 30


def announce(project, word):
    """Puts `word` where each program shows it: the topic, and an issue that needs a decision."""
    plan = project.json(PLAN)
    project.write(PLAN, {**plan, "topic": f"T{word}", "issues": [issue(1, f"I{word}"), *plan["issues"][1:]]})


def launch(command, prefix):
    with Terminal(*command) as terminal:
        return terminal.emits(f"{prefix}start") - terminal.started


def live(project, command, prefix):
    with Terminal(*command) as terminal:
        terminal.emits(f"{prefix}start")
        terminal.rest(3)
        delays = []
        for number in range(CHANGES):
            mark = len(terminal.output)
            announce(project, f"change{number}x")
            written = time.perf_counter()
            delays.append(terminal.emits(f"{prefix}change{number}x", mark) - written)
            terminal.rest(0.2 + number * 0.003)
        announce(project, "start")
        terminal.rest(2)
        process = psutil.Process(terminal.process.pid)
        before = sum(process.cpu_times()[:2])
        terminal.rest(IDLE_SECONDS)
        return (
            median(delays),
            process.memory_info().rss,
            (sum(process.cpu_times()[:2]) - before) / IDLE_SECONDS,
        )


def report(name, ours, theirs, unit, limit):
    met = ours / theirs <= limit
    figures = f"{ours:8.0f} {unit:<4}{theirs:8.0f} {unit:<4}{ours / theirs:6.2f}x"
    print(f"{name:<32}{figures}  limit {limit}x  {'ok' if met else 'MISSED'}")
    return met


def measure(project):
    announce(project, "start")
    ours = ((*NEXUS_TUI, "--root", str(project.root)), "I")
    bare = ((sys.executable, str(Path(__file__).with_name("bare.py")), str(project.root / PLAN)), "T")
    # The first round warms the caches; the rest take turns, so that drift hits both alike.
    launches = [(launch(*ours), launch(*bare)) for _ in range(LAUNCHES + 1)][1:]
    (delay, memory, idle), (bare_delay, bare_memory, bare_idle) = (
        live(project, *ours),
        live(project, *bare),
    )
    print(f"{'':<32}{'nexus-tui':>11}{'bare app':>13}")
    met = [
        report(
            "Launch to first useful screen",
            *(median(t) * 1000 for t in zip(*launches, strict=True)),
            "ms",
            1.75,
        ),
        report("File change to screen", delay * 1000, bare_delay * 1000, "ms", 1.25),
        report("Memory once settled", memory / 2**20, bare_memory / 2**20, "MiB", 2.5),
        idle <= 0.01,
    ]
    print(f"{'Idle CPU':<32}{idle:10.2%}{bare_idle:13.2%}{'':12}limit 1%  {'ok' if met[-1] else 'MISSED'}")
    return all(met)

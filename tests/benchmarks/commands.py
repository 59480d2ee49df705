"""Measures our OpenSpec commands beside the real program's, as whole processes."""

import json
import os
import subprocess
import time
from statistics import median

from tests.benchmarks.figures import header, report
from tests.interop.oracle import PROGRAM, QUIET
from tests.support.terminal import NEXUS_TUI
from tests.support.upstream import MISSING

RUNS = 7


def run(project, command):
    started = time.perf_counter()
    done = subprocess.run(
        command, cwd=project.root, env={**os.environ, **QUIET}, capture_output=True, check=False
    )
    elapsed = time.perf_counter() - started
    assert json.loads(done.stdout)["root"]
    return elapsed * 1000


def measure(project):
    if MISSING:
        print(f"The OpenSpec commands are not compared: {MISSING}\n")
        return True
    header("nexus-tui", "openspec")
    met = []
    for words in (["list", "--json"], ["validate", "--all", "--json"]):
        pairs = [
            (run(project, [*NEXUS_TUI, "openspec", *words]), run(project, [*PROGRAM, *words]))
            for _ in range(RUNS)
        ]
        met.append(report(" ".join(words), *map(median, zip(*pairs, strict=True)), "ms", 0.33))
    return all(met)

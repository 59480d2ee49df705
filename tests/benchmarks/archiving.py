"""Measures `archive --finished` beside the real program, which archives the same changes one by one."""

import json
import os
import shutil
import subprocess
import time
from statistics import median

from tests.benchmarks.figures import header, report
from tests.interop.oracle import PROGRAM, QUIET
from tests.support.repository import Repository
from tests.support.terminal import NEXUS_TUI
from tests.support.upstream import MISSING

# Ours is run again after this many of theirs, so that drift hits both alike.
TURN = 10


def _timed(folder, commands):
    started = time.perf_counter()
    env = {**os.environ, **QUIET}
    done = [subprocess.run(each, cwd=folder, env=env, capture_output=True, check=False) for each in commands]
    return time.perf_counter() - started, [json.loads(each.stdout) for each in done]


def _ours(project, folder):
    shutil.copytree(project.root / "openspec", folder / "openspec")
    # In a repository, as in real use, ours also searches git's history for drift.
    repository = Repository(folder)
    repository.git("add", "-A")
    repository.git("commit", "-qm", "Start")
    return _timed(folder, [[*NEXUS_TUI, "openspec", "archive", "--finished", "--yes", "--json"]])


def measure(project, folder):
    if MISSING:
        print(f"Archiving is not compared: {MISSING}\n")
        return True
    shutil.copytree(project.root / "openspec", folder / "theirs/openspec")
    first, [answer] = _ours(project, folder / "ours")
    names = [each["change"] for each in answer["archived"]]
    ours, theirs, answers = [first], 0, []
    for number, name in enumerate(names, 1):
        seconds, answered = _timed(folder / "theirs", [[*PROGRAM, "archive", name, "--yes", "--json"]])
        theirs, answers = theirs + seconds, answers + answered
        if number % TURN == 0:
            ours.append(_ours(project, folder / f"ours-{number}")[0])
    header("nexus-tui", "openspec")
    print(
        f"({len(answer['left'])} more are left by ours; openspec refuses {sum(not a['archive'] for a in answers)})"
    )
    return report(f"archive {len(names)} finished changes", median(ours), theirs, "s", 0.1)

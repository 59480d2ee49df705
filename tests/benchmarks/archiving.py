"""Measures `archive --finished` beside the real program, which archives the same changes one by one."""

import json
import os
import shutil
import subprocess
import time

from tests.benchmarks.figures import header, report
from tests.interop.oracle import PROGRAM, QUIET
from tests.support.repository import Repository
from tests.support.terminal import NEXUS_TUI
from tests.support.upstream import MISSING


def _timed(folder, commands):
    started = time.perf_counter()
    env = {**os.environ, **QUIET}
    done = [subprocess.run(each, cwd=folder, env=env, capture_output=True, check=False) for each in commands]
    return time.perf_counter() - started, [json.loads(each.stdout) for each in done]


def measure(project, folder):
    if MISSING:
        print(f"Archiving is not compared: {MISSING}\n")
        return True
    for name in ("ours", "theirs"):
        shutil.copytree(project.root / "openspec", folder / name / "openspec")
    # In a repository, as in real use, ours also searches git's history for drift.
    repository = Repository(folder / "ours")
    repository.git("add", "-A")
    repository.git("commit", "-qm", "Start")
    ours, [answer] = _timed(
        folder / "ours", [[*NEXUS_TUI, "openspec", "archive", "--finished", "--yes", "--json"]]
    )
    names = [each["change"] for each in answer["archived"]]
    theirs, answers = _timed(
        folder / "theirs", [[*PROGRAM, "archive", name, "--yes", "--json"] for name in names]
    )
    header("nexus-tui", "openspec")
    print(
        f"({len(answer['left'])} more are left by ours; openspec refuses {sum(not a['archive'] for a in answers)})"
    )
    return report(f"archive {len(names)} finished changes", ours, theirs, "s", 0.1)

"""Measures our OpenSpec commands beside the real program's, as whole processes."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.figures import header, report
from tests.interop.oracle import PROGRAM, QUIET
from tests.support.project import Project
from tests.support.terminal import NEXUS_TUI
from tests.support.upstream import MISSING

RUNS, VERSIONS = 15, 8


def run(project, command):
    started = time.perf_counter()
    done = subprocess.run(
        command, cwd=project.root, env={**os.environ, **QUIET}, capture_output=True, check=False
    )
    elapsed = time.perf_counter() - started
    assert json.loads(done.stdout)["root"]
    return elapsed * 1000


def with_history(project, folder):
    """A copy in a repository where each spec grew over several commits, as in the real one behind the corpus."""
    copy = Project(folder)
    shutil.copytree(project.root / "openspec", copy.root / "openspec")
    copy.git("init", "-q", "-b", "main")
    stream = []
    for step in range(1, VERSIONS + 1):
        for path in sorted(copy.root.glob("openspec/specs/**/spec.md")):
            blocks = path.read_bytes().split(b"\n### ")
            text = b"\n### ".join(blocks[: 1 + len(blocks) * step // VERSIONS])
            head = f"commit refs/heads/main\ncommitter A <a@b.invalid> {10**9 + len(stream)} +0000\ndata 0\n"
            stream.append(
                f"{head}M 644 inline {path.relative_to(copy.root)}\ndata {len(text)}\n".encode()
                + text
                + b"\n"
            )
    subprocess.run(["git", "fast-import", "--quiet"], cwd=copy.root, input=b"".join(stream), check=True)
    copy.commit()
    return copy


def measure(project):
    if MISSING:
        print(f"The OpenSpec commands are not compared: {MISSING}\n")
        return True
    header("nexus-tui", "openspec")
    met = []
    with tempfile.TemporaryDirectory() as folder:
        validate = ["validate", "--all", "--json"]
        for where, words, remark in (
            (project, ["list", "--json"], ""),
            (project, validate, ""),
            (with_history(project, Path(folder, "cloned")), validate, " in git"),
        ):
            pairs = [
                (run(where, [*NEXUS_TUI, "openspec", *words]), run(where, [*PROGRAM, *words]))
                for _ in range(RUNS)
            ]
            met.append(report(" ".join(words) + remark, *map(median, zip(*pairs, strict=True)), "ms", 0.33))
    return all(met)

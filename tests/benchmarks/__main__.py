"""`make bench`: every benchmark in one run, on one project. Fails if a limit is missed."""

import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

import nexus_tui
from tests.benchmarks import (
    archiving,
    commands,
    dashboard,
    diffs,
    durable,
    graphs,
    hooks,
    pool,
    sandbox,
    server,
    workspace,
    worktrees,
)

# Installing a package compiles it; a checkout may not have been.
compileall.compile_dir(Path(nexus_tui.__file__).parent, quiet=1)
with tempfile.TemporaryDirectory() as folder:
    for name in ("HOME", "NEXUS_TUI_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        os.environ[name] = f"{folder}/home"
    project, source = workspace.build(Path(folder, "project"))
    print(f"On {source}; Python {platform.python_version()}, {os.cpu_count()} cores")
    parts = {
        "commands": lambda _: commands.measure(project),
        "archiving": lambda own: archiving.measure(project, own),
        "dashboard": lambda own: dashboard.measure(project, workspace.tenfold(project, own / "tenfold")),
        "worktrees": lambda own: worktrees.measure(project, own),
        "hooks": lambda _: hooks.measure(project),
        "sandbox": lambda own: sandbox.measure(project, own),
        "server": lambda own: server.measure(project, own),
        "durable": durable.measure,
        "diffs": lambda own: diffs.measure(project, own),
        "pool": pool.measure,
        "graphs": graphs.measure,
    }
    met = [parts[name](Path(tempfile.mkdtemp(dir=folder))) for name in sys.argv[1:] or parts]
sys.exit(not all(met))

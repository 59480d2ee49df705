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
    server,
    workspace,
    worktrees,
)

# Installing a package compiles it; a checkout may not have been.
compileall.compile_dir(Path(nexus_tui.__file__).parent, quiet=1)
with tempfile.TemporaryDirectory() as folder:
    for name in ("NEXUS_TUI_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        os.environ[name] = f"{folder}/home"
    project, source = workspace.build(Path(folder, "project"))
    print(f"On {source}; Python {platform.python_version()}, {os.cpu_count()} cores")
    parts = {
        "commands": lambda: commands.measure(project),
        "archiving": lambda: archiving.measure(project, Path(folder)),
        "dashboard": lambda: dashboard.measure(project, workspace.tenfold(project, Path(folder, "tenfold"))),
        "worktrees": lambda: worktrees.measure(project, Path(folder)),
        "hooks": lambda: hooks.measure(project),
        "server": lambda: server.measure(project, Path(folder)),
        "durable": lambda: durable.measure(Path(folder)),
        "diffs": lambda: diffs.measure(project, Path(folder)),
        "pool": lambda: pool.measure(Path(folder)),
        "graphs": lambda: graphs.measure(Path(folder)),
    }
    met = [parts[name]() for name in sys.argv[1:] or parts]
sys.exit(not all(met))

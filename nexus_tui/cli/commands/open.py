"""`nexus-tui open REF`: the dashboard, on that object."""

import os
from argparse import Namespace
from pathlib import Path

from nexus_tui.cli import dashboard
from nexus_tui.core.base.errors import InvalidInput, NotFound
from nexus_tui.core.base.refs import spelt_out
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views import index

KINDS = (
    "issue",
    "nexus",
    "change",
    "spec",
    "task",
    "run",
    "project",
    "milestone",
    "draft",
    "note",
    "automation",
    "app",
    "settings",
)


def run(args: Namespace) -> int:
    ref = "settings:overview" if args.ref.strip() == "settings" else spelt_out(args.ref)
    kind, _, name = ref.partition(":")
    if kind not in KINDS or not name:
        raise InvalidInput(
            f"{ref[:80]} is not a reference. Write KIND:ID, where KIND is one of {', '.join(KINDS)}"
        )
    workspace = Workspace.open(args.root, readonly=args.readonly)
    if kind in ("task", "run"):
        task = (workspace.work.run(name).task if kind == "run" else workspace.work.task(name).state).task
        if task.workspace != str(workspace.root) and os.path.isdir(task.workspace):
            workspace = workspace.at(Path(task.workspace))
        workspace.observer.open_task(task.id)
    snapshot = workspace.observer.refresh(*(("specs",) if kind in ("change", "spec") else ("work", "state")))
    if index.find(Scene(snapshot, workspace.clock(), 80, {}), ref) is None:
        raise NotFound(f"There is no {ref[:80]} in {workspace.root}")
    return dashboard.show(workspace, args, ref)

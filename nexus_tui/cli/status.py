"""`nexus-tui status`: what needs the user, for a prompt, a tmux bar or a script."""

from argparse import Namespace
from collections import Counter
from typing import Any

from nexus_tui.cli.output import say, say_json
from nexus_tui.core import attention
from nexus_tui.core.attention import Need
from nexus_tui.core.base.clock import to_iso
from nexus_tui.core.nexus.models import Task
from nexus_tui.core.snapshot import Snapshot
from nexus_tui.core.workspace import Workspace


def run(args: Namespace) -> int:
    workspace = Workspace.open(args.root, readonly=True)
    snapshot = workspace.observer.refresh()
    needs = attention.needs(snapshot, workspace.clock())
    if args.json:
        say_json(_document(snapshot, needs))
    else:
        say(_line(snapshot, needs))
    return 0


def _line(snapshot: Snapshot, needs: list[Need]) -> str:
    kinds = Counter(need.kind for need in needs)
    parts = [f"{number} {attention.RULES[kind].summary}" for kind, number in kinds.items()] or [
        "nothing needs you"
    ]
    states = snapshot.board.by_state
    parts += [f"{len(states[state])} {state}" for state in ("working", "ready") if states[state]]
    if tasks := snapshot.board.tasks:
        parts.append(f"{len(states['done'])}/{len(tasks)} done")
    return " · ".join(parts)


def _document(snapshot: Snapshot, needs: list[Need]) -> dict[str, Any]:
    plan, states = snapshot.plan, snapshot.board.by_state
    return {
        "root": str(snapshot.paths.root),
        "branch": snapshot.branch,
        "needs_you": [
            {
                "kind": need.kind,
                "title": need.title,
                "ref": need.ref,
                "since": need.since and to_iso(need.since),
            }
            for need in needs
        ],
        "working": [_task(task) for task in states["working"]],
        "ready": [_task(task) for task in states["ready"]],
        "plan": plan
        and {"id": plan.id, "topic": plan.topic, "issues": len(plan.issues), "decided": len(plan.decided)},
        "tasks": snapshot.work and {"total": len(snapshot.work.tasks), "done": snapshot.work.done},
    }


def _task(task: Task) -> dict[str, Any]:
    return {"ref": task.ref, "title": task.title, "owner": task.owner.role}

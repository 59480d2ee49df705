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
from nexus_tui.core.work.state import Card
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
    parts += [f"{len(found)} {state}" for state, found in _lists(snapshot).items() if found]
    if tasks := snapshot.board.tasks:
        parts.append(f"{len(states['done'])}/{len(tasks)} done")
    return " · ".join(parts)


def _document(snapshot: Snapshot, needs: list[Need]) -> dict[str, Any]:
    plan = snapshot.plan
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
        **_lists(snapshot),
        "plan": plan
        and {"id": plan.id, "topic": plan.topic, "issues": len(plan.issues), "decided": len(plan.decided)},
        "tasks": snapshot.task_list
        and {"total": len(snapshot.task_list.tasks), "done": snapshot.task_list.done},
    }


def _lists(snapshot: Snapshot) -> dict[str, list[dict[str, Any]]]:
    """A durable task that does a Nexus task's work counts as that one."""
    states, durable = snapshot.board.by_state, snapshot.durable
    counted = {card.id for task in states["working"] if (card := attention.linked_card(snapshot, task))}
    running = [card for card in durable.astir if card.working and card.id not in counted]
    return {
        "working": [*map(_task, states["working"]), *map(_card, running)],
        "ready": [*map(_task, states["ready"]), *map(_card, durable.ready)],
    }


def _card(card: Card) -> dict[str, Any]:
    run = card.standing.active_run
    return {"ref": card.ref, "title": card.title, "owner": run and run.executor.agent_id}


def _task(task: Task) -> dict[str, Any]:
    return {"ref": task.ref, "title": task.title, "owner": task.owner.role}

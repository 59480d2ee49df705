"""`nexus-tui status`: what needs the user, for a prompt, a tmux bar or a script."""

import queue
import sys
import time
from argparse import Namespace
from collections import Counter
from contextlib import suppress
from typing import Any

from nexus_tui.cli.output import printable, printable_json, say, say_json
from nexus_tui.cli.status_cache import kept_status
from nexus_tui.core.base.answers import Sources, own_code
from nexus_tui.core.base.clock import to_iso
from nexus_tui.core.base.log import surviving
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.needs import attention, inbox
from nexus_tui.core.needs.kinds import Need
from nexus_tui.core.nexus.models import Task
from nexus_tui.core.sessions.models import Session
from nexus_tui.core.watch.fleet import Fleet
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.workspace import Workspace

_KEPT_SECONDS = 60


def run(args: Namespace) -> int:
    began = time.time_ns()
    fleet = Fleet(Workspace.open(args.root, readonly=True), args.roots)
    snapshots = [fleet.first.observer.refresh() if args.watch else fleet.first.observer.summarise()]
    if not args.here:
        fleet.discover()
    others = [each.observer for each in fleet.members.values() if each is not fleet.first]
    snapshots += [each.refresh() if args.watch else each.summarise() for each in others]
    if args.watch:
        _watch(fleet, args)
    now = fleet.first.clock()
    answer = _answer(snapshots, now, args)
    print(answer)
    # Tasks fall quiet and come due with no file changing.
    if answer == _answer(snapshots, now + _KEPT_SECONDS, args):
        _keep(answer, fleet, began, args)
    return 0


def _answer(snapshots: list[Snapshot], now: float, args: Namespace) -> str:
    needs = inbox.gather(snapshots, now)
    return printable_json(_document(snapshots, needs)) if args.json else printable(_line(snapshots[0], needs))


def _keep(answer: str, fleet: Fleet, began_ns: int, args: Namespace) -> None:
    paths = fleet.all_sources(args.roots)
    if sources := None if paths is None else Sources.since(began_ns, [*paths, *own_code()]):
        seconds = _KEPT_SECONDS - (time.time_ns() - began_ns) / 1e9
        with surviving(OSError):
            kept_status(args.words).save(f"{answer}\n".encode(sys.stdout.encoding), sources, seconds)


def _watch(fleet: Fleet, args: Namespace) -> None:
    """Prints a line at once, and another whenever it would differ, until it is interrupted."""
    from nexus_tui.core.watch.fleet_watcher import FleetWatcher

    news: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()
    watcher = FleetWatcher(fleet, lambda: news.put(None), news.put, alone=args.here)
    newness = inbox.Newness()
    said = None
    watcher.start()
    try:
        while True:
            snapshots, now = [each.observer.latest for each in fleet.members.values()], fleet.first.clock()
            needs = inbox.gather(snapshots, now)
            new = newness.sift(snapshots, needs, now)
            state = _document(snapshots, needs) if args.json else _line(snapshots[0], needs)
            if state != said and isinstance(state, dict):
                say_json({**state, "new": [_need(need) for need in new]}, one_line=True)
            elif state != said:
                say(str(state))
            said = state
            sys.stdout.flush()
            with suppress(queue.Empty):
                if fault := news.get(timeout=attention.FRESH_SECONDS):
                    raise fault
    finally:
        watcher.stop()


def _line(snapshot: Snapshot, needs: list[Need]) -> str:
    kinds = Counter(need.kind for need in needs)
    parts = [f"{number} {kind.spec.summary}" for kind, number in kinds.items()] or ["nothing needs you"]
    parts += [f"{len(found)} {state}" for state, found in _lists(snapshot).items() if found]
    if tasks := snapshot.board.tasks:
        parts.append(f"{len(snapshot.board.by_state['done'])}/{len(tasks)} done")
    return " · ".join(parts)


def _document(snapshots: list[Snapshot], needs: list[Need]) -> dict[str, Any]:
    snapshot = snapshots[0]
    plan, tasks = snapshot.plan, snapshot.task_list
    return {
        "root": str(snapshot.paths.root),
        "branch": snapshot.branch,
        "count": attention.tally(needs),
        "needs_you": [_need(need) for need in needs],
        **_lists(snapshot),
        "plan": plan
        and {"id": plan.id, "topic": plan.topic, "issues": len(plan.issues), "decided": len(plan.decided)},
        "tasks": tasks and {"total": len(tasks.tasks), "done": tasks.done},
        "workspaces": [{"root": str(each.paths.root), "branch": each.branch} for each in snapshots],
    }


def _need(need: Need) -> dict[str, Any]:
    since = to_iso(need.since) if need.since else None
    return {"kind": need.kind, "title": need.title, "ref": need.ref, "since": since, "root": str(need.root)}


def _lists(snapshot: Snapshot) -> dict[str, list[dict[str, Any]]]:
    """A durable task that does a Nexus task's work counts as that one."""
    states, durable = snapshot.board.by_state, snapshot.durable
    running = {node.id: node for node in attention.live_runs(snapshot)}
    working = []
    for task in states["working"]:
        node = attention.linked_task(snapshot, task)
        if node is None or running.pop(node.id, None) is not None:
            working.append(task)
    return {
        "working": [
            *map(_agent, snapshot.agents.working),
            *map(_task, working),
            *map(_durable_task, running.values()),
        ],
        "ready": [*map(_task, attention.ready_tasks(snapshot)), *map(_durable_task, durable.ready)],
    }


def _agent(session: Session) -> dict[str, Any]:
    return {"ref": session.ref, "title": session.activity, "owner": session.agent}


def _durable_task(node: TaskNode) -> dict[str, Any]:
    run = node.state.active_run
    return {"ref": node.ref, "title": node.title, "owner": run and run.executor.agent_id}


def _task(task: Task) -> dict[str, Any]:
    return {"ref": task.ref, "title": task.title, "owner": task.owner.role}

"""Decides what needs the user, for the Now view and for `nexus-tui status` alike."""

import math
from collections.abc import Iterator
from itertools import chain, groupby
from typing import TYPE_CHECKING

from nexus_tui.core.base.clock import from_iso
from nexus_tui.core.base.text import count
from nexus_tui.core.live.activity import issue_key
from nexus_tui.core.live.snapshot import Snapshot, per_snapshot
from nexus_tui.core.needs.doctor import diagnose
from nexus_tui.core.needs.kinds import RANKS, Kind, Need
from nexus_tui.core.needs.pulls import pull_needs
from nexus_tui.core.nexus.links import awaited_issue
from nexus_tui.core.nexus.models import Invocation, Task
from nexus_tui.core.plan_drafts.reader import DraftNeed
from nexus_tui.core.sessions.models import AgentMatter
from nexus_tui.core.sources import keys
from nexus_tui.core.sources.openspec.archived import outlived
from nexus_tui.core.work.live.state import GraphNeed, TaskNode
from nexus_tui.core.work.tasks.graph_status import summary
from nexus_tui.core.work.tasks.status import Status

if TYPE_CHECKING:
    from nexus_tui.core.work.store.models import Run

FRESH_SECONDS = 10
TRACKER_STALE_SECONDS = 2 * 3600


class _Memory:
    last: tuple[float, list[Need], list[Need]] = (-math.inf, [], [])
    """When the needs were found, those that depend on the time, and all. Threads replace it whole."""


_memory = per_snapshot(lambda _: _Memory())


def needs(snapshot: Snapshot, now: float) -> list[Need]:
    """Everything that needs the user, most pressing first. The result is reused for `FRESH_SECONDS`."""
    memory = _memory(snapshot)
    at, timed_before, found = memory.last
    if abs(now - at) >= FRESH_SECONDS:
        timed = [*_drafts(snapshot, now), *_tasks(snapshot, now), *_durable(snapshot, now)]
        # Only those depend on the time, and they seldom change.
        if at == -math.inf or timed != timed_before:
            parts = (
                _errors(snapshot),
                _agents(snapshot),
                _issues(snapshot),
                timed,
                _graph_run(snapshot),
                pull_needs(snapshot.work.pulls if snapshot.work else ()),
                _automations(snapshot),
                _unticked(snapshot),
                _closable(snapshot),
            )
            found = sorted(
                (need._replace(root=snapshot.paths.root) for need in chain(*parts)),
                key=lambda need: RANKS[need.kind],
            )
        memory.last = (now, timed, found)
    return list(found)


def fold(found: list[Need]) -> list[Need]:
    """The same needs in few rows: many of one kind become one."""
    rows = []
    for kind, grouped in groupby(found, lambda need: need.kind):
        group, spec = list(grouped), kind.spec
        if len(group) > spec.most:
            rest = tuple(group[spec.kept :])
            group[spec.kept :] = [Need(kind, f"{len(rest)} {spec.folded_as}", folded=rest)]
        rows += group
    return rows


def tally(found: list[Need]) -> int:
    """The number on the tab. A kind that is folded whole counts as one, so that a new decision is noticed."""
    return sum(len(row.folded) if row.folded and row.kind.spec.kept else 1 for row in fold(found))


def quiet_since(snapshot: Snapshot, task: Task, now: float) -> float | None:
    """When a working task last changed, if that is long ago. Its agent sends no sign of life, so it may be busy."""
    mark = snapshot.activity.tasks.get(task.key) if task.working else None
    if mark and snapshot.work and now - mark.touched >= snapshot.config.quiet_minutes * 60:
        return None if linked_task(snapshot, task) else mark.touched
    return None


def linked_task(snapshot: Snapshot, task: Task) -> TaskNode | None:
    """The open durable task that was made from this Nexus task. Its state is the more exact of the two."""
    linked = snapshot.durable.linked
    return linked.get(keys.task_origin(task)) if linked else None


def ready_tasks(snapshot: Snapshot) -> list[Task]:
    """The Nexus tasks that wait for no other task, no decision and nothing else."""
    return [
        task
        for task in snapshot.board.by_state["ready"]
        if not awaited_issue(task, snapshot.plan)
        and not ((node := linked_task(snapshot, task)) and node.state.waits)
    ]


def all_ready(snapshot: Snapshot) -> list[Task | TaskNode]:
    """A Nexus task and the durable task that was made from it are counted once."""
    originals = (task for task in ready_tasks(snapshot) if not linked_task(snapshot, task))
    return [*originals, *snapshot.durable.ready]


def original_of(snapshot: Snapshot, node: TaskNode) -> Task | None:
    """The task of the open plan that it was made from."""
    origin = node.state.task.origin
    return _by_origin(snapshot).get(origin.key) if origin and origin.kind == "nexus" else None


@per_snapshot
def _by_origin(snapshot: Snapshot) -> dict[str, Task]:
    return {keys.task_origin(task): task for task in snapshot.board.tasks}


def run_quiet_since(snapshot: Snapshot, run: "Run", now: float) -> float | None:
    """When a running agent last printed or reported anything, if that is long ago."""
    if run.status != "running" or run.asking or snapshot.work is None:
        return None
    last = max(run.updated_at / 1000, snapshot.work.printed_at.get(run.id, 0))
    return last if now - last >= snapshot.config.quiet_minutes * 60 else None


def unlinked_workers(snapshot: Snapshot) -> list[Task]:
    """None are known until `work.db` has been read: any task in progress may really be in review, or failed."""
    working = snapshot.board.by_state["working"] if snapshot.work else []
    return [task for task in working if not linked_task(snapshot, task)]


def live_runs(snapshot: Snapshot) -> list[TaskNode]:
    return [node for node in snapshot.durable.active if snapshot.status(node).status.at_work]


def at_work(snapshot: Snapshot) -> list[Task | TaskNode]:
    """A Nexus task and the durable task that was made from it are counted once."""
    return [*unlinked_workers(snapshot), *live_runs(snapshot)]


def task_needs(snapshot: Snapshot, node: TaskNode, now: float) -> Iterator[Need]:
    """Each question and each approval is a need of its own. Its status makes at most one more."""
    task, run, result = node.state.task, node.state.run, node.state.result
    status, reason = snapshot.status(node)

    def need(kind: Kind, title: str, since: int | None, source: str) -> Need:
        identity = (node.id, source, run and run.id)
        return Need(kind, title, node, since / 1000 if since else None, identity, source_id=source)

    for wait in node.state.waits:
        if wait.kind in ("input", "approval"):
            yield need(
                Kind.ANSWER if wait.kind == "input" else Kind.APPROVE, wait.question, wait.created_at, wait.id
            )
    if status.state == "review":
        yield need(Kind.REVIEW, node.title, task.updated_at, task.id)
    elif status.state == "failed" and run:
        yield need(Kind.FAILED, node.title, run.completed_at, run.id)
    elif status is Status.CANNOT_LAND and result:
        yield need(Kind.LANDING, node.title, result.accepted_at, f"{result.id}@{result.accepted_at}")
    elif status is Status.PROPOSED:
        yield need(Kind.PROPOSED, node.title, task.created_at, task.id)
    elif status is Status.STUCK:
        yield need(Kind.STUCK, f"{node.title}. {reason}", None, task.id)
    elif run and (since := run_quiet_since(snapshot, run, now)) is not None:
        yield Need(Kind.QUIET, node.title, node, since, (run.id, since))
    if task.due_at is not None and task.due_at < now * 1000 and not node.state.closed:
        yield need(Kind.OVERDUE, node.title, task.due_at, task.id)


def is_running(invocation: Invocation, now: float) -> bool:
    """A harness that crashes leaves `running` behind for ever, so an old entry is not believed."""
    last = invocation.resumed or invocation.started
    return invocation.status == "running" and last is not None and now - last < TRACKER_STALE_SECONDS


def _errors(snapshot: Snapshot) -> Iterator[Need]:
    for finding in diagnose(snapshot):
        if finding.severity == "error" and not (finding.target or "").startswith(("change:", "spec:")):
            yield Need(
                Kind.URGENT if finding.urgent else Kind.ERROR,
                finding.message,
                finding,
                None,
                (finding.code, finding.file, finding.target),
            )
    # An invalid change or spec is one thing to look at, however many errors it has.
    for item in snapshot.openspec.items:
        if error := next((finding for finding in item.findings if finding.severity == "error"), None):
            yield Need(Kind.INVALID, error.message, item, item.modified, item.ref)


def _agents(snapshot: Snapshot) -> Iterator[Need]:
    for session in snapshot.agents.sessions:
        node = snapshot.durable.board.find(session.task) if session.task else None
        for request in session.requests:
            kind = Kind.ANSWER if request.kind == "question" else Kind.PERMISSION
            about, identity = AgentMatter(session, request), (session.key, request.id, request.asked_at)
            title = f"{node.name if node else session.name}: {request.title}"
            yield Need(kind, title, about, request.asked_at, identity)
        if session.state in ("idle", "failed") and not (session.requests or session.run):
            kind = Kind.IDLE if session.state == "idle" else Kind.FAILED
            title = f"{session.name}: {session.outcome}"
            yield Need(kind, title, AgentMatter(session), session.since, (session.key, session.since))


def _drafts(snapshot: Snapshot, now: float) -> Iterator[Need]:
    for draft in snapshot.plan_drafts:
        if not draft.is_drafting(now):
            size = f" ({count(len(draft.tasks), 'task')})" if draft.tasks else ""
            yield Need(Kind.DRAFT, draft.topic + size, DraftNeed(draft), draft.created_at, draft.id)


def _issues(snapshot: Snapshot) -> Iterator[Need]:
    if plan := snapshot.plan:
        for issue in plan.issues:
            if issue.awaits_decision:
                mark = snapshot.activity.issues.get(key := issue_key(plan, issue))
                yield Need(
                    Kind.DECIDE, issue.title, issue, (mark and mark.entered) or from_iso(plan.created_at), key
                )


def _tasks(snapshot: Snapshot, now: float) -> Iterator[Need]:
    for task in snapshot.board.tasks if snapshot.work else ():
        if (since := quiet_since(snapshot, task, now)) is not None:
            yield Need(Kind.QUIET, task.title, task, since, (task.key, since))
        elif task.result and task.result.fell_short and not task.working and not linked_task(snapshot, task):
            yield Need(
                Kind.FAILED,
                task.title,
                task,
                from_iso(task.result.recorded_at),
                (task.key, task.result.recorded_at),
            )


def _durable(snapshot: Snapshot, now: float) -> Iterator[Need]:
    for node in snapshot.durable.active:
        if node.state.task.workspace == str(snapshot.paths.root) and not _is_archived(snapshot, node):
            yield from task_needs(snapshot, node, now)
    for node in snapshot.durable.dormant:
        if (original := original_of(snapshot, node)) and not original.done:
            yield from task_needs(snapshot, node, now)


def _is_archived(snapshot: Snapshot, node: TaskNode) -> bool:
    roots = snapshot.specs.own_roots if snapshot.specs and node.state.task.origin else []
    open_names = [change.name for root in roots for change in root.changes]
    return any(outlived(node.state, open_names, root.archived) for root in roots)


def _graph_run(snapshot: Snapshot) -> Iterator[Need]:
    work = snapshot.work
    if work is None or (graph := work.graph) is None:
        return
    if work.graph_interrupted:
        title = f"The graph run was interrupted at {graph.landed}/{len(graph.entries)}"
        yield Need(Kind.INTERRUPTED, title, GraphNeed(graph), None, (graph.id, graph.resumed_at))
    elif graph.ended_at and not graph.seen:
        yield Need(
            Kind.REPORT, summary(graph), GraphNeed(graph), graph.ended_at / 1000, (graph.id, graph.ended_at)
        )


def _automations(snapshot: Snapshot) -> Iterator[Need]:
    here = str(snapshot.paths.root)
    for automation_view in snapshot.catalogue.automations:
        automation, news = automation_view.automation, automation_view.automation.announcement
        if automation.failure and automation.workspace == here:
            title = f"{automation.name} could not run: {automation.failure}"
            yield Need(
                Kind.FAILED,
                title,
                automation_view,
                (automation.last_run_at or 0) / 1000,
                (automation.id, automation.failure),
            )
        elif news and here in (news.workspace, automation.workspace):
            yield Need(
                Kind.AUTOMATION,
                f"An agent {news.what} “{automation.name}”",
                automation_view,
                news.at / 1000,
                (automation.id, news.at),
            )


def _unticked(snapshot: Snapshot) -> Iterator[Need]:
    for change, node, boxes in snapshot.unticked:
        title = f"{change.label}: {count(len(boxes), 'task was', 'tasks were')} not ticked"
        closed = node.state.task.closed_at or 0
        yield Need(Kind.UNTICKED, title, change, closed / 1000, (node.id, closed), source_id=node.id)


def _closable(snapshot: Snapshot) -> Iterator[Need]:
    state, tasks = snapshot.state, snapshot.board.tasks
    undecided = snapshot.plan and any(issue.awaits_decision for issue in snapshot.plan.issues)
    if (
        tasks
        and all(task.done for task in tasks)
        and not (undecided or state.plan.problem or state.tasks.problem)
    ):
        yield Need(
            Kind.CLOSE,
            f"Every task{' of the plan' if snapshot.durable.open else ''} is done ({count(len(tasks), 'task')})",
            since=state.tasks.modified,
            identity=tasks[0].key,
        )
    for change in snapshot.openspec.changes:
        if change.finished:
            yield Need(Kind.FINISHED, change.label, change, change.modified, change.label)
        elif change.behind and change.valid:
            yield Need(Kind.BEHIND, change.label, change, change.modified, change.label)

"""Decides what needs the user, for the Now view and for `nexus-tui status` alike."""

import math
from collections.abc import Hashable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Literal, NamedTuple

from nexus_tui.core import links
from nexus_tui.core.activity import issue_key
from nexus_tui.core.base.clock import from_iso
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.text import count
from nexus_tui.core.doctor import diagnose
from nexus_tui.core.nexus.models import Invocation, Issue, Task
from nexus_tui.core.openspec.live.models import Change, Spec
from nexus_tui.core.snapshot import Snapshot
from nexus_tui.core.work.live.state import AutomationView, TaskNode

Kind = Literal[
    "urgent",
    "answer",
    "approve",
    "decide",
    "review",
    "automation",
    "failed",
    "stuck",
    "overdue",
    "quiet",
    "error",
    "invalid",
    "close",
    "finished",
]

FRESH_SECONDS = 10
TRACKER_STALE_SECONDS = 2 * 3600


class Rule(NamedTuple):
    most: int
    """More needs of this kind than this are folded."""
    kept: int
    """How many keep their own row beside the folded one."""
    summary: str


RULES: dict[Kind, Rule] = {
    "urgent": Rule(3, 2, "at risk"),
    "answer": Rule(6, 5, "to answer"),
    "approve": Rule(6, 5, "to approve"),
    "decide": Rule(6, 5, "to decide"),
    "review": Rule(4, 3, "to review"),
    "automation": Rule(3, 2, "automated"),
    "failed": Rule(3, 2, "failed"),
    "stuck": Rule(3, 2, "stuck"),
    "overdue": Rule(3, 2, "overdue"),
    "quiet": Rule(3, 2, "quiet"),
    "error": Rule(3, 0, "to fix"),
    "invalid": Rule(3, 0, "invalid"),
    "close": Rule(1, 1, "to close"),
    "finished": Rule(3, 0, "to archive"),
}
RANKS = {kind: rank for rank, kind in enumerate(RULES)}
_WORK_KINDS: dict[str, Kind] = {
    "input_required": "answer",
    "approval_required": "approve",
    "review_required": "review",
    "verification_failed": "review",
    "run_failed": "failed",
    "overdue": "overdue",
}


class Need(NamedTuple):
    kind: Kind
    title: str
    about: Issue | Task | Diagnostic | Change | Spec | TaskNode | AutomationView | None = None
    since: float | None = None
    identity: Hashable = None
    """With its kind and root, tells it from every other need, earlier ones about the same thing included."""
    folded: tuple["Need", ...] = ()
    root: Path | None = None

    @property
    def ref(self) -> str | None:
        if isinstance(self.about, Diagnostic):
            return self.about.target
        return self.about.ref if self.about else None


def needs(snapshot: Snapshot, now: float) -> list[Need]:
    """Everything that needs the user, most pressing first. The answer stands for `FRESH_SECONDS`."""
    at, found = snapshot.derived.get("needs", (-math.inf, []))
    if abs(now - at) >= FRESH_SECONDS:
        parts = (
            _errors(snapshot),
            _issues(snapshot),
            _tasks(snapshot, now),
            _durable(snapshot, now),
            _automations(snapshot),
            _closable(snapshot),
        )
        found = sorted(
            (need._replace(root=snapshot.paths.root) for need in chain(*parts)),
            key=lambda need: RANKS[need.kind],
        )
        snapshot.derived["needs"] = (now, found)
    return list(found)


def fold(found: list[Need]) -> list[Need]:
    """The same needs in few rows: a crowd of one kind becomes one."""
    rows = []
    for kind, grouped in groupby(found, lambda need: need.kind):
        group, rule = list(grouped), RULES[kind]
        if len(group) > rule.most:
            rest = tuple(group[rule.kept :])
            noun = {
                "finished": "changes can be archived",
                "error": "errors",
                "invalid": "changes and specs",
            }.get(kind, "more")
            group[rule.kept :] = [Need(kind, f"{len(rest)} {noun}", folded=rest)]
        rows += group
    return rows


def tally(found: list[Need]) -> int:
    """The number on the tab. A wholly folded crowd counts once, or it would drown the next decision."""
    return sum(len(row.folded) if row.folded and RULES[row.kind].kept else 1 for row in fold(found))


def quiet_since(snapshot: Snapshot, task: Task, now: float) -> float | None:
    """When a working task last changed, if that is long ago. Tasks have no heartbeat, so it may be busy."""
    mark = snapshot.activity.tasks.get(task.key) if task.working else None
    if mark and now - mark.touched >= snapshot.config.quiet_minutes * 60:
        return None if linked_card(snapshot, task) else mark.touched
    return None


def linked_card(snapshot: Snapshot, task: Task) -> TaskNode | None:
    """The open durable task that does this one's work, and so knows better how it is going."""
    linked = snapshot.durable.linked
    return linked.get(links.task_origin(task)) if linked else None


def unlinked_workers(snapshot: Snapshot) -> list[Task]:
    return [task for task in snapshot.board.by_state["working"] if not linked_card(snapshot, task)]


def at_work(snapshot: Snapshot) -> list[Task | TaskNode]:
    """A Nexus task that has a durable one counts as that one alone."""
    return [*unlinked_workers(snapshot), *(card for card in snapshot.durable.active if card.working)]


def card_needs(snapshot: Snapshot, card: TaskNode, now: float) -> Iterator[Need]:
    """At most one of each kind."""
    run, seen = card.state.active_run, set()
    for each in card.state.attention(int(now * 1000)):
        if (kind := _WORK_KINDS.get(each.kind)) and kind not in seen:
            seen.add(kind)
            yield Need(
                kind,
                each.summary if kind in ("answer", "approve") else card.title,
                card,
                each.since / 1000,
                (card.id, each.source_id, card.state.run and card.state.run.id),
            )
    if run and snapshot.work and run.id in snapshot.work.orphaned:
        yield Need("failed", card.title, card, None, (card.id, run.id, run.id))
    elif run and run.status == "running" and not run.supervised:
        if now - run.updated_at / 1000 >= snapshot.config.quiet_minutes * 60:
            yield Need("quiet", card.title, card, run.updated_at / 1000, (run.id, run.updated_at))
    else:
        for needed in map(snapshot.durable.board.find, card.state.awaited):
            if needed and needed.state.closed and not needed.done:
                yield Need(
                    "stuck", f"{card.title} needs {needed.id}, which will not be done", card, None, card.id
                )
                return


def is_running(invocation: Invocation, now: float) -> bool:
    """A harness that crashes leaves `running` behind for ever, so an old entry is not believed."""
    last = invocation.resumed or invocation.started
    return invocation.status == "running" and last is not None and now - last < TRACKER_STALE_SECONDS


def _errors(snapshot: Snapshot) -> Iterator[Need]:
    for finding in diagnose(snapshot):
        if finding.severity == "error" and not (finding.target or "").startswith(("change:", "spec:")):
            yield Need(
                "urgent" if finding.urgent else "error",
                finding.message,
                finding,
                None,
                (finding.code, finding.file, finding.target),
            )
    # An invalid change or spec is one thing to look at, however many errors it has.
    for item in snapshot.specs.items if snapshot.specs else ():
        if error := next((finding for finding in item.findings if finding.severity == "error"), None):
            yield Need("invalid", error.message, item, item.modified, item.ref)


def _issues(snapshot: Snapshot) -> Iterator[Need]:
    if plan := snapshot.plan:
        for issue in plan.issues:
            if issue.awaits_decision:
                mark = snapshot.activity.issues.get(key := issue_key(plan, issue))
                yield Need(
                    "decide", issue.title, issue, (mark and mark.entered) or from_iso(plan.created_at), key
                )


def _tasks(snapshot: Snapshot, now: float) -> Iterator[Need]:
    for task in snapshot.board.tasks:
        if (since := quiet_since(snapshot, task, now)) is not None:
            yield Need("quiet", task.title, task, since, (task.key, since))
        elif task.result and task.result.fell_short and not task.working and not linked_card(snapshot, task):
            yield Need(
                "failed",
                task.title,
                task,
                from_iso(task.result.recorded_at),
                (task.key, task.result.recorded_at),
            )


def _durable(snapshot: Snapshot, now: float) -> Iterator[Need]:
    for card in snapshot.durable.active:
        if card.state.task.workspace == str(snapshot.paths.root):
            yield from card_needs(snapshot, card, now)


def _automations(snapshot: Snapshot) -> Iterator[Need]:
    here = str(snapshot.paths.root)
    for routine in snapshot.catalogue.automations:
        automation, news = routine.automation, routine.automation.announcement
        if automation.failure and automation.workspace == here:
            title = f"{automation.name} could not run: {automation.failure}"
            yield Need(
                "failed",
                title,
                routine,
                (automation.last_run_at or 0) / 1000,
                (automation.id, automation.failure),
            )
        elif news and here in (news.workspace, automation.workspace):
            yield Need(
                "automation",
                f"An agent {news.what} “{automation.name}”",
                routine,
                news.at / 1000,
                (automation.id, news.at),
            )


def _closable(snapshot: Snapshot) -> Iterator[Need]:
    state, tasks = snapshot.state, snapshot.board.tasks
    undecided = snapshot.plan and any(issue.awaits_decision for issue in snapshot.plan.issues)
    if (
        tasks
        and all(task.done for task in tasks)
        and not (undecided or state.plan.problem or state.tasks.problem)
    ):
        yield Need(
            "close",
            f"Every task is done ({count(len(tasks), 'task')})",
            since=state.tasks.modified,
            identity=tasks[0].key,
        )
    for change in snapshot.specs.changes if snapshot.specs else ():
        if change.finished:
            yield Need("finished", change.name, change, change.modified, change.name)

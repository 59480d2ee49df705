"""The transitions that we observed. Nexus files hold no times for them, so we keep our own log."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, field, replace
from pathlib import Path
from typing import Literal

from nexus_tui.core.base import log
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.disk.records import load_record, save_record
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import count, digest
from nexus_tui.core.base.values import immutable
from nexus_tui.core.nexus.models import Board, Cycle, Issue, Plan, Task

Kind = Literal["added", "started", "done", "failed", "reopened", "decided", "removed", "closed", "lost"]

_KEPT_EVENTS = 200
_MANY = 5
_TEXT_LIMIT = 500


@immutable
class ActivityEvent:
    kind: Kind
    text: str
    at: float
    about: str = ""
    """The key of the task, issue, plan or cycle."""
    mine: bool = False
    serial: int = 0


@immutable
class Mark:
    """The last state seen of one task or issue."""

    status: str
    content: str
    touched: float
    """When it last changed, or else when we first saw it."""
    entered: float | None = None
    """When it took this status, if we saw that happen."""


@immutable
class Activity:
    events: tuple[ActivityEvent, ...] = ()
    looked_serial: int = 0
    looked_at: float | None = None
    plan: str | None = None
    issues: Mapping[str, Mark] = field(default_factory=dict)
    tasks: Mapping[str, Mark] = field(default_factory=dict)
    cycles: int | None = None
    known: tuple[str, ...] = ()
    """Which of `plan` and `tasks` have been read before. What the first reading finds is not reported as news."""

    @property
    def unseen(self) -> list[ActivityEvent]:
        """What others did since the user last looked, newest first."""
        return [
            event for event in reversed(self.events) if event.serial > self.looked_serial and not event.mine
        ]


def issue_key(plan: Plan, issue: Issue) -> str:
    return f"{plan.key}#{issue.id}"


class ActivityLog:
    """Not thread-safe: the observer calls it under its lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.current = self._saved = load_record(path, _parse) or Activity()
        self._watching: set[str] = set()
        self.own: set[str] = set()
        """Keys of the things that the user is changing right now; `*` stands for all."""
        self.undoing = False
        self._replaced: dict[tuple[str, str, str], Mark] = {}

    def see_plan(self, plan: Plan | None, at: float) -> None:
        old, events, marks = self.current, [], {}
        same = plan is not None and plan.key == old.plan
        if plan and not same:
            text = f"New {plan.name}, {count(len(plan.issues), 'issue')}: {plan.topic}"
            events.append(ActivityEvent("added", text, at, plan.key))
        elif old.plan and not plan:
            events.append(ActivityEvent("removed", "The plan was closed or deleted", at))
        for issue in plan.issues if plan else ():
            assert plan
            key = issue_key(plan, issue)
            if key in marks:
                continue
            before = old.issues.get(key)
            status = "decided" if issue.decided else "pending"
            marks[key] = _next(
                before, status, digest(issue.decision or ""), at, same and "plan" in self._watching
            )
            if same and marks[key] != before:
                events.append(_issue_event(issue, before, at, key))
        if same:
            gone = old.issues.keys() - marks.keys()
            events += (
                ActivityEvent("removed", f"Issue {key.rpartition('#')[2]} was removed", at, key)
                for key in gone
            )
        self._record(
            "plan",
            events,
            replace(old, plan=plan.key if plan else None, issues=self._kept(old.issues, marks)),
        )

    def see_tasks(self, board: Board, at: float) -> None:
        old, marks = self.current, {}
        events: list[ActivityEvent] = []
        for task in board.tasks:
            if (key := task.key) in marks:
                continue
            before = old.tasks.get(key)
            content = digest(repr(replace(task, index=0))) if task.working else _outcome(task)
            marks[key] = _next(before, task.status, content, at, "tasks" in self._watching)
            if marks[key] is not before and "tasks" in old.known:
                events += _task_events(board, task, before, at)
        added = [event for event in events if event.kind == "added"]
        if len(added) > _MANY:
            events = [
                ActivityEvent("added", f"{len(added)} tasks were added", at),
                *(e for e in events if e.kind != "added"),
            ]
        if gone := len(old.tasks.keys() - marks.keys()):
            events.insert(
                0,
                ActivityEvent(
                    "removed",
                    f"{count(gone, 'task was', 'tasks were')} closed or deleted",
                    at,
                    min(old.tasks.keys() - marks),
                ),
            )
        self._record("tasks", events, replace(old, tasks=self._kept(old.tasks, marks)))

    def see_history(self, cycles: tuple[Cycle, ...], at: float) -> None:
        before, events = self.current.cycles, []
        if before is not None and len(cycles) > before + 1:
            events.append(
                ActivityEvent("closed", f"The history grew from {before} to {len(cycles)} plans", at)
            )
        elif before is not None and len(cycles) > before:
            events.append(
                ActivityEvent("closed", f"Moved to History: {cycles[-1].title}", at, cycles[-1].key)
            )
        elif before is not None and len(cycles) < before:
            events.append(
                ActivityEvent("lost", f"The history shrank from {before} to {count(len(cycles), 'plan')}", at)
            )
        self._append(events, replace(self.current, cycles=len(cycles)))

    def mark_looked(self, now: float) -> None:
        events = self.current.events
        self.current = replace(self.current, looked_serial=events[-1].serial if events else 0, looked_at=now)

    def save(self, activity: Activity) -> None:
        if activity != self._saved:
            self._saved = activity
            # The log is a convenience. A full or read-only home must not stop the dashboard.
            with log.surviving(Error):
                save_record(self._path, asdict(activity), sync=False)

    def _kept(self, old: Mapping[str, Mark], new: dict[str, Mark]) -> dict[str, Mark]:
        """Returns `new`. After an undo, returns instead the times from before the change that was undone."""
        if self.own and self.undoing:
            return {
                key: mark
                if mark == old.get(key)
                else self._replaced.pop((key, mark.status, mark.content), mark)
                for key, mark in new.items()
            }
        if self.own:
            gone = ((key, mark) for key, mark in old.items() if new.get(key) != mark)
            self._replaced |= {(key, mark.status, mark.content): mark for key, mark in gone}
        return new

    def _record(self, part: str, events: list[ActivityEvent], new: Activity) -> None:
        self._watching.add(part)
        known = part in new.known
        self._append(events if known else [], new if known else replace(new, known=(*new.known, part)))

    def _append(self, events: list[ActivityEvent], new: Activity) -> None:
        last = new.events[-1].serial if new.events else 0
        numbered = (
            replace(
                event, text=event.text[:_TEXT_LIMIT], serial=serial, mine=bool({"*", event.about} & self.own)
            )
            for serial, event in enumerate(events, last + 1)
        )
        self.current = replace(new, events=(*new.events, *numbered)[-_KEPT_EVENTS:])


def _next(before: Mark | None, status: str, content: str, at: float, watching: bool) -> Mark:
    if before is None or before.status != status:
        return Mark(status, content, at, at if watching else None)
    return before if before.content == content else Mark(status, content, at, before.entered)


def _issue_event(issue: Issue, before: Mark | None, at: float, key: str) -> ActivityEvent:
    if issue.decided:
        return ActivityEvent("decided", f"Issue {issue.id} decided: {issue.decision or issue.title}", at, key)
    kind: Kind = "reopened" if before else "added"
    return ActivityEvent(kind, f"Issue {issue.id} {kind}: {issue.title}", at, key)


def _outcome(task: Task) -> str:
    return task.result.outcome if task.result else ""


def _task_events(board: Board, task: Task, before: Mark | None, at: float) -> Iterator[ActivityEvent]:
    def event(kind: Kind, what: str) -> ActivityEvent:
        return ActivityEvent(kind, f"{task.id} {what}: {task.title}", at, task.key)

    if before is None:
        yield event("added", "added")
    elif before.status == task.status and (task.working or before.content == _outcome(task)):
        return
    elif task.result and task.result.fell_short and not task.working:
        yield event("failed", "failed" if task.result.outcome == "failure" else "partly done")
    elif before.status == task.status:
        return
    elif task.done:
        freed = " ".join(str(other.id) for other in board.feeds(task) if board.state(other) == "ready")
        yield event("done", f"done, {freed} now ready" if freed else "done")
    elif task.working:
        yield event("started", f"started by {task.owner.role}" if task.owner.role else "started")
    else:
        yield event("reopened", f"now {task.status}")


def _parse(raw: Raw) -> Activity:
    # A wrong type would fail much later, on screen, so the stored values are converted here.
    def mark(item: Raw) -> Mark:
        entered = None if item["entered"] is None else float(item["entered"])
        return Mark(str(item["status"]), str(item["content"]), float(item["touched"]), entered)

    return Activity(
        events=tuple(
            ActivityEvent(
                e["kind"], str(e["text"]), float(e["at"]), str(e["about"]), bool(e["mine"]), int(e["serial"])
            )
            for e in raw["events"]
        ),
        looked_serial=int(raw["looked_serial"]),
        looked_at=None if raw["looked_at"] is None else float(raw["looked_at"]),
        plan=raw["plan"],
        issues={key: mark(item) for key, item in raw["issues"].items()},
        tasks={key: mark(item) for key, item in raw["tasks"].items()},
        cycles=None if raw["cycles"] is None else int(raw["cycles"]),
        known=tuple(raw["known"]),
    )

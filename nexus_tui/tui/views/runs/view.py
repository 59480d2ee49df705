"""Runs: who works on what, what came of it, and what was seen to happen."""

from collections.abc import Container, Iterable, Sequence
from functools import partial
from typing import Any

from nexus_tui.core.base.clock import from_iso
from nexus_tui.core.live.activity import ActivityEvent
from nexus_tui.core.needs.attention import is_running, quiet_since, unlinked_workers
from nexus_tui.core.nexus.models import Invocation, Task
from nexus_tui.core.sources.keys import task_origin
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.state import Attempt
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.receipts import word_span
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import StaticPage, Subject
from nexus_tui.tui.subjects.graph import GLYPHS, NodeSubject, name_of
from nexus_tui.tui.subjects.plans import IssueSubject, PlanSubject
from nexus_tui.tui.subjects.tasks import TaskSubject, outcome
from nexus_tui.tui.subjects.trackers import InvocationSubject
from nexus_tui.tui.views.list.base import View, trouble, work_trouble
from nexus_tui.tui.views.list.rows import Many, Part, Parts, Row, group, hint
from nexus_tui.tui.views.runs.time_axis import Axis
from nexus_tui.tui.views.runs.work import graph_row, run_row, work_view

_EVENT_GLYPHS = {
    "added": dim("+"),
    "started": GLYPHS["working"],
    "done": GLYPHS["done"],
    "decided": GLYPHS["done"],
    "closed": GLYPHS["done"],
    "failed": Span("✗", "bad"),
    "lost": Span("!", "warn"),
    "reopened": GLYPHS["ready"],
}


class RunsView(View):
    tab = "runs"

    def rows(self, scene: Scene) -> Parts:
        snapshot = scene.snapshot
        attempts = [each for each in snapshot.durable.latest_attempts if not each[0].under_way]
        told = {origin.key for node, _ in attempts if node.done and (origin := node.state.task.origin)}
        ended = [
            task
            for task in snapshot.board.tasks
            if (task.done or task.result) and not task.working and not (told and task_origin(task) in told)
        ]
        tracked = [run for run in reversed(snapshot.state.invocations) if not is_running(run, scene.now)]
        axis = Axis(scene, snapshot.durable.attempts)

        def timed_row(latest: tuple[TaskNode, Attempt]) -> Row:
            return axis.on(run_row(scene, *latest), latest[0], latest[0].state.attempts)

        rows = [
            *trouble(snapshot.state.tasks),
            *work_trouble(scene),
            *group(
                "WORKING",
                [*graph_row(scene), *working_rows(scene, axis=axis)],
                "" if graph_row(scene) else None,
            ),
            *group(
                "ATTEMPTS",
                Many(attempts, timed_row, lambda each: ("run", each[1].run.id)),
                axis.label or None,
            ),
            *axis.legend(),
            *group("RESULTS", Many(ended, partial(_result_row, scene), lambda task: ("task", task.key))),
            *group("ANALYSIS", list(_analysis_rows(scene))),
            *group("TRACKED AGENTS", [_invocation_row(scene, run) for run in tracked]),
            *group("ACTIVITY", event_rows(scene, snapshot.activity.events[::-1])),
        ]
        return rows or [hint("No runs yet." + scene.offer(" {} on a task starts an agent.", "run.start"))]

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        return work_view(subject, scene)


def task_row(scene: Scene, subject: NodeSubject[Any], *right: Span) -> Row:
    task = subject.task
    return Row(line(subject.glyph(scene), dim(f" {name_of(task)} "), task.title), right, subject)


def working_rows(
    scene: Scene, most: int | None = None, without: Container[str] = (), axis: Axis | None = None
) -> list[Part]:
    """Runs come first. A Nexus task that has a durable one is shown by that one alone."""
    snapshot = scene.snapshot
    active = [node for node in snapshot.durable.active if node.under_way and node.id not in without][:most]
    runs = ((node, run_row(scene, node, node.state.attempts[0], follows=axis is None)) for node in active)
    tasks = unlinked_workers(snapshot)[: most and most - len(active)]
    return [
        *(axis.on(row, node, node.state.attempts) if axis else row for node, row in runs),
        Many(tasks, partial(_working_row, scene), lambda task: ("task", task.key)),
        *(_invocation_row(scene, run) for run in snapshot.state.invocations if is_running(run, scene.now)),
    ]


def _working_row(scene: Scene, task: Task) -> Row:
    snapshot = scene.snapshot
    mark = snapshot.activity.tasks.get(task.key)
    if (quiet := quiet_since(snapshot, task, scene.now)) is not None:
        since = Span(f" quiet {scene.age(quiet)}", "warn")
    elif mark and mark.entered is not None:
        since = dim(f" {scene.age(mark.entered):>3}")
    else:
        # We did not see it start, so we know only that it has lasted at least this long.
        since = dim(f" {scene.age(mark.touched)}+" if mark and scene.now - mark.touched >= 60 else "")
    return task_row(
        scene, TaskSubject(task, snapshot.board), Span((task.owner.role or "")[:14], "accent"), since
    )


def event_rows(scene: Scene, events: Sequence[ActivityEvent]) -> Many[ActivityEvent]:
    return Many(events, partial(_event_row, scene), lambda event: ("event", event.serial))


def _event_row(scene: Scene, event: ActivityEvent) -> Row:
    """While the task or issue that the event is about still exists, the row has its page and its keys."""
    board, plan, identity = scene.snapshot.board, scene.snapshot.plan, ("event", event.serial)
    issues = (IssueSubject(issue, plan) for issue in plan.issues) if plan else ()
    live: Subject | None = next((each for each in issues if each.key == event.about), None)
    if plan and plan.key == event.about:
        live = PlanSubject(plan)
    if task := board.by_key.get(event.about):
        live = TaskSubject(task, board)
    page = Page("Activity", line(dim(scene.time(event.at))), (text(event.text),))
    left = line(_EVENT_GLYPHS.get(event.kind, dim("-")), " ", event.text)
    right = line(dim(f"{'you ' if event.mine else ''}{scene.age(event.at):>3}"))
    return Row(left, right, live or StaticPage(identity, page), identity=identity)


def _result_row(scene: Scene, task: Task) -> Row:
    mark = scene.snapshot.activity.tasks.get(task.key)
    ended = (from_iso(task.result.recorded_at) if task.result else None) or (mark.entered if mark else None)
    verdict = word_span(outcome(task.result)) if task.result else dim("done")
    return task_row(
        scene,
        TaskSubject(task, scene.snapshot.board),
        dim(f"{(task.owner.role or '')[:14]} "),
        verdict,
        dim(f" {scene.age(ended):>3}"),
    )


def _analysis_rows(scene: Scene) -> Iterable[Row]:
    if plan := scene.snapshot.plan:
        for issue in plan.issues:
            for position in issue.positions:
                left = line(Span(position.role, "accent"), dim(f" on issue {issue.id} "), position.summary)
                yield Row(
                    left, line(dim(scene.age(from_iso(position.recorded_at)))), IssueSubject(issue, plan)
                )


def _invocation_row(scene: Scene, run: Invocation) -> Row:
    subject = InvocationSubject(run)
    status = subject.status(scene)
    glyph = {"running": GLYPHS["working"], "completed": GLYPHS["done"]}.get(status.text, dim("-"))
    left = line(glyph, f" {run.agent} ", dim(run.last_message or ""))
    return Row(left, line(status, dim(f" {scene.age(run.ended or run.resumed or run.started):>3}")), subject)

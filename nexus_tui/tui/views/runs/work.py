"""One durable task with its attempts, and one run with its output and events."""

from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.state import Attempt
from nexus_tui.tui.present import receipts
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import StaticPage, Subject
from nexus_tui.tui.subjects.graph import name_of
from nexus_tui.tui.subjects.graph_run import GraphRunSubject
from nexus_tui.tui.subjects.runs import OutputSubject, RunSubject
from nexus_tui.tui.subjects.tasks import AnyTask, as_listed
from nexus_tui.tui.subjects.work import ContextLinkSubject, Runnable, subject_of
from nexus_tui.tui.views.list.base import View
from nexus_tui.tui.views.list.rows import Parts, Row, group, heading, hint
from nexus_tui.tui.views.runs.time_axis import Axis

_GONE = "This task is no longer here. Esc goes back."


def work_view(subject: Subject, scene: Scene) -> View | None:
    """What Enter opens for a run, or for anything that has a durable task."""
    if isinstance(subject, RunSubject):
        return RunView(subject.task.id, subject.attempt.run.id)
    node = subject.latest_task(scene) if isinstance(subject, Runnable) else None
    return DurableTaskView(node.id) if node else None


def run_row(
    scene: Scene, node: TaskNode, attempt: Attempt, title: str | None = None, *, follows: bool = False
) -> Row:
    run = attempt.run
    again = " (conflict)" if run.resolves else f" (attempt {run.attempt})" if run.attempt > 1 else ""
    named = line(dim(f"{name_of(node)} "), node.title, dim(again))
    since = receipts.duration(scene, run) if run.active else scene.age((run.completed_at or 0) / 1000)
    look = receipts.attempt_look(scene, node, attempt)
    return Row(
        line(receipts.glyph_span(look), " ", *(line(title) if title else named)),
        line(receipts.word_span(look), dim(f" {since:>3}")),
        RunSubject(node, attempt),
        # When the run ends, the cursor stays with its task.
        identity=("task", node.key) if follows and run.active else None,
    )


def _attempt_rows(scene: Scene, node: TaskNode) -> list[Row]:
    axis = Axis(scene, [(node, each) for each in node.state.attempts], whole=True)
    return [
        axis.on(
            run_row(scene, node, each, f"Attempt {each.run.attempt} · {receipts.agent_of(each.run)}"),
            node,
            [each],
        )
        for each in node.state.attempts
    ]


def graph_row(scene: Scene) -> list[Row]:
    """The graph run that is going, if there is one."""
    graph = scene.snapshot.work.graph if scene.snapshot.work else None
    if graph is None or not graph.open:
        return []
    subject = GraphRunSubject(graph)
    status = subject.status(scene)
    left = line(Span("● " if status.tone == "accent" else "■ ", status.tone), Span("Graph run ", "strong"))
    return [
        Row(
            (*left, dim(graph.progress)),
            (status,),
            subject,
        )
    ]


class DurableTaskView(View):
    def __init__(self, task_id: str) -> None:
        super().__init__()
        self.task_id = task_id

    def rows(self, scene: Scene) -> Parts:
        node = scene.snapshot.durable.board.find(self.task_id)
        if node is None:
            return [hint(_GONE)]
        state = node.state
        subject = as_listed(subject_of(node, scene), scene) if state.dormant else subject_of(node, scene)
        links = [
            Row(
                line(dim(f"{edge.role} "), edge.title or edge.target_id),
                line(dim(edge.target_kind)),
                ContextLinkSubject(edge),
            )
            for edge in state.context
        ]
        return [
            heading(f"TASK {node.name}", subject.status(scene)),
            Row(line(subject.glyph(scene), " ", Span(node.title, "strong")), (), subject),
            *group("ATTEMPTS", _attempt_rows(scene, node)),
            *group("LINKS", links),
        ]

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        return None if isinstance(subject, AnyTask) else work_view(subject, scene)


class RunView(DurableTaskView):
    def __init__(self, task_id: str, run_id: str) -> None:
        super().__init__(task_id)
        self._run_id = run_id

    def rows(self, scene: Scene) -> Parts:
        node = scene.snapshot.durable.board.find(self.task_id)
        attempt = next(
            (each for each in (node.state.attempts if node else ()) if each.run.id == self._run_id), None
        )
        if node is None or attempt is None:
            return [hint(_GONE)]
        events = [
            Row(
                line(dim(f"{scene.time(event.created_at / 1000)} "), event.summary),
                line(dim("you" if event.actor == "user" else "")),
                StaticPage(event.id, Page(event.type, line(dim(event.actor)), (text(event.summary),))),
            )
            for event in attempt.events
        ]
        return [
            heading(
                f"TASK {node.name}, ATTEMPT {attempt.run.attempt}", receipts.run_status(scene, node, attempt)
            ),
            Row(line(Span(node.title, "strong")), (), RunSubject(node, attempt)),
            *([Row(line("Output"), (), OutputSubject(node, attempt))] if attempt.run.turns else []),
            *group("EVENTS", events),
            *group("ALL ATTEMPTS", _attempt_rows(scene, node) if len(node.state.attempts) > 1 else []),
        ]

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        other = isinstance(subject, RunSubject) and subject.attempt.run.id != self._run_id
        return work_view(subject, scene) if other else None

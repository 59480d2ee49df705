"""A Nexus task, live or archived."""

from collections.abc import Hashable, Iterator

from nexus_tui.core.base.clock import from_iso
from nexus_tui.core.base.disk.places import Place
from nexus_tui.core.needs.attention import linked_task, original_of, quiet_since
from nexus_tui.core.nexus import links
from nexus_tui.core.nexus.links import same_task
from nexus_tui.core.nexus.models import Cycle, Issue, Result, Task, TaskList
from nexus_tui.core.sources import keys
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.tasks.status import Look, Status
from nexus_tui.tui.present import results
from nexus_tui.tui.present.lines import Para, Span, dim
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.receipts import quiet_look, task_look, word_span
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import subject_class
from nexus_tui.tui.subjects.graph import LOOKS, NodeSubject
from nexus_tui.tui.subjects.graph_run import graph_entry
from nexus_tui.tui.subjects.work import DurableTaskSubject, Runnable, settings_paras, subject_of


def prose(task: Task) -> str:
    result = task.result.summary if task.result else None
    return " ".join(
        filter(None, (task.title, task.context, task.approach, task.acceptance, task.risk, result))
    )


def outcome(result: Result) -> Look:
    word = result.outcome or "result"
    if result.fell_short:
        return Look("✗", word, "bad") if word == "failure" else Look("!", word, "warn")
    return Look("✓", word, "good" if word == "success" else "dim")


@subject_class
class TaskSubject(NodeSubject[Task], Runnable):
    cycle: Cycle | None = None

    @property
    def archived(self) -> bool:
        return self.cycle is not None

    @property
    def state(self) -> Hashable:
        return self.task.status

    @property
    def ref(self) -> str:
        # A bare reference would name the live task that has this id now.
        return f"{self.task.id} {self.task.title}" if self.cycle else self.task.ref

    @property
    def search_text(self) -> str:
        task = self.task
        return f"{task.id} {task.owner.role or ''} {self.board.state(task)} {prose(task)}"

    def durable_task(self, scene: Scene) -> TaskNode | None:
        return None if self.cycle else linked_task(scene.snapshot, self.task)

    def latest_task(self, scene: Scene) -> TaskNode | None:
        latest = scene.snapshot.durable.latest_for
        return latest.get(keys.task_origin(self.task)) if latest else None

    def as_it_is(self, scene: Scene) -> "TaskSubject":
        """In a later scene. Raises `Conflict` if another task has taken its place."""
        return TaskSubject(same_task(self.task, scene.snapshot.task_list or TaskList()), scene.snapshot.board)

    def record(self, scene: Scene) -> TaskNode | None:
        """Its open linked task, even if that is dormant."""
        node = None if self.cycle else self.latest_task(scene)
        return node if node and not node.state.closed else None

    def why_no_run(self, scene: Scene) -> str:
        return (
            "This task belongs to a closed plan."
            if self.cycle
            else ("This task is already done." if self.task.done else "")
        )

    def worker(self, scene: Scene) -> str | None:
        return self.task.owner.role

    def awaited_issue(self, scene: Scene) -> Issue | None:
        return None if self.cycle else links.awaited_issue(self.task, scene.snapshot.plan)

    def relations(self, scene: Scene) -> Iterator[Para]:
        if issue := self.awaited_issue(scene):
            yield from field("Decide", Span(f"issue {issue.id}: {issue.title}", "warn"))
        yield from NodeSubject.relations(self, scene)

    def _speaking_for_it(self, scene: Scene) -> TaskNode | None:
        """An agent may mark its task as done while its work has yet to be reviewed and to land."""
        node = self.durable_task(scene)
        return (
            None
            if node and self.task.done and scene.snapshot.status(node).status.state == "pending"
            else node
        )

    def look(self, scene: Scene) -> Look:
        task, state = self.task, self.board.state(self.task)
        look = LOOKS[state]._replace(word=task.status) if state == "held" else LOOKS[state]
        if node := self._speaking_for_it(scene):
            return task_look(scene, node)
        if task.done:
            return outcome(task.result) if task.result and task.result.fell_short else look
        if self.cycle:
            return look._replace(word=f"left {task.status.replace('_', ' ')}", tone="warn")
        if state in ("ready", "waiting") and self.awaited_issue(scene):
            return Status.UNDECIDED.look
        if (
            (entry := graph_entry(scene, task.ref, task.title))
            and entry.state in ("blocked", "waiting")
            and not task.working
        ):
            return Status.named(entry.state).look
        if task.working and not scene.snapshot.work:
            # Its run, if it has one, is not read yet.
            return look._replace(word="in progress", tone="dim")
        since = quiet_since(scene.snapshot, task, scene.now)
        return look if since is None else quiet_look(scene, since)

    def place(self, scene: Scene) -> Place:
        if self.cycle:
            return Place(scene.snapshot.paths.history, key="cycles", entry=self.cycle.index)
        return Place(scene.snapshot.paths.tasks, key="tasks", entry=self.task.index)

    def page(self, scene: Scene) -> Page:
        task = self.task
        if node := self._speaking_for_it(scene):
            return subject_of(node, scene).page_with(self.relations(scene), scene)
        entry = graph_entry(scene, task.ref, task.title)
        issue = links.issue_of(task, self.cycle.plan if self.cycle else scene.snapshot.plan)
        awaited = self.awaited_issue(scene)
        held = entry and entry.state in ("blocked", "waiting") and not awaited
        paras = (
            text(Span(task.title, "strong")),
            *self.relations(scene),
            *field("Graph run", entry.reason if entry and held else None),
            *field("Owner", " · ".join(filter(None, (task.owner.role, task.owner.agent_id)))),
            *self._times(scene),
            *field("From", f"issue {issue.id}: {issue.title}" if issue and not awaited else None),
            *self._code(scene),
            *self._result(scene),
            *section("Context", task.context),
            *section("Done when", task.acceptance),
            *section("Approach", task.approach),
            *section("Risk", task.risk),
            *(settings_paras(scene, record) if (record := self.record(scene)) else ()),
        )
        return Page(f"Task {task.id}", (self.status(scene),), paras)

    def _times(self, scene: Scene) -> list[Para]:
        mark = None if self.cycle else scene.snapshot.activity.tasks.get(self.task.key)
        if not (mark and self.task.working):
            return []
        if mark.entered is None:
            return field("Since", f"{scene.time(mark.touched)} or earlier")
        return field("Since", f"{scene.time(mark.entered)} ({scene.age(mark.entered)})")

    def _code(self, scene: Scene) -> Iterator[Para]:
        if node := self.latest_task(scene):
            spent, result = scene.snapshot.durable.spent.get(node.id), node.state.result
            yield from results.cost_field(spent.usage if spent else None)
            yield from results.state_paras(scene, result) if result else ()
            yield from results.files_paras(result) if result and result.files else ()

    def _result(self, scene: Scene) -> list[Para]:
        result = self.task.result
        if result is None:
            return []
        verdict = text(word_span(outcome(result)), dim(f"  {scene.time(from_iso(result.recorded_at))}"))
        return section("Result", [verdict, text(result.summary), *bullets(result.artifacts)])


AnyTask = TaskSubject | DurableTaskSubject


def as_listed(subject: AnyTask, scene: Scene) -> AnyTask:
    """The row that stands for it in Tasks. For an open linked task, that is its original's."""
    if isinstance(subject, TaskSubject) or subject.task.state.closed:
        return subject
    original = original_of(scene.snapshot, subject.task)
    return TaskSubject(original, scene.snapshot.board) if original else subject

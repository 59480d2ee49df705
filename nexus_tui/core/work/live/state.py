"""A workspace's durable work as immutable values, for a live display."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from nexus_tui.core.base.dag.board import TaskBoard
from nexus_tui.core.base.diagnostics import Diagnostic
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.tasks import unfinished
from nexus_tui.core.work.tasks.state import Attempt, TaskState
from nexus_tui.core.work.tasks.status import Standing, Surroundings, status_of

if TYPE_CHECKING:
    from nexus_tui.core.work.live.spending import Spent
    from nexus_tui.core.work.planning.automations import Automation
    from nexus_tui.core.work.planning.firing import Firing
    from nexus_tui.core.work.planning.notes import Note, NoteText
    from nexus_tui.core.work.planning.panels import Panel
    from nexus_tui.core.work.projects import Milestone, Project, Update
    from nexus_tui.core.work.store.graphs import GraphRun
    from nexus_tui.core.work.store.models import Task
    from nexus_tui.core.work.store.pulls import Pull

_PRIORITIES = ("critical", "high", "normal", "low")


@immutable
class TaskNode:
    """A durable task as a node of the graph."""

    index: int
    state: TaskState

    @property
    def id(self) -> str:
        return self.state.task.id

    @property
    def key(self) -> str:
        return self.state.task.id

    @property
    def ref(self) -> str:
        return self.state.task.ref

    @property
    def name(self) -> str:
        return self.state.task.name

    @property
    def title(self) -> str:
        return self.state.task.title

    @property
    def deps(self) -> tuple[str, ...]:
        return self.state.task.depends_on_task_ids

    @property
    def done(self) -> bool:
        return self.state.task.done

    @property
    def working(self) -> bool:
        return self.state.active_run is not None

    @property
    def under_way(self) -> bool:
        """An agent is working on it, or its accepted work is on its way to the branch."""
        return self.working or bool(self.state.result and self.state.result.accepted)

    @property
    def status(self) -> str:
        task = self.state.task
        return "pending" if task.phase == "ready" else task.resolution or task.phase


@dataclass(frozen=True, eq=False)
class Durable:
    """The workspace's open tasks, its latest closed ones, and whatever those need."""

    board: TaskBoard[TaskNode] = field(default_factory=lambda: TaskBoard(()))
    older: int = 0
    """How many more are closed."""
    findings: tuple[Diagnostic, ...] = ()
    spent: Mapping[str, Spent] = field(default_factory=dict)
    """By task id, for the older ones too."""

    def name_of(self, task_id: str) -> str:
        node = self.board.find(task_id)
        return node.name if node else task_id

    def left_behind(self, original: str = "") -> str | None:
        """A warning about the work that is running or has not landed. See `unfinished.warning`."""
        return unfinished.warning((node.state for node in self.open), original)

    @cached_property
    def latest_for(self) -> Mapping[str, TaskNode]:
        """Like `linked`, but where no task is open it has the one that was made last."""
        made = {origin.key: node for node in self.board.tasks if (origin := node.state.task.origin)}
        return made | dict(self.linked)

    @cached_property
    def latest_attempts(self) -> list[tuple[TaskNode, Attempt]]:
        """Of the recent attempts, each task's last."""
        return [(node, attempt) for node, attempt in self.attempts if attempt is node.state.attempts[0]]

    @cached_property
    def linked(self) -> Mapping[str, TaskNode]:
        """The open tasks that were made from something else, by their origin's key."""
        nodes = self.open
        return {origin.key: node for node in nodes if (origin := node.state.task.origin)}

    @cached_property
    def open(self) -> list[TaskNode]:
        return [node for node in self.board.tasks if not (node.state.closed or node.state.dormant)]

    @cached_property
    def dormant(self) -> list[TaskNode]:
        return [node for node in self.board.tasks if node.state.dormant]

    @cached_property
    def closed_by_agents(self) -> list[TaskNode]:
        return [node for node in reversed(self.board.tasks) if node.state.task.closed_by == "agent"]

    @cached_property
    def ready(self) -> list[TaskNode]:
        """Those that could start now, the most important first."""
        free = (node for node in self.board.by_state["ready"] if not (node.state.waits or node.state.dormant))
        return sorted(free, key=lambda node: _PRIORITIES.index(node.state.task.priority))

    @cached_property
    def active(self) -> list[TaskNode]:
        """The open tasks that could need the user."""
        return [
            node
            for node in self.open
            if node.state.task.phase in ("active", "review")
            or node.state.task.proposed
            or node.state.waits
            or node.state.task.due_at is not None
        ]

    @cached_property
    def attempts(self) -> list[tuple[TaskNode, Attempt]]:
        """The recent ones, newest first."""
        found = (
            (node, attempt)
            for node in self.board.tasks
            if node.state.detailed or node.working
            for attempt in node.state.attempts
        )
        return sorted(found, key=lambda pair: (-pair[1].run.created_at, -pair[1].run.attempt))


class GraphNeed(NamedTuple):
    """What a need about a graph run points to."""

    graph: GraphRun
    ref: None = None


class PullNeed(NamedTuple):
    """What a need about a pull request points to."""

    pull: Pull
    ref: None = None


class Progress(NamedTuple):
    """Tasks that were closed without being done count on neither side."""

    done: int = 0
    total: int = 0


@immutable
class NoteView:
    note: Note
    earlier: tuple[NoteText, ...]


@immutable
class AutomationView:
    automation: Automation
    schedule: str
    """In words."""
    history: tuple[Firing, ...]

    @property
    def ref(self) -> str:
        return self.automation.ref


@immutable
class Catalogue:
    """Everything in `work.db` that belongs to no one workspace."""

    current: str | None = None
    projects: tuple[Project, ...] = ()
    milestones: tuple[Milestone, ...] = ()
    updates: tuple[Update, ...] = ()
    progress: Mapping[str, Progress] = field(default_factory=dict)
    """By the id of a project or a milestone."""
    notes: tuple[NoteView, ...] = ()
    automations: tuple[AutomationView, ...] = ()
    panels: tuple[Panel, ...] = ()

    @property
    def empty(self) -> bool:
        return not (self.projects or self.notes or self.automations)


@immutable
class WorkState:
    tasks: Durable = field(default_factory=Durable)
    catalogue: Catalogue = field(default_factory=Catalogue)
    output: Mapping[str, str] = field(default_factory=dict)
    """The end of each active run's log."""
    orphaned: frozenset[str] = frozenset()
    """Runs whose process has died, though nobody has recorded that yet."""
    problem: Diagnostic | None = None
    """With one, the rest is the last good state."""
    stranded: tuple[Diagnostic, ...] = ()
    graph: GraphRun | None = None
    """The workspace's latest graph run, as it stands now."""
    graph_interrupted: bool = False
    """It should be running, but the process that drove it has died."""
    pulls: tuple[Pull, ...] = ()
    printed_at: Mapping[str, float] = field(default_factory=dict)
    """When each active run's log last grew."""

    def status(self, node: TaskNode) -> Standing:
        return status_of(node.state, self.surroundings)

    @cached_property
    def surroundings(self) -> Surroundings:
        board = self.tasks.board

        def find(task_id: str) -> Task | None:
            node = board.find(task_id)
            return node.state.task if node else None

        return Surroundings(find, self.graph, self.graph_interrupted, self.orphaned)

    @property
    def shown_graph(self) -> GraphRun | None:
        """The graph run while it is going, and afterwards until the user has seen its report."""
        return self.graph if self.graph and (self.graph.open or not self.graph.seen) else None

    @property
    def running(self) -> bool:
        """An agent or a judge is at work right now."""
        runs = (node.state.active_run for node in self.tasks.active)
        return any(run and run.status in ("running", "verifying") for run in runs)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return (self.problem,) if self.problem else self.tasks.findings + self.stranded


NO_WORK = WorkState()

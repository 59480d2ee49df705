"""What a list of tasks means as a graph: which are ready, what blocks the rest, what each holds up."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Generic, Literal, Protocol, TypeVar

from nexus_tui.core.base.dag.graph import Graph

Id = int | str
NO_ID = "?"

State = Literal["done", "working", "ready", "waiting", "held"]
"""`held` is any status outside the usual three, such as the older `blocked`."""


class Node(Protocol):
    """A Nexus task or a durable one. Only the status `pending` can be ready."""

    @property
    def index(self) -> int: ...
    @property
    def id(self) -> Id: ...
    @property
    def key(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def deps(self) -> Sequence[Id]: ...
    @property
    def done(self) -> bool: ...
    @property
    def working(self) -> bool: ...


N = TypeVar("N", bound=Node)


class TaskBoard(Generic[N]):
    def __init__(self, tasks: tuple[N, ...]) -> None:
        self.tasks = tasks
        self._node = {task.index: node for node, task in enumerate(tasks)}
        # Where an id repeats, the first task has it, as it does for the tools.
        self._by_id = {task.id: self._node[task.index] for task in reversed(tasks) if task.id != NO_ID}
        self.graph = Graph([self._by_id[dep] for dep in task.deps if dep in self._by_id] for task in tasks)

    def node(self, task: N) -> int:
        return self._node[task.index]

    @cached_property
    def by_key(self) -> dict[str, N]:
        return {task.key: task for task in reversed(self.tasks)}

    def find(self, task_id: Id) -> N | None:
        return self.tasks[self._by_id[task_id]] if task_id in self._by_id else None

    def state(self, task: N) -> State:
        if task.done or task.working:
            return "done" if task.done else "working"
        if task.status != "pending":
            return "held"
        return "ready" if self._done_ids.issuperset(task.deps) else "waiting"

    @cached_property
    def _done_ids(self) -> set[Id]:
        return {task_id for task_id, node in self._by_id.items() if self.tasks[node].done}

    @cached_property
    def by_state(self) -> dict[State, list[N]]:
        groups: dict[State, list[N]] = {"done": [], "working": [], "ready": [], "waiting": [], "held": []}
        for task in self.tasks:
            groups[self.state(task)].append(task)
        return groups

    def needs(self, task: N) -> list[N]:
        return self._tasks(self.graph.needs[self.node(task)])

    def feeds(self, task: N) -> list[N]:
        return self._tasks(self.graph.feeds[self.node(task)])

    def dangling(self, task: N) -> list[Id]:
        return [dep for dep in dict.fromkeys(task.deps) if dep not in self._by_id]

    def in_loop(self, task: N) -> bool:
        return self.node(task) in self.graph.looped

    def loop(self, task: N) -> list[N]:
        return self._tasks(self.graph.loop_through(self.node(task))) if self.in_loop(task) else []

    def root_blockers(self, task: N) -> list[N]:
        """The unfinished tasks upstream that wait on no other task themselves."""
        upstream = sorted(self.graph.upstream(self.node(task), self._open))
        return self._tasks(node for node in upstream if not any(map(self._open, self.graph.needs[node])))

    def holds_up(self, task: N) -> int:
        """How many unfinished tasks cannot be ready before this one is done."""
        return 0 if task.done else len(self.graph.downstream(self.node(task), self._open))

    def chain(self, task: N) -> list[N]:
        """The task with everything upstream and downstream of it."""
        node = self.node(task)
        return self._tasks(sorted({node} | self.graph.upstream(node) | self.graph.downstream(node)))

    @cached_property
    def longest_chain(self) -> list[N]:
        """The longest run of unfinished tasks; empty if none waits on another."""
        chain = self.graph.longest_chain(self._open)
        return self._tasks(chain) if len(chain) > 1 else []

    def _open(self, node: int) -> bool:
        return not self.tasks[node].done

    def _tasks(self, nodes: Iterable[int]) -> list[N]:
        return [self.tasks[node] for node in nodes]

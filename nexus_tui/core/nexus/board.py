"""What a list of tasks means as a graph: which are ready, what blocks the rest, what each holds up."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from nexus_tui.core.base.graph import Graph
from nexus_tui.core.nexus.models import NO_ID, Id, Task

State = Literal["done", "working", "ready", "waiting", "held"]
"""`held` is any status outside the usual three, such as the older `blocked`."""


class Board:
    def __init__(self, tasks: tuple[Task, ...]) -> None:
        self.tasks = tasks
        self._node = {task.index: node for node, task in enumerate(tasks)}
        # Where an id repeats, the first task has it, as it does for the tools.
        self._by_id = {task.id: self._node[task.index] for task in reversed(tasks) if task.id != NO_ID}
        self.graph = Graph([self._by_id[dep] for dep in task.deps if dep in self._by_id] for task in tasks)

    def node(self, task: Task) -> int:
        return self._node[task.index]

    def find(self, task_id: Id) -> Task | None:
        return self.tasks[self._by_id[task_id]] if task_id in self._by_id else None

    def state(self, task: Task) -> State:
        if task.done or task.working:
            return "done" if task.done else "working"
        if task.status != "pending":
            return "held"
        return "ready" if all((dep := self.find(dep_id)) and dep.done for dep_id in task.deps) else "waiting"

    @cached_property
    def by_state(self) -> dict[State, list[Task]]:
        groups: dict[State, list[Task]] = {"done": [], "working": [], "ready": [], "waiting": [], "held": []}
        for task in self.tasks:
            groups[self.state(task)].append(task)
        return groups

    def needs(self, task: Task) -> list[Task]:
        return self._tasks(self.graph.needs[self.node(task)])

    def feeds(self, task: Task) -> list[Task]:
        return self._tasks(self.graph.feeds[self.node(task)])

    def dangling(self, task: Task) -> list[Id]:
        return [dep for dep in dict.fromkeys(task.deps) if dep not in self._by_id]

    def in_loop(self, task: Task) -> bool:
        return self.node(task) in self.graph.looped

    def loop(self, task: Task) -> list[Task]:
        return self._tasks(self.graph.loop_through(self.node(task))) if self.in_loop(task) else []

    def root_blockers(self, task: Task) -> list[Task]:
        """The unfinished tasks upstream that wait on no other task themselves."""
        upstream = sorted(self.graph.upstream(self.node(task), self._open))
        return self._tasks(node for node in upstream if not any(map(self._open, self.graph.needs[node])))

    def holds_up(self, task: Task) -> list[Task]:
        """Every unfinished task that cannot be ready before this one is done."""
        return [] if task.done else self._tasks(sorted(self.graph.downstream(self.node(task), self._open)))

    def chain(self, task: Task) -> list[Task]:
        """The task with everything upstream and downstream of it."""
        node = self.node(task)
        return self._tasks(sorted({node} | self.graph.upstream(node) | self.graph.downstream(node)))

    @cached_property
    def longest_chain(self) -> list[Task]:
        """The longest run of unfinished tasks; empty if none waits on another."""
        chain = self.graph.longest_chain(self._open)
        return self._tasks(chain) if len(chain) > 1 else []

    def _open(self, node: int) -> bool:
        return not self.tasks[node].done

    def _tasks(self, nodes: Iterable[int]) -> list[Task]:
        return [self.tasks[node] for node in nodes]

"""Plans, tasks and cycles as immutable values, the same for every dialect."""

import json
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import Literal

from nexus_tui.core.base.clock import from_iso
from nexus_tui.core.base.dag.board import Id, TaskBoard
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.text import searchable
from nexus_tui.core.base.values import immutable

TaskStatus = Literal["pending", "in_progress", "completed"]
Dialect = Literal["0.12", "0.21"]
"""The Nexus release whose way of writing the files is followed."""
ReusePolicy = Literal["fresh", "resume_if_same_artifact", "resume"]


@immutable
class Position:
    """What one agent said about an issue."""

    role: str
    summary: str
    agent_id: str | None = None
    recorded_at: str | None = None


@immutable
class How:
    """Positions in the 0.12 form, where each of the three fields may be absent on its own."""

    agents: tuple[str, ...] | None = None
    summaries: tuple[tuple[str, str], ...] | None = None
    agent_ids: tuple[tuple[str, str], ...] | None = None


@immutable
class Issue:
    index: int
    id: Id
    title: str
    status: str
    decision: str | None
    how: How
    remarks: tuple[Position, ...]
    """Positions in any other form."""
    options: tuple[str, ...] = ()
    """The answers to pick from."""

    @property
    def positions(self) -> tuple[Position, ...]:
        summaries, ids = dict(self.how.summaries or ()), dict(self.how.agent_ids or ())
        roles = dict.fromkeys([*(self.how.agents or ()), *summaries, *ids])
        return (*(Position(role, summaries.get(role, ""), ids.get(role)) for role in roles), *self.remarks)

    @property
    def decided(self) -> bool:
        return self.status in ("decided", "tasked")

    @property
    def awaits_decision(self) -> bool:
        return not self.decided and self.status != "deferred"

    @property
    def ref(self) -> str:
        return f"issue:{self.id}"


@immutable
class Plan:
    id: Id | None
    topic: str
    issues: tuple[Issue, ...]
    research: str | None
    created_at: str | None

    @property
    def key(self) -> str:
        """Tells plans apart. The id alone cannot: ids repeat."""
        return f"{self.id}@{self.created_at or self.topic}"

    @property
    def name(self) -> str:
        return "plan" if self.id is None else f"plan {self.id}"

    @property
    def decided(self) -> tuple[Issue, ...]:
        return tuple(issue for issue in self.issues if issue.decided)

    @property
    def pending(self) -> tuple[Issue, ...]:
        return tuple(issue for issue in self.issues if not issue.decided)

    @cached_property
    def pending_ids(self) -> frozenset[Id]:
        return frozenset(issue.id for issue in self.pending)

    def latest_remark_by(self, role: str) -> tuple[Issue, Position] | None:
        said = [
            (issue, each)
            for issue in self.issues
            for each in issue.remarks
            if each.role == role and each.recorded_at
        ]
        return max(said, key=lambda pair: pair[1].recorded_at or "", default=None)


@immutable
class Owner:
    role: str | None = None
    agent_id: str | None = None
    policy: str | None = None


@immutable
class Result:
    outcome: str
    summary: str
    artifacts: tuple[str, ...] = ()
    recorded_at: str | None = None

    @property
    def fell_short(self) -> bool:
        return self.outcome in ("failure", "partial")


@immutable
class Task:
    index: int
    id: Id
    title: str
    status: str
    deps: tuple[Id, ...]
    context: str
    approach: str | None
    acceptance: str | None
    risk: str | None
    plan_issue: Id | None
    owner: Owner
    result: Result | None
    created_at: str | None
    github_issue: str | None = None
    """The address of the GitHub issue that it was made from."""

    @property
    def key(self) -> str:
        """Tells tasks apart across cycles, in each of which the ids start again."""
        return f"{self.id}@{self.created_at or self.title}"

    @property
    def done(self) -> bool:
        return self.status == "completed"

    @property
    def working(self) -> bool:
        return self.status == "in_progress"

    @property
    def ref(self) -> str:
        return f"nexus:{self.id}"


Board = TaskBoard[Task]


@immutable
class TaskList:
    tasks: tuple[Task, ...] = ()
    goal: str = ""
    decisions: tuple[str, ...] = ()

    @property
    def done(self) -> int:
        return sum(task.done for task in self.tasks)

    @cached_property
    def board(self) -> "Board":
        return Board(self.tasks)


@immutable
class Cycle:
    """A closed plan and its tasks."""

    index: int
    completed_at: str
    branch: str
    plan: Plan | None
    work: TaskList
    raw: Raw = field(repr=False)

    @property
    def key(self) -> str:
        return f"{self.index}@{self.completed_at}"

    @property
    def title(self) -> str:
        first_task = self.work.tasks[0].title if self.work.tasks else ""
        return (self.plan.topic if self.plan else "") or self.work.goal or first_task or "(empty plan)"

    @cached_property
    def closed(self) -> float | None:
        return from_iso(self.completed_at)

    @cached_property
    def _haystack(self) -> str:
        return searchable(json.dumps(self.raw, ensure_ascii=False, separators=(",", ":")))

    def matches(self, query: str) -> bool:
        """True if `query` occurs anywhere in the cycle, as typed or as JSON spells it."""
        needle = searchable(query)
        return any(form in self._haystack for form in {needle, json.dumps(needle, ensure_ascii=False)[1:-1]})


@immutable
class Invocation:
    """One agent's entry in an older harness's tracker file."""

    file: Path
    index: int
    agent: str
    agent_id: str | None
    status: str
    started: float | None
    ended: float | None
    resumed: float | None
    resume_count: int
    last_message: str | None
    files_touched: tuple[str, ...]


@immutable
class Artifact:
    name: str
    path: Path
    size: int
    modified: float

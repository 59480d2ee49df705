"""A graph run: several tasks that are worked through in the order of their dependencies, with nobody watching."""

from typing import Literal

from nexus_tui.core.base.refs import short_name
from nexus_tui.core.work.store.models import Run, Task, TerminalCode
from nexus_tui.core.work.store.records import Record, Stored
from nexus_tui.core.work.store.results import CheckOutcome
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.store.usage import Usage, total

Accept = Literal["review", "judge", "check"]
PullRequests = Literal["one", "each"]
GraphState = Literal["running", "paused", "waiting", "stopped", "finished"]
"""`waiting` means that nothing can go on until the user answers or reviews something."""
EntryState = Literal[
    "pending",
    "queued",
    "working",
    "checking",
    "landing",
    "landed",
    "review",
    "waiting",
    "failed",
    "blocked",
    "stopped",
]
BUSY: tuple[EntryState, ...] = ("queued", "working", "checking", "landing")
MOST_ASKING = 16
"""So many agents can wait for the user without a slot. Each is a process, so any more keep theirs."""
_NO_ATTEMPT: tuple[TerminalCode, ...] = ("rate_limited", "budget_reached")


class GraphEntry(Record):
    """One task of a graph run."""

    key: str
    """It stays the same when the task is renamed, and is not used again in a later cycle."""
    ref: str
    """The original's reference, such as `nexus:7`. A durable task that has none gives its own."""
    title: str
    agent: str
    needs: tuple[str, ...] = ()
    """The keys of the entries that must land first."""
    state: EntryState = "pending"
    reason: str | None = None
    task_id: str | None = None
    """The durable task that does the work, once it has started."""
    earlier_runs: int = 0
    """How many runs that task had before this graph run. They count towards no limit."""
    attempts: int = 0
    branch: str | None = None
    """Where it lands, if each group of tasks has a branch."""
    commit: str | None = None
    usage: Usage | None = None
    refusal: str | None = None
    """Why it could not be started."""

    @property
    def name(self) -> str:
        return short_name(self.ref)

    def stands_for(self, task: Task) -> bool:
        """Whether the task was made from its original, even if that was not this graph run's doing."""
        return (
            task.origin is not None and task.origin.ref == self.ref and task.origin.key.startswith(self.key)
        )

    def runs(self, tx: Transaction) -> list[Run]:
        """Those that it has had in this graph run, oldest first."""
        return tx.all(Run, task_id=self.task_id)[self.earlier_runs :] if self.task_id else []


class Split(Record):
    """A task whose parts take its place."""

    entry: GraphEntry
    parts: tuple[str, ...]
    """Their keys."""


class GraphRun(Stored):
    table, noun, prefix = "graphs", "graph run", "gr"

    workspace: str
    start: str
    """The folder from which its OpenSpec root is found."""
    refs: tuple[str, ...] = ()
    """What the user asked for. None at all stands for every open task."""
    agent: str | None = None
    """The agent that the user chose for all tasks."""
    default_agent: str = "main"
    branch: str | None = None
    """Where results land. None if the agents work in the user's own folder."""
    starts_from: str | None = None
    """What its branches are made from, as the user named it. None if its branch was there already."""
    start_commit: str | None = None
    pr: PullRequests | None = None
    base: str | None = None
    """Of its pull requests. None stands for the remote's default branch."""
    branch_prefix: str = ""
    slots: int
    accept: Accept
    most_attempts: int
    budget_usd: float | None = None
    deadline: int | None = None

    state: GraphState = "running"
    stop_reason: str | None = None
    """Once it is set nothing more starts. The state becomes `stopped` when the last landing is over."""
    stopped_by_user: bool = False
    entries: tuple[GraphEntry, ...] = ()
    splits: tuple[Split, ...] = ()
    asleep: tuple[tuple[str, int], ...] = ()
    """The agents that have met a rate limit, each with the time at which it is tried again."""
    excused_runs: tuple[str, ...] = ()
    """Runs that a reboot or a stop cut short. They cost no attempt."""
    base_checked: bool = False
    base_failure: CheckOutcome | None = None
    """The check already failed on the branch when the graph run began."""
    resumed_at: int | None = None
    ended_at: int | None = None
    """When it last came to rest: finished, stopped, or waiting for the user."""
    seen: bool = False
    """The user has looked at its report since then."""

    @property
    def open(self) -> bool:
        return self.state in ("running", "paused", "waiting")

    @property
    def driven(self) -> bool:
        """It needs a process that takes its steps."""
        return self.state in ("running", "paused")

    @property
    def unfinished(self) -> set[str]:
        return {entry.key for entry in self.entries if entry.state != "landed"}

    @property
    def landed(self) -> int:
        """As JSON counts them: with those that were done without a commit."""
        return sum(entry.state == "landed" for entry in self.entries)

    @property
    def commits(self) -> int:
        return sum(entry.state == "landed" and bool(entry.commit) for entry in self.entries)

    @property
    def unchanged(self) -> int:
        """How many are done with nothing to land."""
        return self.landed - self.commits if self.branch else 0

    @property
    def progress(self) -> str:
        """Such as `7/12 landed · 1 with no changes`."""
        if not self.branch:
            return f"{self.landed}/{len(self.entries)} done"
        unchanged = f" · {self.unchanged} with no changes" if self.unchanged else ""
        return f"{self.commits}/{len(self.entries)} landed{unchanged}"

    @property
    def went_well(self) -> bool:
        return not (self.unfinished or self.unchanged)

    @property
    def working(self) -> int:
        return sum(entry.state in ("working", "checking") for entry in self.entries)

    @property
    def usage(self) -> Usage | None:
        """What a task cost before it was split still counts."""
        ever = {entry.key: entry for entry in (*(each.entry for each in self.splits), *self.entries)}
        return total(entry.usage for entry in ever.values())

    @property
    def branches(self) -> list[str]:
        return [each for each in dict.fromkeys(map(self.branch_of, self.entries)) if each]

    def branch_of(self, entry: GraphEntry) -> str | None:
        return entry.branch or self.branch

    def with_split(self, entry: GraphEntry, parts: tuple[str, ...]) -> "GraphRun":
        others = (each for each in self.splits if each.entry.key != entry.key)
        return self.but(splits=(*others, Split(entry=entry, parts=parts)))

    def entry_of(self, task_id: str) -> GraphEntry | None:
        return next((entry for entry in self.entries if entry.task_id == task_id), None)

    def counted(self, runs: list[Run]) -> list[Run]:
        """The runs that cost an attempt."""
        return [
            run
            for run in runs
            if not (
                run.review_of
                or run.resolves
                or run.terminal_code in _NO_ATTEMPT
                or run.id in self.excused_runs
            )
        ]


def open_graphs(tx: Transaction) -> list[GraphRun]:
    """The workspace's, oldest first. No two of them have the same task."""
    return tx.all(GraphRun, Where("state IN ('running', 'paused', 'waiting')"), workspace=tx.workspace)


def current_graph(tx: Transaction) -> GraphRun | None:
    """The workspace's latest graph run that is going, else its latest."""
    going = tx.latest(GraphRun, 1, Where("state IN ('running', 'paused')"), workspace=tx.workspace)
    return going[0] if going else tx.last(GraphRun, workspace=tx.workspace)


def graph_of(tx: Transaction, task: Task) -> GraphRun | None:
    """The graph run that last took the task on."""
    return tx.find(GraphRun, task.graph_id) if task.graph_id else None


def may_try_again(tx: Transaction, task: Task) -> bool | None:
    """Whether the task's graph run allows it another attempt. None if no graph run is looking after it."""
    graph = graph_of(tx, task)
    entry = graph.entry_of(task.id) if graph and graph.driven else None
    if graph is None or entry is None:
        return None
    return not graph.stop_reason and len(graph.counted(entry.runs(tx))) < graph.most_attempts


def accepts(tx: Transaction, task: Task) -> Accept:
    """Who accepts the task's results. The check does so only while its graph run is open, and for a follow-up."""
    graph = graph_of(tx, task)
    return graph.accept if graph and (graph.open or task.follows or graph.accept == "review") else "judge"

"""What a graph run would do. The dashboard's confirmation and `--dry-run` both show this."""

from collections.abc import Iterator
from dataclasses import field
from pathlib import Path
from typing import get_args

from nexus_tui.core.base import git
from nexus_tui.core.base.clock import in_words
from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.config.typed import as_typed
from nexus_tui.core.base.dag.graph import Graph
from nexus_tui.core.base.errors import Conflict, Error, InvalidInput
from nexus_tui.core.base.home import refuse_inside_a_run
from nexus_tui.core.base.refs import short_name
from nexus_tui.core.base.text import count, some_of
from nexus_tui.core.base.values import immutable
from nexus_tui.core.graphs import branches, step
from nexus_tui.core.graphs.branches import Destination
from nexus_tui.core.sources.candidates import Candidates
from nexus_tui.core.work.agents.presets import choose_agent, reports_cost
from nexus_tui.core.work.checkouts import dependencies, starting
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.rehearsal.ticks import Part
from nexus_tui.core.work.store.errors import NoAgent
from nexus_tui.core.work.store.graphs import Accept, GraphEntry, GraphRun, PullRequests, open_graphs
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.transaction import Transaction

DEFAULT_ATTEMPTS = 3
_WHO_ACCEPTS: dict[Accept, str] = {
    "review": "you, after a review",
    "judge": "the judge, if every criterion is met",
    "check": "whatever passes the check",
}
_PUSHES: dict[PullRequests, str] = {
    "one": "pushes it, and opens a pull request",
    "each": "pushes them, and opens a pull request for each",
}


@immutable
class GraphRequest:
    """What is None gets its default."""

    refs: tuple[str, ...] = ()
    """None at all stands for every open task."""
    jobs: int | None = None
    agent: str | None = None
    accept: Accept | None = None
    attempts: int | None = None
    budget_usd: float | None = None
    seconds: float | None = None
    destination: Destination = field(default_factory=Destination)


@immutable
class GraphPlan:
    graph: GraphRun
    """Its entries are in the order of their dependencies. It has an id only if it is already going."""
    request: GraphRequest
    check: str
    made_at: int
    warnings: tuple[str, ...] = ()
    judge_offer: str | None = None
    """With no judge set up, the agent that could be one."""
    replaces: tuple[str, ...] = ()
    """Open graph runs that have some of the same tasks."""
    sandbox: bool = False

    @property
    def has_remote(self) -> bool:
        return bool(self.graph.branch and Repository.around(self.graph.workspace).remotes())

    @property
    def agents(self) -> list[str]:
        return [*dict.fromkeys(entry.agent for entry in self.graph.entries)] or [self.graph.default_agent]

    @property
    def start(self) -> str | None:
        """The branch that the first task starts from."""
        return self.graph.starts_from or self.graph.branch

    @property
    def parts(self) -> tuple[Part, ...]:
        """Those that it relies on, and that a rehearsal tries."""
        return tuple(each for each in get_args(Part) if each != "judge" or self.graph.accept != "check")

    def facts(self) -> list[tuple[str, str]]:
        graph = self.graph
        limits = [f"{count(graph.most_attempts, 'attempt')} a task"]
        if graph.budget_usd is not None:
            limits.append(f"${graph.budget_usd:.2f}")
        if graph.deadline is not None:
            limits.append(f"until {in_words(graph.deadline / 1000, self.made_at / 1000)}")
        return [
            ("Agents", ", ".join(self.agents)),
            (
                "At once",
                f"{graph.slots}, each in its own worktree" if graph.branch else "1, in your own folder",
            ),
            *([("Sandbox", "on")] if self.sandbox else []),
            ("Check", self.check or "none"),
            ("Accepts", _WHO_ACCEPTS[graph.accept]),
            ("Lands on", _lands_on(graph)),
            *(
                [("Then", _PUSHES[graph.pr] + (f" into {graph.base}" if graph.base else ""))]
                if graph.pr
                else []
            ),
            ("Limits", ", ".join(limits)),
        ]


def make_plan(
    tx: Transaction, request: GraphRequest, candidates: Candidates, start: Path, topic: str
) -> GraphPlan:
    """`topic` is the open plan's, after which a new branch may be named."""
    refuse_inside_a_run("Starting or steering a graph run")
    config, root = tx.config, Path(tx.workspace)
    if not (config.agents or config.mistake_in("agents")):
        raise NoAgent(
            f'No agent is set up. Add [agents.claude] with preset = "claude" to {tx.home.config_file}'
        )
    refs = request.refs
    found = [each for ref in refs for each in candidates.named(ref)] if refs else candidates.every_task()
    if not refs and all(each.done for each in found) and (refs := tuple(candidates.unfinished_groups())):
        found = [each for ref in refs for each in candidates.named(ref)]
    why_in_place = _why_in_place(config, root)
    graph = GraphRun(
        id="",
        created_at=tx.now,
        workspace=tx.workspace,
        start=str(start),
        refs=refs,
        default_agent=choose_agent(config, request.agent),
        slots=1 if why_in_place else config.worktrees_at_once,
        accept="judge" if config.judge else "review",
        most_attempts=DEFAULT_ATTEMPTS,
    )
    graph = graph.but(entries=tuple(step.new_entries(tx, graph, found)))
    keys = {entry.key for entry in graph.entries}
    others = [each for each in open_graphs(tx) if keys & each.unfinished]
    going = next(
        (each for each in others if each.driven and not each.stop_reason and _covers(each, graph)), None
    )
    if going:
        _refuse_elsewhere(going, request.destination)
        graph, others = going, []
    elif busy := next((each for each in others if each.driven and not each.unfinished <= keys), None):
        shared = next(entry.ref for entry in busy.entries if entry.key in keys)
        raise Conflict(
            f"{shared} is part of a graph run that is still going. Stop that first: nexus-tui run --stop"
        )
    if why_in_place and (
        any(request.destination[:3]) or config.for_workspace(root).deliver in ("branch", "pr")
    ):
        raise InvalidInput(f"{why_in_place}, so the work cannot go to a branch of its own")
    if not (going or why_in_place):
        graph = _with_branches(tx, graph, request, candidates, topic)
    graph = with_options(graph, request, tx.now)
    check = config.for_workspace(root)
    refuse_impossible(graph, config)
    if not going:
        graph = graph.but(entries=_previewed(tx, graph, candidates))
    warnings = (
        *(["It joins the graph run that has already been started."] if going else []),
        *(["It takes over from an earlier graph run that has some of the same tasks."] if others else []),
        *([f"{why_in_place}, so the agents work in your own folder, one at a time."] if why_in_place else []),
        *_warnings(graph, config, candidates),
    )
    offer = None if config.judge or config.mistake_in("judge") else graph.default_agent
    replaces = tuple(each.id for each in others)
    return GraphPlan(
        graph, request, as_typed(check.check), tx.now, warnings, offer, replaces, config.runs.sandbox
    )


def with_options(graph: GraphRun, request: GraphRequest, now: int) -> GraphRun:
    return graph.but(
        agent=request.agent or graph.agent,
        slots=(request.jobs or graph.slots) if graph.branch else 1,
        accept=request.accept or graph.accept,
        most_attempts=request.attempts or graph.most_attempts,
        budget_usd=graph.budget_usd if request.budget_usd is None else request.budget_usd,
        deadline=graph.deadline if request.seconds is None else now + int(request.seconds * 1000),
    )


def _covers(going: GraphRun, new: GraphRun) -> bool:
    return not (going.refs or new.refs) or {entry.key for entry in new.entries} <= going.unfinished


def _why_in_place(config: Config, root: Path) -> str | None:
    if config.runs.isolation == "none":
        return 'The setting isolation is "none"'
    return None if git.top_level(root) else "This folder is not in a git repository"


def _refuse_elsewhere(going: GraphRun, asked: Destination) -> None:
    if asked.onto not in (None, going.branch) or asked.pr not in (None, going.pr):
        raise Conflict(
            f"A graph run with these tasks is landing them on {going.branch}. Stop that first: nexus-tui run --stop"
        )


def _with_branches(
    tx: Transaction, graph: GraphRun, request: GraphRequest, candidates: Candidates, topic: str
) -> GraphRun:
    """Raises if no worktree would be possible there."""
    repository, entries = Repository.around(graph.workspace), _previewed(tx, graph, candidates)
    if entries and not (
        topic and len(entries) > 1 and any(entry.ref.startswith("nexus:") for entry in entries)
    ):
        first = entries[0]
        topic = first.name.partition("#")[0] if first.ref.startswith("change:") else first.title
    needed = {entry.key: step.needed_tasks(tx, entry, candidates) for entry in entries}
    every = [task for tasks in needed.values() for task in tasks]
    graph = branches.choose(tx, graph.but(entries=entries), request.destination, topic, every)
    if graph.starts_from:
        branches.start_commit(repository, graph.starts_from, fetch=False)
    if not graph.starts_from or repository.tip(graph.starts_from):
        named = graph.starts_from or graph.branch
        starting.target(repository, None if named == repository.current_branch() else named)
    return graph.but(
        entries=tuple(
            entry.but(
                state="pending",
                refusal=entry.refusal or _lacks(tx, repository, needed[entry.key], graph),
            )
            for entry in graph.entries
        )
    )


def _lacks(tx: Transaction, repository: Repository, needed: list[Task], graph: GraphRun) -> str | None:
    try:
        dependencies.refuse_without(tx, repository, needed, graph.starts_from or graph.branch or "")
    except Error as error:
        return str(error)
    return None


def _lands_on(graph: GraphRun) -> str:
    if not graph.branch:
        return "nothing is committed"
    names = ", ".join(graph.branches or [graph.branch])
    return f"{names}, new from {graph.starts_from}" if graph.starts_from else names


def refuse_impossible(graph: GraphRun, config: Config) -> None:
    settings = config.for_workspace(Path(graph.workspace))
    if settings.mistaken:
        raise InvalidInput(
            f"Every check would fail. {config.mistake_in('workspaces') or config.mistake_in('workspace')}"
        )
    if graph.agent:
        choose_agent(config, graph.agent)
    if graph.accept == "check" and not settings.check:
        raise InvalidInput(
            'Accepting by the check needs one. Add check = "make test" '
            f'under [workspaces."{graph.workspace}"] in config.toml'
        )
    if graph.accept == "judge" and config.judge is None:
        raise InvalidInput(
            config.mistake_in("judge")
            or 'No judge is set up. To let your own agent judge, add provider = "agent" under [judge] in config.toml'
        )


def _previewed(tx: Transaction, graph: GraphRun, candidates: Candidates) -> tuple[GraphEntry, ...]:
    found = ((entry, candidates.find(entry.key)) for entry in graph.entries)
    checked = tuple(
        entry.but(refusal=entry.refusal or (each.refusal if each else None)) for entry, each in found
    )
    entries = step.look(tx, graph.but(state="paused", entries=checked), candidates).graph.entries
    place = {entry.key: at for at, entry in enumerate(entries)}
    return tuple(entries[at] for at in Graph([place[key] for key in each.needs] for each in entries).order)


def _warnings(graph: GraphRun, config: Config, candidates: Candidates) -> Iterator[str]:
    agents = (name for entry in graph.entries for name in (entry.agent, *config.fallbacks(entry.agent)))
    for name in dict.fromkeys(agents):
        if graph.budget_usd is not None and name in config.agents and not reports_cost(config.agents[name]):
            yield f"The agent {name} reports no cost, so the budget cannot stop it. Set a time limit too."
        if name in config.agents and config.agents[name].live and not config.runs.sandbox:
            yield f"The agent {name} is live, so a task waits for you if it needs a further permission."
    if graph.accept == "judge":
        found = (candidates.find(entry.key) for entry in graph.entries if entry.state == "pending")
        if vague := [short_name(each.ref) for each in found if each and not each.has_criteria]:
            tasks = f"{'task' if len(vague) == 1 else 'tasks'} {some_of(vague)}"
            yield f"With no criteria to judge, {tasks} will wait for your review."
    if not graph.refs and (left := candidates.proposals()):
        yield f"Proposals are left out until you take them: {some_of(each.ref for each in left)}."
    if graph.accept == "review" and any(entry.needs for entry in graph.entries):
        yield "A task starts only after you have accepted the tasks that it needs."

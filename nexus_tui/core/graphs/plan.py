"""What a graph run would do. The dashboard's confirmation and `--dry-run` both show this."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.base.clock import in_words
from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.config.typed import as_typed
from nexus_tui.core.base.errors import Conflict, InvalidInput
from nexus_tui.core.base.graph import Graph
from nexus_tui.core.base.text import count
from nexus_tui.core.graphs import step
from nexus_tui.core.sources.candidates import Candidates
from nexus_tui.core.work.agents.presets import choose_agent, reports_cost
from nexus_tui.core.work.store.errors import NoAgent
from nexus_tui.core.work.store.graphs import Accept, Entry, GraphRun, open_graphs
from nexus_tui.core.work.store.transaction import Transaction

DEFAULT_ATTEMPTS = 3
_WHO_ACCEPTS: dict[Accept, str] = {
    "review": "you, after a review",
    "judge": "the judge, if every criterion is met",
    "check": "whatever passes the check",
}


@dataclass(frozen=True, slots=True)
class Request:
    """What is None gets its default."""

    refs: tuple[str, ...] = ()
    """None at all stands for every open task."""
    jobs: int | None = None
    agent: str | None = None
    accept: Accept | None = None
    attempts: int | None = None
    budget_usd: float | None = None
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class GraphPlan:
    graph: GraphRun
    """Its entries are in the order of their dependencies. It has an id only if it is already going."""
    request: Request
    check: str
    made_at: int
    warnings: tuple[str, ...] = ()
    judge_offer: str | None = None
    """With no judge set up, the agent that could be one."""
    replaces: tuple[str, ...] = ()
    """Open graph runs that have some of the same tasks."""

    def facts(self) -> list[tuple[str, str]]:
        graph = self.graph
        limits = [f"{count(graph.most_attempts, 'attempt')} a task"]
        if graph.budget_usd is not None:
            limits.append(f"${graph.budget_usd:.2f}")
        if graph.deadline is not None:
            limits.append(f"until {in_words(graph.deadline / 1000, self.made_at / 1000)}")
        return [
            ("Agents", ", ".join(dict.fromkeys(entry.agent for entry in graph.entries))),
            (
                "At once",
                f"{graph.slots}, each in its own worktree" if graph.branch else "1, in your own folder",
            ),
            ("Check", self.check or "none"),
            ("Accepts", _WHO_ACCEPTS[graph.accept]),
            ("Lands on", graph.branch or "nothing is committed"),
            ("Limits", ", ".join(limits)),
        ]


def make_plan(
    tx: Transaction, request: Request, candidates: Candidates, start: Path, target: Callable[[], str]
) -> GraphPlan:
    """`target` gives the branch on which work would land, or raises the reason why no worktree is possible."""
    refuse_inside_a_run()
    config, root = tx.config, Path(tx.workspace)
    if not (config.agents or config.mistake_in("agents")):
        raise NoAgent(
            f'No agent is set up. Add [agents.main] with preset = "claude" to {tx.home.config_file}'
        )
    refs = request.refs
    found = [each for ref in refs for each in candidates.named(ref)] if refs else candidates.every_task()
    if not refs and all(each.done for each in found) and (refs := tuple(candidates.unfinished_groups())):
        found = [each for ref in refs for each in candidates.named(ref)]
    branch, why_in_place = _target_branch(config, root, target)
    graph = GraphRun(
        id="",
        created_at=tx.now,
        workspace=tx.workspace,
        start=str(start),
        refs=refs,
        default_agent=choose_agent(config, request.agent),
        branch=branch,
        slots=config.worktrees_at_once if branch else 1,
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
        graph, others = going, []
    elif busy := next((each for each in others if each.driven and not each.unfinished <= keys), None):
        shared = next(entry.ref for entry in busy.entries if entry.key in keys)
        raise Conflict(
            f"{shared} is part of a graph run that is still going. Stop that first: nexus-tui run --stop"
        )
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
    return GraphPlan(
        graph, request, as_typed(check.check), tx.now, warnings, offer, tuple(each.id for each in others)
    )


def refuse_inside_a_run() -> None:
    if os.environ.get("NEXUS_TUI_RUN"):
        raise InvalidInput("An agent cannot start or steer a graph run from inside a run")


def with_options(graph: GraphRun, request: Request, now: int) -> GraphRun:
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


def _target_branch(config: Config, root: Path, target: Callable[[], str]) -> tuple[str | None, str | None]:
    """The branch to land on, or else why the agents work in place."""
    if config.runs.isolation == "none":
        return None, 'The setting isolation is "none"'
    if git.top_level(root) is None:
        return None, "This folder is not in a git repository"
    return target(), None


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


def _previewed(tx: Transaction, graph: GraphRun, candidates: Candidates) -> tuple[Entry, ...]:
    found = ((entry, candidates.find(entry.key)) for entry in graph.entries)
    checked = tuple(entry.but(refusal=each.refusal if each else None) for entry, each in found)
    entries = step.look(tx, graph.but(state="paused", entries=checked), candidates).graph.entries
    place = {entry.key: at for at, entry in enumerate(entries)}
    return tuple(entries[at] for at in Graph([place[key] for key in each.needs] for each in entries).order)


def _warnings(graph: GraphRun, config: Config, candidates: Candidates) -> Iterator[str]:
    agents = (name for entry in graph.entries for name in (entry.agent, *config.fallbacks(entry.agent)))
    for name in dict.fromkeys(agents):
        if graph.budget_usd is not None and name in config.agents and not reports_cost(config.agents[name]):
            yield f"The agent {name} reports no cost, so the budget cannot stop it. Set a time limit too."
    if graph.accept == "judge":
        found = (candidates.find(entry.key) for entry in graph.entries if entry.state == "pending")
        if vague := [each.ref for each in found if each and not each.has_criteria]:
            listed = ", ".join(vague[:5]) + (", …" if len(vague) > 5 else "")
            yield f"With no acceptance criteria to judge, these will wait for your review: {listed}."
    if graph.accept == "review" and any(entry.needs for entry in graph.entries):
        yield "A task starts only after you have accepted the tasks that it needs."

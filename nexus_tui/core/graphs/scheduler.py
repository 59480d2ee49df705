"""The rule of a graph run: given where each task is, what starts, what is stopped, and whether it is over.

It is a pure function. `progress` finds out where the tasks are, and `step` carries the decision out.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nexus_tui.core.base.dag.graph import Graph
from nexus_tui.core.base.refs import short_name
from nexus_tui.core.base.text import count
from nexus_tui.core.base.values import immutable
from nexus_tui.core.work.store.graphs import BUSY, MOST_ASKING, EntryState, GraphRun, GraphState

SAME_FAILURES = 3
"""This many tasks that fail in the same way, with no landing between them, stop the graph."""

_IN_A_SLOT: tuple[EntryState, ...] = ("queued", "working", "checking")
_HOLDS_UP: dict[EntryState, str] = {
    "review": "waits for your review",
    "waiting": "is waiting",
    "failed": "failed",
    "blocked": "cannot start",
    "stopped": "was stopped",
}


@immutable
class Job:
    """What the rule needs to know about one task."""

    key: str
    ref: str
    agent: str
    needs: tuple[str, ...] = ()
    state: EntryState = "pending"
    """Here `failed` means only that its last attempt fell short."""
    reason: str | None = None
    asking: bool = False
    """Its agent is alive and waits for the user's answer."""
    attempts: int = 0
    obstacle: str | None = None
    """Why it cannot start, whatever the other jobs do."""
    hopeless: bool = False
    """Another attempt would end as the last one did."""
    failure: str | None = None
    """The same for all tasks that failed in the same way."""
    ended_at: int = 0
    limit: tuple[str, int] | None = None
    """The agent that met a rate limit in its last run, and the time until which that lasts."""
    fallbacks: tuple[str, ...] = ()
    """The agents that take it while its own sleeps, best first."""

    @property
    def has_agent(self) -> bool:
        return self.state in _IN_A_SLOT or self.asking


class Placed(NamedTuple):
    state: EntryState
    reason: str | None = None


class Decision(NamedTuple):
    statuses: Mapping[str, Placed]
    start: Mapping[str, str]
    """Each job with the agent that gets it."""
    cancel: Sequence[str]
    asleep: Mapping[str, int]
    stop_reason: str | None
    state: GraphState


def decide(graph: GraphRun, jobs: Sequence[Job], spent_usd: float, now: int) -> Decision:
    place = {job.key: at for at, job in enumerate(jobs)}
    links = Graph([place[key] for key in job.needs] for job in jobs)
    statuses = _statuses(graph, jobs, links)
    asleep = {agent: until for agent, until in graph.asleep if until > now}
    for agent, until in (job.limit for job in jobs if job.limit and statuses[job.key].state == "pending"):
        if until > now:
            asleep[agent] = max(until, asleep.get(agent, 0))

    unfinished = any(
        statuses[job.key].state == "pending" or (job.has_agent and job.state != "checking") for job in jobs
    )
    stop_reason = graph.stop_reason or (
        next(_reasons_to_stop(graph, jobs, statuses, spent_usd, now), None) if unfinished else None
    )
    if stop_reason:
        # A limit ends the agents. Work that one has finished, and that has been paid for, may still land.
        going_on = ("landing",) if graph.stopped_by_user else ("landing", "checking")
        cancel = [job.key for job in jobs if job.has_agent and job.state not in going_on]
        for key, status in statuses.items():
            if status.state == "pending" or key in cancel:
                statuses[key] = Placed("stopped", stop_reason)
        busy = any(job.state in going_on for job in jobs)
        return Decision(statuses, {}, cancel, {}, stop_reason, "running" if busy else "stopped")

    free = 0 if graph.state == "paused" else graph.slots - _slots_in_use(graph, jobs)
    start: dict[str, str] = {}
    for job in _by_priority(jobs, links):
        if statuses[job.key].state == "pending" and all(statuses[key].state == "landed" for key in job.needs):
            awake = next((each for each in (job.agent, *job.fallbacks) if each not in asleep), None)
            if awake is None:
                until = asleep[job.agent]
                when = time.strftime("%a %H:%M", time.localtime(until / 1000))
                reason = f"{job.agent} is at its rate limit until {when}"
                statuses[job.key] = Placed("pending", reason)
            elif len(start) < free:
                start[job.key] = awake
                statuses[job.key] = Placed("queued", statuses[job.key].reason)
    return Decision(statuses, start, (), asleep, None, _state(graph, statuses))


def _slots_in_use(graph: GraphRun, jobs: Sequence[Job]) -> int:
    """In a worktree, a task gives up its slot while it waits for the user or is being checked."""
    used = sum(job.has_agent for job in jobs)
    if not graph.branch:
        return used
    # Agents must not outrun the checks, nor be paid on a base that may fail them all. One slot means one task.
    is_sound = graph.base_checked and not graph.base_failure
    checking = min(sum(job.state == "checking" for job in jobs), graph.slots - 1) if is_sound else 0
    return used - checking - min(sum(job.asking for job in jobs), MOST_ASKING)


def _statuses(graph: GraphRun, jobs: Sequence[Job], links: Graph) -> dict[str, Placed]:
    """A job is left `pending` only if it will get its turn without the user."""
    statuses: dict[str, Placed] = {}
    for at in links.order:
        job = jobs[at]
        status = Placed(job.state, job.reason)
        if job.state == "failed" and not job.hopeless and job.attempts < graph.most_attempts:
            status = Placed("pending", job.reason)
        if status.state == "pending":
            if job.obstacle:
                status = Placed("blocked", job.obstacle)
            elif at in links.looped:
                loop = " → ".join(short_name(jobs[each].ref) for each in links.loop_through(at))
                status = Placed("blocked", f"It is in a loop: {loop}")
            else:
                for needed in (jobs[each] for each in links.needs[at]):
                    if why := _HOLDS_UP.get(statuses[needed.key].state):
                        status = Placed("blocked", f"It needs task {short_name(needed.ref)}, which {why}")
                        break
        statuses[job.key] = status
    return {job.key: statuses[job.key] for job in jobs}


def _by_priority(jobs: Sequence[Job], links: Graph) -> list[Job]:
    """The longest chain of dependents goes first, and a second attempt before a first one."""
    chain = [0] * len(jobs)
    for at in reversed(links.order):
        chain[at] = 1 + max((chain[each] for each in links.feeds[at]), default=0)
    order = sorted(
        range(len(jobs)), key=lambda at: (not jobs[at].attempts, -chain[at], -len(links.feeds[at]))
    )
    return [jobs[at] for at in order]


def _reasons_to_stop(
    graph: GraphRun, jobs: Sequence[Job], statuses: Mapping[str, Placed], spent_usd: float, now: int
) -> Iterator[str]:
    if graph.budget_usd is not None and spent_usd >= graph.budget_usd:
        yield f"The budget of ${graph.budget_usd:.2f} is spent"
    if graph.deadline is not None and now >= graph.deadline:
        yield "The time is up"
    since = max([graph.resumed_at or 0, *(job.ended_at for job in jobs if job.state == "landed")])
    alike: dict[str, list[Job]] = {}
    for job in jobs:
        if statuses[job.key].state == "failed" and job.failure and job.ended_at >= since:
            alike.setdefault(job.failure, []).append(job)
    for failed in alike.values():
        if len(failed) >= SAME_FAILURES:
            yield f"{count(len(failed), 'task')} failed in the same way. {failed[0].reason}"


def _state(graph: GraphRun, statuses: Mapping[str, Placed]) -> GraphState:
    states = {each.state for each in statuses.values()}
    if states & {"pending", *BUSY}:
        return "paused" if graph.state == "paused" else "running"
    return "waiting" if states & {"review", "waiting"} else "finished"

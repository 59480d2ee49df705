"""One step of a graph run: looks at its tasks, asks the scheduler, and starts or stops runs accordingly.

Any process may take a step, since each is one transaction.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import BadFile, Conflict, Error
from nexus_tui.core.base.refs import short_name
from nexus_tui.core.graphs import additions, branches, progress
from nexus_tui.core.graphs.scheduler import Decision, Job, decide
from nexus_tui.core.sources.candidates import Candidates
from nexus_tui.core.sources.linked_tasks import linked_task, start_linked
from nexus_tui.core.sources.source import Candidate
from nexus_tui.core.work.checkouts import dependencies
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.store.graphs import GraphEntry, GraphRun, open_graphs
from nexus_tui.core.work.store.models import Executor, Run, Task
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.store.usage import total
from nexus_tui.core.work.tasks import lifecycle, queries, results, runs
from nexus_tui.core.work.tasks.requests import Start
from nexus_tui.core.work.tasks.status import Surroundings


class Look(NamedTuple):
    """What a step would do."""

    graph: GraphRun
    """As it would be afterwards."""
    decision: Decision
    acts: bool
    """False if it would only note how far each task has come."""
    unreadable: bool
    """A source's file could not be read."""


def look(tx: Transaction, graph: GraphRun, candidates: Candidates) -> Look:
    """Writes nothing."""
    try:
        entries, unreadable = _members(tx, graph, candidates), None
        found = {entry.key: candidates.find(entry.key) for entry in entries if entry.state != "landed"}
    except BadFile as error:
        entries, unreadable, found = list(graph.entries), f"{error.path.name} {error.cause}", {}
    members = {entry.key for entry in entries}
    around, jobs = Surroundings(partial(tx.find, Task), graph.but(entries=tuple(entries))), []
    for at, entry in enumerate(entries):
        job = Job(
            entry.key,
            entry.ref,
            entry.agent,
            entry.needs,
            obstacle=entry.refusal,
            fallbacks=tx.config.fallbacks(entry.agent),
        )
        if candidate := found.get(entry.key):
            job = _with_needs(job, candidate, graph, members, candidates)
        job = replace(job, needs=tuple(key for key in job.needs if key in members))
        entries[at], job = _with_progress(tx, graph, entry, job, around)
        if job.state in ("pending", "failed") and (why := unreadable or candidates.out_of_sight(entry.key)):
            job = replace(job, state="waiting", reason=why)
        jobs.append(job)
    spent = graph.but(entries=tuple(entries)).usage
    decision = decide(graph, jobs, (spent.cost_usd or 0) if spent else 0, tx.now)
    after = graph.but(
        entries=tuple(
            entry.but(needs=job.needs, attempts=job.attempts, state=status.state, reason=status.reason)
            for entry, job, status in zip(entries, jobs, decision.statuses.values(), strict=True)
        ),
        asleep=tuple(decision.asleep.items()),
        stop_reason=decision.stop_reason,
        state=decision.state,
    )
    if after.state != graph.state:
        after = after.but(ended_at=None if after.driven else tx.now, seen=graph.seen and not graph.driven)
    acts = bool(decision.start or decision.cancel) or _outline(after) != _outline(graph)
    return Look(after, decision, acts, unreadable is not None)


def take_step(tx: Transaction, graph: GraphRun, candidates: Candidates) -> GraphRun:
    """The caller stores the graph run that it returns."""
    graph, decision, *_ = look(tx, graph, candidates)
    if graph.pr == "each" and not all(entry.branch for entry in graph.entries):
        graph = branches.with_groups(Repository.around(graph.workspace), graph)
    # A tracker that cannot be read now is looked at again in the next step.
    with suppress(BadFile):
        additions.propose_the_rest(tx, graph, candidates)
    entries, excused = {entry.key: entry for entry in graph.entries}, list(graph.excused_runs)
    for key in decision.cancel:
        if run := queries.active_run(tx, entries[key].task_id or ""):
            runs.abandon(tx, run, "cancelled", "graph_stopped", decision.stop_reason or "Stopped")
            excused.append(run.id)
    for key, agent in decision.start.items():
        entries[key] = _start(tx, graph, entries[key], agent, candidates)
    for entry in entries.values():
        task = tx.find(Task, entry.task_id) if entry.task_id and entry.state != "landed" else None
        if task and task.graph_id != graph.id:
            tx.put(task.but(graph_id=graph.id))
            # Work from before this graph run goes where this one has said, too.
            result, branch = results.unfinished(tx, task.id), graph.branch_of(entry)
            if branch and result and result.isolated and result.state == "open":
                tx.put(result.but(branch=branch))
    return graph.but(entries=tuple(entries.values()), excused_runs=tuple(excused))


def new_entries(tx: Transaction, graph: GraphRun, found: Iterable[Candidate]) -> list[GraphEntry]:
    return [_entry(tx, graph, each) for each in {each.key: each for each in found if not each.done}.values()]


def needed_tasks(tx: Transaction, entry: GraphEntry, candidates: Candidates) -> list[Task]:
    """The tasks that are done and that it builds on."""
    candidate = candidates.find(entry.key)
    own = queries.dependencies(tx, candidate.task) if candidate and candidate.task else []
    with log.surviving(Error):
        keys = candidate.original().needs if candidate and candidate.original else ()
        own += filter(None, (linked_task(tx, key) for key in keys))
    return [task for task in own if task.done]


def _outline(graph: GraphRun) -> object:
    return graph.state, graph.stop_reason, [(entry.key, entry.task_id) for entry in graph.entries]


def _entry(tx: Transaction, graph: GraphRun, candidate: Candidate) -> GraphEntry:
    entry = GraphEntry(
        key=candidate.key, ref=candidate.ref, title=candidate.title, agent=_agent(tx, graph, candidate)
    )
    return _with_task(tx, entry, candidate.task) if candidate.task else entry


def _with_task(tx: Transaction, entry: GraphEntry, task: Task) -> GraphEntry:
    """A run that is already going becomes this graph run's first attempt."""
    last = tx.last(Run, task_id=task.id)
    return entry.but(
        task_id=task.id, earlier_runs=(last.attempt - 1 if last.active else last.attempt) if last else 0
    )


def _members(tx: Transaction, graph: GraphRun, candidates: Candidates) -> list[GraphEntry]:
    """Its entries, with those that were added meanwhile, and without those that went before they began."""
    kept = []
    for entry in graph.entries:
        if _has_begun(tx, entry, candidates) or candidates.out_of_sight(entry.key):
            kept.append(entry)
        elif (candidate := candidates.find(entry.key)) and not candidate.done:
            kept.append(_entry(tx, graph, candidate).but(refusal=entry.refusal, branch=entry.branch))
    # Accepting a split wakes no graph run, so that it starts no agent and can be undone.
    if graph.splits and graph.driven:
        kept = _after_splits(tx, graph, kept, candidates)
    if graph.state != "running" or graph.stop_reason:
        return kept
    joining = additions.joining(tx, graph.but(entries=tuple(kept)), candidates)
    return [*kept, *new_entries(tx, graph, joining)]


def _has_begun(tx: Transaction, entry: GraphEntry, candidates: Candidates) -> bool:
    if entry.task_id is None:
        return False
    if entry.state == "landed" or entry.runs(tx):
        return True
    if entry.state in ("pending", "blocked"):
        return False
    if (task := tx.find(Task, entry.task_id)) is None:
        return True
    if task.done or task.pending_start or not task.origin or tx.count(Run, task_id=task.id):
        return True
    # It only holds what the user has set on its original, which the entry follows unless they cancelled it.
    candidate = candidates.find(entry.key)
    return task.phase == "closed" and candidate is not None and not candidate.done


def _after_splits(
    tx: Transaction, graph: GraphRun, entries: list[GraphEntry], candidates: Candidates
) -> list[GraphEntry]:
    """With the parts in place of each task that was split, and with the task again once that is undone."""
    found = {entry.key: entry for entry in entries}
    elsewhere = {entry.key for other in open_graphs(tx) if other.id != graph.id for entry in other.entries}
    for split in graph.splits:
        old, parts = split.entry, [part for key in split.parts if (part := candidates.find(key))]
        if parts:
            found.pop(old.key, None)
            new = (part for part in parts if part.key not in found and part.key not in elsewhere)
            found |= {entry.key: entry.but(branch=old.branch) for entry in new_entries(tx, graph, new)}
        elif candidates.find(old.key) and old.key not in elsewhere:
            found.setdefault(old.key, old)
    return list(found.values())


def _with_needs(
    job: Job, candidate: Candidate, graph: GraphRun, members: set[str], candidates: Candidates
) -> Job:
    job = replace(
        job, needs=(*candidate.needs, *candidate.after), obstacle=job.obstacle or candidate.obstacle
    )
    for needed in (candidates.find(key) for key in candidate.needs if key not in members):
        if needed and not needed.done:
            return replace(
                job, obstacle=f"It needs task {short_name(needed.ref)}, which is not part of this graph run"
            )
    if candidate.undecided and not job.obstacle:
        return replace(job, state="waiting", reason=candidate.undecided)
    if candidate.taken and candidate.ref not in graph.refs:
        return replace(job, state="waiting", reason="Someone else is working on it")
    return job


def _with_progress(
    tx: Transaction, graph: GraphRun, entry: GraphEntry, job: Job, around: Surroundings
) -> tuple[GraphEntry, Job]:
    task = tx.find(Task, entry.task_id) if entry.task_id else None
    if task is None:
        return entry, job
    if task.done and entry.state == "landed":
        return entry, replace(job, state="landed", attempts=entry.attempts, ended_at=task.closed_at or 0)
    state, ours = queries.state_of(tx, task), entry.runs(tx)
    commit = state.result.commit if state.result and task.done else None
    return entry.but(commit=commit, usage=total(run.usage for run in ours)), progress.observe(
        tx, graph, job, state, ours, around
    )


def _agent(tx: Transaction, graph: GraphRun, candidate: Candidate) -> str:
    """The one that the user chose, else the task's own if it is configured, else the default."""
    own = (lifecycle.preferred_agent(tx, candidate.task) if candidate.task else None, candidate.owner)
    return graph.agent or next(
        (name for name in own if name and name in tx.config.agents), graph.default_agent
    )


def _start(
    tx: Transaction, graph: GraphRun, entry: GraphEntry, agent: str, candidates: Candidates
) -> GraphEntry:
    candidate = candidates.find(entry.key)
    try:
        with tx.savepoint():
            if branch := branches.open_for(tx, graph, entry):
                needed = needed_tasks(tx, entry, candidates)
                dependencies.refuse_without(tx, Repository.around(graph.workspace), needed, branch)
            start = Start(
                executor=Executor(agent_id=agent, isolation="worktree" if branch else "none", branch=branch)
            )
            if candidate and candidate.original and (candidate.task or not entry.task_id):
                done = start_linked(tx, candidate.original(), start)
            else:
                done = lifecycle.command(tx, entry.task_id or "", None, start)
    except Conflict:
        return entry.but(state="pending")  # Its original is being edited. The next step reads it again.
    except Error as error:
        return entry.but(state="pending", refusal=str(error))
    return entry if entry.task_id else _with_task(tx, entry, done.task)

"""The task that a draft splits: what the planner is told of it, and how it makes way for its parts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.base.written import Edit, Written
from nexus_tui.core.nexus import models as nexus
from nexus_tui.core.plan_drafts.draft import DraftTask, Existing
from nexus_tui.core.sources import keys
from nexus_tui.core.sources.candidates import OWN
from nexus_tui.core.sources.nexus import NexusSource
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.graphs import GraphEntry, GraphRun, open_graphs
from nexus_tui.core.work.store.models import Receipt, Task, Terms
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import editing, queries
from nexus_tui.core.work.tasks.requests import Close, NewTask
from nexus_tui.core.work.tasks.state import TaskState

_ATTEMPTS_TOLD, _OUTPUT_CHARS = 3, 2000


class Original(NamedTuple):
    """At least one of the two is there."""

    in_plan: nexus.Task | None
    state: TaskState | None
    """Its open task in `work.db`."""


def find_original(work: Work, board: nexus.Board, seen: Existing) -> Original:
    """Raises `Conflict` if it can no longer be split."""
    task = board.by_key.get(seen.key) if seen.ref.startswith("nexus:") else None

    def read(tx: Transaction) -> TaskState | None:
        found = (
            tx.last(Task, workspace=tx.workspace, origin=keys.task_origin(task))
            if task
            else tx.find(Task, seen.key)
        )
        return queries.state_of(tx, found) if found and found.phase != "closed" else None

    state = work.read(read)
    if (task is None and state is None) or (task and (task.done or task.title != seen.title)):
        raise Conflict(f"{seen.ref} was finished, renamed or removed meanwhile, so it cannot be split")
    if state and (state.active_run or (state.result and state.result.accepted)):
        raise Conflict(f"{seen.ref} is being worked on. Cancel its run before you split it")
    return Original(task, state)


def describe(work: Work, original: Original) -> str:
    """What it asks for, and what went wrong."""
    task, state = original
    if state:
        contract = state.task.contract
        asked = [contract.objective, *(f"- {each}" for each in contract.acceptance_criteria)]
        receipts = work.read(lambda tx: tx.all(Receipt, task_id=state.task.id))[-_ATTEMPTS_TOLD:]
        wrong = [line for receipt in receipts for line in _what_went_wrong(receipt)]
        if state.run and state.run.terminal_message:
            wrong.append(f"The last run ended so: {state.run.terminal_message}")
    else:
        assert task
        asked = [task.title, task.context, task.approach or "", task.acceptance or ""]
        wrong = [task.result.summary] if task.result and task.result.fell_short else []
    told = ["", "What went wrong:", *dict.fromkeys(wrong)] if wrong else []
    return "\n".join([*filter(None, asked), *told])


def _what_went_wrong(receipt: Receipt) -> Iterator[str]:
    if receipt.summary:
        yield f"An attempt ended with: {receipt.summary[-_OUTPUT_CHARS:]}"
    for evidence in receipt.evidence:
        if evidence.kind == "test" and receipt.verification.status == "failed":
            yield f"{evidence.title}:\n{evidence.summary[-_OUTPUT_CHARS:]}"
    yield from (f"The judge said: {each}" for each in (receipt.judgment.reasons if receipt.judgment else ()))
    yield from (f"Not achieved: {each}" for each in receipt.remaining_work)


def add_parts(work: Work, old: Task, parts: Sequence[DraftTask]) -> Written[list[str]]:
    """For a task that is not in the Nexus plan. The parts keep its limits and its place in a project."""

    def add(tx: Transaction) -> list[str]:
        made: dict[str, str] = {}
        for part in parts:
            asked: Raw = {
                "title": part.title,
                "objective": "\n\n".join(filter(None, (part.title, part.context))),
                "acceptance_criteria": part.criteria,
                "expected_outputs": (),
                "depends_on_task_ids": tuple(made[key] for key in part.needs) or old.depends_on_task_ids,
            }
            made[part.key] = editing.add_ready(
                tx, NewTask(**old.contract.only(Terms) | _settings(old) | asked)
            ).id
        for other in tx.all(Task, Where("phase != 'closed'")):
            if old.id in other.depends_on_task_ids:
                rest = (each for each in other.depends_on_task_ids if each != old.id)
                editing.set_dependencies(tx, other.id, None, [*rest, *made.values()])
        return [f"task:{each}" for each in made.values()]

    return work.write(add)


def pass_on_settings(source: NexusSource, old: Task, parts: Sequence[nexus.Task]) -> list[Edit]:
    """For a task of the plan. Nexus has no field for its settings, so each part gets a linked task if it has any."""
    settings, usual = _settings(old), NewTask(objective=old.title)
    if all(getattr(usual, name) == value for name, value in settings.items() if name != "project_id"):
        return []
    plan = source.plans.current()
    originals = [source.original(part, plan) for part in parts]

    def add(tx: Transaction) -> None:
        for each in originals:
            editing.create(tx, each.new.but(**settings), each.origin)

    return [source.work.write(add).edit]


def _settings(task: Task) -> Raw:
    return {
        "constraints": task.contract.constraints,
        "acceptance_policy": task.contract.acceptance_policy,
        "approval_required": task.approvals,
        "priority": task.priority,
        "due_at": task.due_at,
        "project_id": task.project_id,
        "milestone_id": task.milestone_id,
        "agent_id": task.delegate_agent_id,
    }


def entries_of(work: Work, original: Original) -> dict[str, GraphEntry]:
    """By the id of each open graph run that has it. Ask first: a graph run soon drops a task that has gone."""
    task, state = original
    own = (task and keys.Key("nexus", task.key).text, state and keys.Key(OWN, state.task.id).text)
    return {
        graph.id: entry for graph in work.read(open_graphs) for entry in graph.entries if entry.key in own
    }


def hand_over(work: Work, entries: dict[str, GraphEntry], parts: Sequence[str]) -> None:
    """Those graph runs go on with the parts, which are given by their keys."""
    with work.ledger.writing("system") as tx:
        for graph_id, entry in entries.items():
            tx.put(tx.get(GraphRun, graph_id).with_split(entry, tuple(parts)))


def close_original(work: Work, state: TaskState) -> Edit:
    """Its code is kept, as that of any discarded task is."""
    if state.result and state.result.unlanded:
        return work.landing.discard(state.task.id).edit
    return work.command(state.task.id, None, Close(resolution="cancelled")).edit

"""Makes a task from an original, once, and keeps it in line with what the original asks for."""

from collections.abc import Sequence
from pathlib import Path

from nexus_tui.core.base import git
from nexus_tui.core.sources.keys import Key
from nexus_tui.core.sources.source import Original
from nexus_tui.core.work.checkouts import landed
from nexus_tui.core.work.checkouts.repository import Repository
from nexus_tui.core.work.store.models import Contract, Origin, Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction, Where
from nexus_tui.core.work.tasks import editing, lifecycle, queries, results
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.requests import Reopen, ReviseContract, Start

_NOT_BEGUN = "phase != 'closed' AND NOT EXISTS (SELECT 1 FROM runs WHERE task_id = tasks.id)"


def linked_task(tx: Transaction, key: str) -> Task | None:
    return tx.last(Task, workspace=tx.workspace, origin=key) or _before_a_rename(tx, Key.parse(key))


def _before_a_rename(tx: Transaction, key: Key) -> Task | None:
    """What the user has set on a Nexus task, such as an approval, must hold if another program changes its title."""
    if key.source != "nexus":
        return None
    stem = key.untitled.text
    # As text, `0` comes right after `/`, so this is a range of the index.
    same_task = Where(f"origin > ? AND origin < ? AND {_NOT_BEGUN}", (f"{stem}/", f"{stem}0"))
    return next(iter(tx.all(Task, same_task, workspace=tx.workspace)), None)


def if_open(task: Task | None) -> Task | None:
    return task if task and task.phase != "closed" else None


def is_unlanded(tx: Transaction, linked: Task | None) -> bool:
    """An agent may mark its original as done while its work has yet to be accepted and to land."""
    if linked is None or linked.phase == "closed":
        return False
    result = results.unfinished(tx, linked.id)
    return bool(
        queries.active_run(tx, linked.id)
        or linked.phase == "review"
        or (result and result.unlanded and result.files)
    )


def landed_elsewhere(tx: Transaction, linked: Task | None) -> bool:
    """Its work waits on a branch that is not checked out, so the user's files don't show it as done yet."""
    result = tx.last(Result, task_id=linked.id) if linked and linked.done else None
    if not (result and result.commit and result.branch) or result.branch == git.branch_name(
        Path(result.repository)
    ):
        return False
    repository = Repository.around(result.repository)
    head = repository.resolve("HEAD")
    return bool(head and repository.tip(result.branch) and not landed.holds_code(repository, result, head))


def start_linked(tx: Transaction, original: Original, start: Start) -> Commanded:
    return lifecycle.command(tx, link(tx, original).id, None, start)


def link(tx: Transaction, original: Original) -> Task:
    """Makes the linked task once. After that, it only follows a change in what the original asks for."""
    task = linked_task(tx, original.origin.key) or editing.create(tx, original.new, original.origin).task
    if task.phase == "closed":
        task = lifecycle.command(tx, task.id, None, Reopen()).task
    if task.origin and _digests(task.origin) != _digests(original.origin):
        revised = ReviseContract(contract=_followed(task.contract, task.origin, original))
        task = lifecycle.command(tx, task.id, None, revised).task
    return keep_dependencies(tx, task.but(origin=original.origin), original.needs)


def keep_dependencies(tx: Transaction, task: Task, keys: Sequence[str]) -> Task:
    """Only linked tasks that are done are recorded. Whether to wait for the others is for their originals to say."""
    done = (found.id for key in keys if (found := linked_task(tx, key)) and found.done)
    return tx.put(task.but(depends_on_task_ids=tuple(dict.fromkeys((*task.depends_on_task_ids, *done)))))


def _followed(contract: Contract, before: Origin, original: Original) -> Contract:
    """What the original asks for now, with the user's own additions and removals kept."""

    def merged(now: tuple[str, ...], held: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
        kept = (each for each in now if each in held or each not in given)
        return tuple(dict.fromkeys((*kept, *(each for each in held if each not in given))))

    criteria, outputs = before.asked or (contract.acceptance_criteria, contract.expected_outputs)
    reworded = before.objective_digest != original.origin.objective_digest
    return contract.but(
        objective=original.new.objective if reworded else contract.objective,
        acceptance_criteria=merged(original.new.acceptance_criteria, contract.acceptance_criteria, criteria),
        expected_outputs=merged(original.new.expected_outputs, contract.expected_outputs, outputs),
    )


def _digests(origin: Origin) -> tuple[str, str]:
    return (origin.digest, origin.objective_digest)

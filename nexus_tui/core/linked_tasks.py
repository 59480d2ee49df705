"""Joins a durable task to the Nexus task, change or checkbox that it was made from."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core import links
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.base.home import digest
from nexus_tui.core.nexus import models as nexus
from nexus_tui.core.nexus.tasks import Tasks
from nexus_tui.core.openspec.changes import ChangeFolder
from nexus_tui.core.openspec.parse.tasks import Checkbox
from nexus_tui.core.openspec.service import Changes
from nexus_tui.core.work.store.models import Contract, Origin, Task
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import editing, lifecycle
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.requests import NewTask, Reopen, ReviseContract, Start

_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
_SUMMARY_CHARS = 500


class Source(NamedTuple):
    """The task that something would become."""

    new: NewTask
    origin: Origin


def start_linked(tx: Transaction, source: Source, start: Start) -> Commanded:
    """Makes the linked task once. After that, it only follows a change in what the original asks for."""
    task = tx.last(Task, workspace=tx.workspace, origin=source.origin.key)
    if task is None:
        return lifecycle.command(tx, editing.create(tx, source.new, source.origin).task.id, None, start)
    if task.phase == "closed":
        task = lifecycle.command(tx, task.id, None, Reopen()).task
    if task.origin and _digests(task.origin) != _digests(source.origin):
        revised = ReviseContract(contract=_followed(task.contract, task.origin, source))
        task = lifecycle.command(tx, task.id, None, revised).task
    tx.put(task.but(origin=source.origin))
    return lifecycle.command(tx, task.id, None, start)


def _followed(contract: Contract, before: Origin, source: Source) -> Contract:
    """What the original asks for now, with the user's own additions and removals kept."""

    def merged(now: tuple[str, ...], held: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
        kept = (each for each in now if each in held or each not in given)
        return tuple(dict.fromkeys((*kept, *(each for each in held if each not in given))))

    criteria, outputs = before.asked or (contract.acceptance_criteria, contract.expected_outputs)
    reworded = before.objective_digest != source.origin.objective_digest
    return contract.but(
        objective=source.new.objective if reworded else contract.objective,
        acceptance_criteria=merged(source.new.acceptance_criteria, contract.acceptance_criteria, criteria),
        expected_outputs=merged(source.new.expected_outputs, contract.expected_outputs, outputs),
    )


@dataclass(frozen=True, slots=True)
class LinkedTasks:
    """One workspace's originals."""

    tasks: Tasks
    changes_from: Callable[[Path], Changes]
    start: Path

    def of_nexus_task(self, seen: nexus.Task, plan: nexus.Plan | None) -> Source:
        task = self._nexus_task(links.task_origin(seen))
        if task is None or (task.status, task.acceptance) != (seen.status, seen.acceptance):
            raise Conflict(f"Task {seen.id} is no longer as it was on screen")
        issue = links.issue_of(task, plan)
        decided = (
            f"It follows from a decision on “{issue.title}”: {issue.decision}"
            if issue and issue.decision
            else None
        )
        title = task.title.strip() or f"Task {task.id}"
        new = NewTask(
            title=title,
            objective="\n\n".join(filter(None, (title, task.context, task.approach, decided))),
            acceptance_criteria=_criteria(task),
            risks=(task.risk,) if task.risk and task.risk.strip() else (),
        )
        return self._source(new, kind="nexus", ref=task.ref, key=links.task_origin(task))

    def of_change(self, name: str) -> Source:
        change = self.changes_from(self.start).folder(name)
        left = [box for box in change.tasks if not box.done]
        new = NewTask(
            title=f"Implement {name}",
            objective=f"Implement the OpenSpec change {name}. Read its documents in {change.path} first.",
            acceptance_criteria=tuple(_scenarios(change)) or tuple(box.text for box in left if box.text),
            expected_outputs=tuple(box.text for box in left if box.text),
        )
        boxes = tuple(links.box_identity(change.tasks, box) for box in left)
        return self._source(
            new, kind="change", ref=f"change:{name}", key=links.change_origin(name), boxes=boxes
        )

    def of_checkbox(self, name: str, box: Checkbox) -> Source:
        change = self.changes_from(self.start).folder(name)
        if box not in change.tasks:
            raise Conflict(f"Line {box.line} of {box.file.name} is no longer the task that was on screen")
        identity, title = links.box_identity(change.tasks, box), box.text or f"A task of {name}"
        objective = (
            f"{title}\n\nDo only this task of the OpenSpec change in {change.path}. Read its documents first."
        )
        new = NewTask(title=title, objective=objective, acceptance_criteria=(title,))
        key = links.change_origin(name, identity)
        return self._source(new, kind="checkbox", ref=links.box_ref(name, box), key=key, boxes=(identity,))

    def update(self, task: Task, summary: str, result: Result | None = None) -> str | None:
        """Brings the original in line with its task. Says why, if that cannot be done."""
        assert task.origin
        if task.origin.kind == "nexus":
            return self._update_nexus_task(task, task.origin, summary, bool(result and result.unlanded))
        # The ticks of work in a worktree are made by its landing.
        return self._tick(task.origin) if task.done and not (result and result.isolated) else None

    def _update_nexus_task(self, task: Task, origin: Origin, summary: str, unlanded: bool) -> str | None:
        original = self._nexus_task(origin.key)
        if original is None:
            return f"{origin.ref} is no longer the task that this was made from, so it was left alone"
        if original.done:
            # Its agent has marked it, or its landing was taken back. Its dependents must wait for the code.
            if unlanded:
                self.tasks.set_status(original, "in_progress")
            return None
        if task.done and _asked_digest(_criteria(original)) != origin.digest:
            return f"The acceptance text of {origin.ref} has changed, so it was not completed"
        if task.done:
            result = nexus.Result("success", summary[-_SUMMARY_CHARS:] or f"Accepted as {task.ref}.")
            self.tasks.set_status(original, "completed", result=result)
        elif original.working == (task.phase == "closed"):
            self.tasks.set_status(original, "pending" if original.working else "in_progress")
        return None

    def _tick(self, origin: Origin) -> str | None:
        changes = self.changes_from(Path(origin.start))
        boxes = changes.folder(links.change_of(origin.key)).tasks
        found = [box for box in boxes if links.box_identity(boxes, box) in origin.boxes]
        # An agent that has ticked some of its boxes has left the others open on purpose.
        for box in () if any(box.done for box in found) else found:
            changes.set_task(box, True)
        lost = len(origin.boxes) - len(found)
        return (
            f"{lost} of the boxes of {origin.ref} changed meanwhile, and stayed as they are" if lost else None
        )

    def _nexus_task(self, key: str) -> nexus.Task | None:
        current = self.tasks.current()
        return next(
            (task for task in (current.tasks if current else ()) if links.task_origin(task) == key), None
        )

    def _source(self, new: NewTask, **origin: object) -> Source:
        return Source(
            new,
            Origin.parse(
                {
                    **origin,
                    "start": str(self.start),
                    "digest": _asked_digest(new.acceptance_criteria, new.expected_outputs),
                    "asked": (new.acceptance_criteria, new.expected_outputs),
                    "objectiveDigest": digest(new.objective),
                }
            ),
        )


def _asked_digest(criteria: tuple[str, ...], outputs: tuple[str, ...] = ()) -> str:
    return digest(repr((criteria, outputs)))


def _digests(origin: Origin) -> tuple[str, str]:
    return (origin.digest, origin.objective_digest)


def _criteria(task: nexus.Task) -> tuple[str, ...]:
    lines = (
        line[found.end() :] if (found := _BULLET.match(line)) else line
        for line in (task.acceptance or "").splitlines()
    )
    return tuple(line.strip() for line in lines if line.strip())


def _scenarios(change: ChangeFolder) -> Iterator[str]:
    for spec_id in change.delta_ids:
        delta = change.delta(spec_id).value
        for requirement in (*delta.added, *delta.modified):
            for scenario in requirement.scenarios:
                steps = " ".join(
                    _BULLET.sub("", line, 1) if _BULLET.match(line) else line
                    for line in scenario.text.splitlines()
                )
                yield " ".join(f"{scenario.name}: {steps.replace('**', '')}".split())

"""Joins a durable task to the Nexus task, change or checkbox that it was made from: its *original*."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import BadFile, Conflict, Error
from nexus_tui.core.base.home import digest
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus import models as nexus
from nexus_tui.core.nexus.plans import Plans
from nexus_tui.core.nexus.tasks import Tasks
from nexus_tui.core.sources import change_briefs as briefs
from nexus_tui.core.sources import links
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.models import Contract, Origin, Task, Wait
from nexus_tui.core.work.store.results import Result
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import editing, lifecycle, queries, results
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.requests import NewTask, Reopen, ReviseContract, Start
from nexus_tui.core.work.tasks.waits import open_wait

if TYPE_CHECKING:
    from nexus_tui.core.openspec.changes import ChangeFolder
    from nexus_tui.core.openspec.service import Changes

_SUMMARY_CHARS = 500
_BACKGROUND_CHARS = 1000
_BACKGROUND_ITEMS = 40


class Source(NamedTuple):
    """The task that something would become."""

    new: NewTask
    origin: Origin
    needs: tuple[str, ...] = ()
    """The keys of the originals that it depends on."""


def linked_task(tx: Transaction, key: str) -> Task | None:
    return tx.last(Task, workspace=tx.workspace, origin=key)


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


def start_linked(tx: Transaction, source: Source, start: Start) -> Commanded:
    return lifecycle.command(tx, _link(tx, source).id, None, start)


def _link(tx: Transaction, source: Source) -> Task:
    """Makes the linked task once. After that, it only follows a change in what the original asks for."""
    task = linked_task(tx, source.origin.key) or editing.create(tx, source.new, source.origin).task
    if task.phase == "closed":
        task = lifecycle.command(tx, task.id, None, Reopen()).task
    if task.origin and _digests(task.origin) != _digests(source.origin):
        revised = ReviseContract(contract=_followed(task.contract, task.origin, source))
        task = lifecycle.command(tx, task.id, None, revised).task
    return _keep_dependencies(tx, task.but(origin=source.origin), source.needs)


def _keep_dependencies(tx: Transaction, task: Task, keys: Sequence[str]) -> Task:
    """Only linked tasks that are done are recorded. Whether to wait for the others is for their originals to say."""
    done = (found.id for key in keys if (found := linked_task(tx, key)) and found.done)
    return tx.put(task.but(depends_on_task_ids=tuple(dict.fromkeys((*task.depends_on_task_ids, *done)))))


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
    """Makes linked tasks from one workspace's originals, and updates the originals when those tasks end."""

    work: Work
    tasks: Tasks
    plans: Plans
    changes_from: Callable[[Path], "Changes"]
    start: Path

    def start_run(self, source: Source, start: Start | None = None) -> Written[Commanded]:
        return self.work.write(lambda tx: start_linked(tx, source, start or Start()))

    def start_when_ready(
        self, seen: nexus.Task, plan: nexus.Plan | None, start: Start | None = None
    ) -> Written[Commanded]:
        """The run starts by itself once the Nexus task's dependencies are completed and their work has landed."""
        source, board = self.of_nexus_task(seen, plan), self.board()
        current = board.by_key.get(seen.key)
        if current is None or board.dangling(current) or board.in_loop(current):
            raise Conflict(
                f"Task {seen.id} can never be ready: it is in a loop, or needs a task that does not exist"
            )

        def begin(tx: Transaction) -> Commanded:
            task = _link(tx, source)
            awaited = {wait.condition.get("original") for wait in queries.open_waits(tx, task.id)}
            for needed in board.needs(current):
                if needed.key not in awaited and not _is_met(tx, needed):
                    open_wait(
                        tx,
                        task.id,
                        "dependency",
                        f"Needs {needed.ref}: {needed.title}",
                        {"original": needed.key},
                    )
            return lifecycle.command(tx, task.id, None, start or Start())

        return self.work.write(begin)

    def end_waits_that_are_met(self) -> None:
        """Lets the tasks go on that `start_when_ready` left waiting."""
        board = self.board()

        def met(tx: Transaction) -> list[tuple[Wait, nexus.Task]]:
            ours = (wait for wait, workspace in queries.waits_for_originals(tx) if workspace == tx.workspace)
            found = ((wait, board.by_key.get(str(wait.condition["original"]))) for wait in ours)
            return [(wait, needed) for wait, needed in found if needed and _is_met(tx, needed)]

        def end(tx: Transaction) -> None:
            for wait, needed in met(tx):
                _keep_dependencies(tx, tx.get(Task, wait.task_id), [links.task_origin(needed)])
                lifecycle.settle(tx, wait, {"answer": f"{needed.ref} is done."})

        if self.work.read(met):
            self.work.write(end, "system")

    def board(self) -> nexus.Board:
        current = self.tasks.current()
        return nexus.Board(current.tasks if current else ())

    def cycle_tasks(self, tx: Transaction) -> list[Task]:
        """The linked tasks of the current cycle. There are none while its file cannot be read."""
        with suppress(BadFile):
            return [
                found for task in self.board().tasks if (found := linked_task(tx, links.task_origin(task)))
            ]
        return []

    def change(self, name: str, package: str = "") -> "ChangeFolder":
        return self.changes_from(self.start / package).folder(name)

    def change_names(self) -> Sequence[str]:
        from nexus_tui.core.openspec.library import Library
        from nexus_tui.core.openspec.roots import resolve_root

        with log.surviving(Error):
            return Library(resolve_root(self.start, None)).change_names
        return ()

    def of_nexus_task(self, seen: nexus.Task, plan: nexus.Plan | None) -> Source:
        task = self._nexus_task(links.task_origin(seen))
        if task is None or (task.status, task.acceptance) != (seen.status, seen.acceptance):
            raise Conflict(f"Task {seen.id} is no longer as it was on screen")
        return self._of_nexus_task(task, self.board(), plan)

    def of_task_on_board(self, task: nexus.Task, board: nexus.Board) -> Source:
        return self._of_nexus_task(task, board, self.plans.current())

    def _of_nexus_task(self, task: nexus.Task, board: nexus.Board, plan: nexus.Plan | None) -> Source:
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
        needs = [needed for each in task.deps if (needed := board.find(each))]
        others = (each for each in (plan.decided if plan else ()) if each.decision and each != issue)
        background = (
            *(f"{each.title} is done: {each.result.summary}" for each in needs if each.done and each.result),
            *(f"Decided on “{each.title}”: {each.decision}" for each in others),
        )
        source = self._source(
            new,
            kind="nexus",
            ref=task.ref,
            key=links.task_origin(task),
            background=tuple(each[:_BACKGROUND_CHARS] for each in background[:_BACKGROUND_ITEMS]) or None,
        )
        return source._replace(needs=tuple(map(links.task_origin, needs)))

    def of_brief(
        self, name: str, write: Callable[["ChangeFolder"], briefs.Brief], package: str = ""
    ) -> Source:
        """Any work on a change. `write` is one of the functions of `change_briefs`."""
        start = self.start / package
        brief = write(self.change(name, package))
        key = partial(links.change_origin, name, package=package)
        ref = f"change:{package}:{name}" if package else f"change:{name}"
        source = self._source(
            brief.new,
            kind=brief.kind,
            ref=f"{ref}#{brief.number}" if brief.number else ref,
            key=key(brief.box, section=brief.section, purpose=brief.purpose),
            boxes=brief.boxes,
            start=str(start),
        )
        return source._replace(needs=tuple(key(section=each) for each in brief.after))

    def update(self, task: Task, summary: str, result: Result | None = None) -> str | None:
        """Brings the original in line with its task. Says why, if that cannot be done."""
        assert task.origin
        if task.origin.kind == "nexus":
            return self._update_nexus_task(task, task.origin, summary, bool(result and result.unlanded))
        # The ticks of work in a worktree are made by its landing.
        return (
            self._tick(task.origin)
            if task.done and task.origin.boxes and not (result and result.isolated)
            else None
        )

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
                    "start": str(self.start),
                    **origin,
                    "digest": _asked_digest(new.acceptance_criteria, new.expected_outputs),
                    "asked": (new.acceptance_criteria, new.expected_outputs),
                    "objectiveDigest": digest(new.objective),
                }
            ),
        )


def _is_met(tx: Transaction, needed: nexus.Task) -> bool:
    return needed.done and not is_unlanded(tx, linked_task(tx, links.task_origin(needed)))


def _asked_digest(criteria: tuple[str, ...], outputs: tuple[str, ...] = ()) -> str:
    return digest(repr((criteria, outputs)))


def _digests(origin: Origin) -> tuple[str, str]:
    return (origin.digest, origin.objective_digest)


def _criteria(task: nexus.Task) -> tuple[str, ...]:
    lines = (
        line[found.end() :] if (found := briefs.BULLET.match(line)) else line
        for line in (task.acceptance or "").splitlines()
    )
    return tuple(line.strip() for line in lines if line.strip())

"""The Nexus tasks of the current cycle as a source of tasks. They are one group."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nexus_tui.core.base.errors import BadFile, Conflict
from nexus_tui.core.base.log import surviving
from nexus_tui.core.base.text import BULLET
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus import links
from nexus_tui.core.nexus import models as nexus
from nexus_tui.core.nexus.plans import Plans
from nexus_tui.core.nexus.tasks import Tasks
from nexus_tui.core.sources.keys import Key, task_origin
from nexus_tui.core.sources.linked_tasks import if_open, is_unlanded, keep_dependencies, link, linked_task
from nexus_tui.core.sources.source import Candidate, Original, asked_digest
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.models import Origin, Run, Task, Wait
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import lifecycle, queries
from nexus_tui.core.work.tasks.lifecycle import Commanded
from nexus_tui.core.work.tasks.requests import NewTask, Start
from nexus_tui.core.work.tasks.state import TaskState
from nexus_tui.core.work.tasks.waits import open_wait

_SUMMARY_CHARS = 500
_BACKGROUND_CHARS = 1000
_BACKGROUND_ITEMS = 40


@immutable
class NexusSource:
    work: Work
    tasks: Tasks
    plans: Plans
    start: Path

    def group_of(self, key: Key) -> str:
        return ""

    def groups(self) -> Sequence[str]:
        return ()

    def candidates(self, tx: Transaction, group: str) -> list[Candidate]:
        board = self.board()
        plan = self._plan_behind(board)
        return [self._candidate(tx, task, board, plan) for task in board.tasks]

    def update(self, state: TaskState, origin: Origin) -> str | None:
        task, receipt, original = state.task, state.receipt, self._find(origin.key)
        if original is None:
            return f"{origin.ref} is no longer the task that this was made from, so it was left alone"
        if original.done:
            # Its agent has marked it, or its landing was taken back. Its dependents must wait for the code.
            if state.result and state.result.unlanded:
                self.tasks.set_status(original, "in_progress")
            return None
        if task.done and asked_digest(_criteria(original)) != origin.digest:
            return f"The criteria of {origin.ref} have changed, so it is still open in the plan"
        if task.done:
            summary = receipt.summary if receipt and receipt.status == "succeeded" else ""
            result = nexus.Result("success", summary[-_SUMMARY_CHARS:] or f"Accepted as {task.ref}.")
            self.tasks.set_status(original, "completed", result=result)
        elif original.working == state.closed:
            self.tasks.set_status(original, "pending" if original.working else "in_progress")
        return None

    def outlived(self, state: TaskState, origin: Origin) -> str | None:
        """Closing a cycle warns of its unfinished tasks, and leaves them open."""
        original = None if state.attempts or state.task.pending_start else self._find(origin.key)
        return f"{origin.ref} was completed without a run" if original and original.done else None

    def record_for(self, seen: nexus.Task, plan: nexus.Plan | None) -> Written[Task]:
        """Its linked task, which holds what Nexus has no field for. One that is open is left as it is."""
        original = self.original(seen, plan)

        def record(tx: Transaction) -> Task:
            found = tx.last(Task, workspace=tx.workspace, origin=original.origin.key)
            return if_open(found) or link(tx, original)

        return self.work.write(record)

    def follow_edit(self, record: Task, edited: nexus.Task, plan: nexus.Plan | None) -> Written[Task]:
        """Keeps a dormant linked task with its original, whose title is part of its key."""
        original = self.original(edited, plan)

        def follow(tx: Transaction) -> Task:
            task = tx.expect(Task, record.id, record.version)
            tx.put(
                task.but(title=edited.title, origin=task.origin and task.origin.but(key=original.origin.key))
            )
            return link(tx, original)

        return self.work.write(follow)

    def start_when_ready(
        self, seen: nexus.Task, plan: nexus.Plan | None, start: Start | None = None
    ) -> Written[Commanded]:
        """The run starts by itself once its issue is decided, and the work that it needs has landed."""
        original, board = self.original(seen, plan), self.board()
        current = board.by_key.get(seen.key)
        if current is None or board.dangling(current) or board.in_loop(current):
            raise Conflict(
                f"Task {seen.id} can never be ready: it is in a loop, or needs a task that does not exist"
            )

        def begin(tx: Transaction) -> Commanded:
            task = link(tx, original)
            awaited = {wait.condition.get("original") for wait in queries.open_waits(tx, task.id)}
            for needed in board.needs(current):
                if needed.key not in awaited and not _is_met(tx, needed):
                    open_wait(
                        tx,
                        task.id,
                        "dependency",
                        f"Needs task {needed.id}: {needed.title}",
                        {"original": needed.key},
                    )
            if (reason := _undecided(current, plan)) and current.key not in awaited:
                # A wait that names the task's own original is for its decision.
                open_wait(tx, task.id, "dependency", reason, {"original": current.key})
            return lifecycle.command(tx, task.id, None, start or Start())

        return self.work.write(begin)

    def end_waits_that_are_met(self) -> None:
        """Lets the tasks go on that `start_when_ready` left waiting."""
        board = self.board()
        plan = self._plan_behind(board)

        def met(tx: Transaction) -> Iterator[tuple[Wait, nexus.Task, bool]]:
            for wait, workspace in queries.waits_for_originals(tx):
                if workspace == tx.workspace and (named := board.by_key.get(str(wait.condition["original"]))):
                    origin = tx.get(Task, wait.task_id).origin
                    is_own = origin is not None and origin.ref == named.ref
                    if not _undecided(named, plan) if is_own else _is_met(tx, named):
                        yield wait, named, is_own

        if self.work.read(lambda tx: any(met(tx))):
            with self.work.ledger.writing("system") as tx:
                for wait, named, is_own in list(met(tx)):
                    if not is_own:
                        keep_dependencies(tx, tx.get(Task, wait.task_id), [task_origin(named)])
                    elif linked_task(tx, task_origin(named)):
                        link(tx, self._original(named, board, plan))  # This puts the decision in its prompt.
                    lifecycle.settle(
                        tx, wait, {"answer": "It is decided." if is_own else f"{named.ref} is done."}
                    )

    def board(self) -> nexus.Board:
        current = self.tasks.current()
        return nexus.Board(current.tasks if current else ())

    def cycle_tasks(self, tx: Transaction) -> list[Task]:
        """The linked tasks of the current cycle. There are none while its file cannot be read."""
        with surviving(BadFile):
            return [found for task in self.board().tasks if (found := linked_task(tx, task_origin(task)))]
        return []

    def original(self, seen: nexus.Task, plan: nexus.Plan | None) -> Original:
        task = self._find(task_origin(seen))
        if task is None or (task.status, task.acceptance) != (seen.status, seen.acceptance):
            raise Conflict(f"Task {seen.id} is no longer as it was on screen")
        return self._original(task, self.board(), plan)

    def _original(self, task: nexus.Task, board: nexus.Board, plan: nexus.Plan | None) -> Original:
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
        told = tuple(each[:_BACKGROUND_CHARS] for each in background[:_BACKGROUND_ITEMS])
        origin = Origin(
            kind="nexus", ref=task.ref, key=task_origin(task), start=str(self.start), background=told or None
        )
        return Original.of(new, origin, [task_origin(each) for each in needs])

    def _plan_behind(self, board: nexus.Board) -> nexus.Plan | None:
        """A damaged plan holds up only a board that depends on it."""
        depends = any(task.plan_issue is not None and not task.done for task in board.tasks)
        return self.plans.current() if depends else None

    def _candidate(
        self, tx: Transaction, task: nexus.Task, board: nexus.Board, plan: nexus.Plan | None
    ) -> Candidate:
        linked, obstacle = linked_task(tx, task_origin(task)), None
        if dangling := board.dangling(task):
            obstacle = f"It needs task {dangling[0]}, which does not exist"
        elif board.state(task) == "held":
            obstacle = f"Its status is {task.status}"
        elif board.find(task.id) not in (task, None):
            obstacle = "An earlier task has the same id"
        return Candidate(
            _entry_key(task, board),
            task.ref,
            task.title,
            if_open(linked),
            done=task.done and not is_unlanded(tx, linked),
            needs=tuple(_entry_key(each, board) for each in board.needs(task)),
            owner=task.owner.role,
            obstacle=obstacle,
            undecided=_undecided(task, plan),
            taken=task.working and not (linked and tx.count(Run, task_id=linked.id)),
            original=lambda: self._original(task, board, self.plans.current()),
        )

    def _find(self, key: str) -> nexus.Task | None:
        current = self.tasks.current()
        return next((task for task in (current.tasks if current else ()) if task_origin(task) == key), None)


def _entry_key(task: nexus.Task, board: nexus.Board) -> str:
    """It leaves out the title, so that a task can be renamed before it starts."""
    is_twin = board.by_key[task.key].index != task.index
    return Key("nexus", task.key, str(task.index) if is_twin else None).text


def _undecided(task: nexus.Task, plan: nexus.Plan | None) -> str | None:
    issue = links.awaited_issue(task, plan)
    return f"It waits for your decision on issue {issue.id}: {issue.title}" if issue else None


def _is_met(tx: Transaction, needed: nexus.Task) -> bool:
    return needed.done and not is_unlanded(tx, linked_task(tx, task_origin(needed)))


def _criteria(task: nexus.Task) -> tuple[str, ...]:
    lines = (
        line[found.end() :] if (found := BULLET.match(line)) else line
        for line in (task.acceptance or "").splitlines()
    )
    return tuple(line.strip() for line in lines if line.strip())

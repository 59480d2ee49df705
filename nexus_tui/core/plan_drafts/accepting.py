"""Puts a draft into the Nexus plan through its services, and takes it out again. Both happen whole or not at all."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nexus_tui.core.base import log
from nexus_tui.core.base.clock import Clock
from nexus_tui.core.base.dag.board import Id
from nexus_tui.core.base.errors import Conflict, Error, InvalidInput
from nexus_tui.core.base.text import as_bullets
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Edit, Final, Written
from nexus_tui.core.nexus import links
from nexus_tui.core.nexus.additions import Addition, add_graph
from nexus_tui.core.nexus.cycles import Cycles, SeenCycle
from nexus_tui.core.nexus.edits import CycleEdit, EntryEdit, TasksEdit
from nexus_tui.core.nexus.models import Board, Issue, Owner, Plan, Task
from nexus_tui.core.nexus.plans import Plans
from nexus_tui.core.nexus.store import Store
from nexus_tui.core.nexus.tasks import NewTask, Tasks
from nexus_tui.core.nexus.undo import undo
from nexus_tui.core.plan_drafts import splitting
from nexus_tui.core.plan_drafts.draft import DraftTask, PlanDraft
from nexus_tui.core.plan_drafts.records import Acceptance
from nexus_tui.core.sources.keys import Key
from nexus_tui.core.sources.nexus import NexusSource
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.edits import ResultEdit, RowsEdit
from nexus_tui.core.work.tasks.requests import Reopen


class Accepted(NamedTuple):
    tasks: list[str]
    """Their references, in the draft's order, as in `questions`."""
    questions: list[str]


@immutable
class Acceptor:
    store: Store
    clock: Clock
    work: Work

    @property
    def plans(self) -> Plans:
        return Plans(self.store, self.clock)

    def board(self) -> Board:
        current = Tasks(self.store, self.clock).current()
        return Board(current.tasks if current else ())

    def accept(self, draft: PlanDraft) -> Written[Accepted]:
        if not draft.tasks:
            raise InvalidInput("The draft has no tasks yet")
        board = self.board()
        original = splitting.find_original(self.work, board, draft.replaces) if draft.replaces else None
        old, state = original or (None, None)
        entries = splitting.entries_of(self.work, original) if original else {}
        edits: list[Edit] = []
        try:
            if state and not old:
                parts = splitting.add_parts(self.work, state.task, draft.tasks)
                accepted = Accepted(parts.value, [])
                edits.append(parts.edit)
            else:
                accepted = self._add_to_plan(draft, board, old, edits)
            if state and state.task.origin and old:
                source = NexusSource(
                    self.work, Tasks(self.store, self.clock), self.plans, Path(state.task.origin.start)
                )
                added = [task for task in self.board().tasks if task.ref in accepted.tasks]
                edits += splitting.pass_on_settings(source, state.task, added)
            if entries:
                splitting.hand_over(self.work, entries, self._keys_of(accepted.tasks))
            if state:
                edits.append(splitting.close_original(self.work, state))
        except Error:
            for edit in reversed(edits):
                with log.surviving(Error):
                    self._undo(edit)
            raise
        # Closing a linked task is no edit that can be reverted, so such a task is reopened instead.
        closed = state.task.id if state and isinstance(edits[-1], Final) else None
        return Written(accepted, Acceptance(draft.document(), tuple(edits[:-1] if closed else edits), closed))

    def take_back(self, acceptance: Acceptance) -> None:
        """The tasks go first. If they cannot, because work on them has begun, nothing else does."""
        questions = [each for each in acceptance.edits if isinstance(each, EntryEdit)]
        plan = self.store.plan()
        for each in questions:
            if each.after and not (plan and each.after in plan.value["issues"]):
                raise Conflict(f"Issue {each.after['id']} was decided or changed since")
        started = [each for each in acceptance.edits if isinstance(each, CycleEdit)]
        tasks, *closing = (each for each in acceptance.edits if each not in (*questions, *started))
        settings = [each for each in closing if isinstance(each, RowsEdit) and isinstance(tasks, TasksEdit)]
        for edit in (tasks, *(each for each in closing if each not in settings), *reversed(questions)):
            self._undo(edit)
        for edit in settings:
            # A graph run may have noted itself in them. Without their tasks they do no harm.
            with log.surviving(Conflict):
                self._undo(edit)
        if acceptance.closed:
            has_run = self.work.task(acceptance.closed).state.run is not None
            self.work.command(acceptance.closed, None, Reopen(phase="active" if has_run else "ready"))
        for edit in started:
            # A plan that someone has added to since is theirs as well, and stays.
            with log.surviving(Conflict):
                self._undo(edit)

    def _keys_of(self, refs: Sequence[str]) -> list[str]:
        """As a graph run knows these tasks."""
        in_plan = {task.ref: Key("nexus", task.key) for task in self.board().tasks}
        return [(in_plan.get(ref) or Key(*ref.split(":"))).text for ref in refs]

    def _undo(self, edit: Edit) -> None:
        if isinstance(edit, EntryEdit | TasksEdit | CycleEdit):
            undo(self.store, edit)
        elif isinstance(edit, RowsEdit | ResultEdit):
            self.work.undo(edit)
        else:
            raise Conflict("It has already taken effect")

    def _add_to_plan(self, draft: PlanDraft, board: Board, old: Task | None, edits: list[Edit]) -> Accepted:
        """Adds each write's edit to `edits`, so that a failure half-way can be taken back."""
        plan = self.plans.current()
        outside = {key: _needed(draft, key, board, old) for key in _outside_needs(draft)}
        issues = _existing_issues(draft, plan)
        inherited = links.issue_of(old, plan) if old else None
        if plan is None and (draft.questions or not old):
            cycles, nothing = Cycles(self.store, self.clock), SeenCycle(None, None)
            started = cycles.start_plan(draft.topic, [], draft.idea, seen=nothing)
            plan = started.value.plan
            edits.append(started.edit)
        for question in draft.questions:
            assert plan
            # It is there already if an earlier acceptance was killed before it wrote the tasks.
            if not (issue := next((each for each in plan.pending if each.title == question.title), None)):
                written = self.plans.add(question.title, seen=plan, options=question.options)
                issue = written.value
                edits.append(written.edit)
            issues[question.key] = issue
        places = {task.key: at for at, task in enumerate(draft.tasks)}
        additions = []
        for task in draft.tasks:
            after = [places[key] for key in task.needs if key in places]
            deps: list[Id | Task] = [outside[key] for key in task.needs if key in outside]
            if old and not after:
                deps += (dep for dep in old.deps if dep != old.id)
            additions.append(
                Addition(_new_task(task, deps, issues.get(task.question or "", inherited), old), after)
            )
        added = add_graph(self.store, self.clock, additions, old)
        edits.append(added.edit)
        return Accepted(
            [task.ref for task in added.value], [issues[each.key].ref for each in draft.questions]
        )


def _outside_needs(draft: PlanDraft) -> set[str]:
    return {key for task in draft.tasks for key in task.needs} - {task.key for task in draft.tasks}


def _needed(draft: PlanDraft, ref: str, board: Board, old: Task | None) -> Task:
    seen = draft.existing[ref]
    task = board.by_key.get(seen.key)
    if task is None:
        raise Conflict(f"The draft needs {ref}, “{seen.title}”, which has left the plan")
    if old and board.node(old) in board.graph.upstream(board.node(task)):
        raise Conflict(f"The draft needs {ref}, which would need its tasks in turn")
    return task


def _existing_issues(draft: PlanDraft, plan: Plan | None) -> dict[str, Issue]:
    """The open plan's issues that the draft names, by reference."""
    found = {}
    for ref in {task.question for task in draft.tasks if task.question} - {
        each.key for each in draft.questions
    }:
        seen = draft.existing[ref]
        same = (
            (each for each in plan.issues if each.ref == ref) if plan and plan.key == seen.key else iter(())
        )
        if (issue := next(same, None)) is None or issue.title != seen.title:
            raise Conflict(f"The draft waits for {ref}, “{seen.title}”, which has left the plan")
        found[ref] = issue
    return found


def _new_task(task: DraftTask, deps: Sequence[Id | Task], issue: Issue | None, old: Task | None) -> NewTask:
    return NewTask(
        task.title,
        task.context,
        deps,
        approach=f"It probably changes {', '.join(task.files)}." if task.files else None,
        acceptance=as_bullets(task.criteria) or None,
        plan_issue=issue.id if issue else None,
        owner=Owner(old.owner.role if old else None),
        github_issue=old.github_issue if old else task.github_issue,
    )

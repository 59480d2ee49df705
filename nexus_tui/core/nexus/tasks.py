"""Reads the current cycle's tasks, adds to them and changes them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NotRequired, TypedDict

from nexus_tui.core.base import git
from nexus_tui.core.base.clock import Clock, to_iso
from nexus_tui.core.base.dag.board import Id
from nexus_tui.core.base.disk.jsonfile import Raw, present, read_json
from nexus_tui.core.base.errors import BadFile, Conflict, InvalidInput, NotFound
from nexus_tui.core.base.log import surviving
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus import dialects
from nexus_tui.core.nexus.edits import EntryEdit, TaskRemoval, next_id
from nexus_tui.core.nexus.links import same_task, stems_from
from nexus_tui.core.nexus.models import Dialect, Owner, Plan, Result, Task, TaskList, TaskStatus
from nexus_tui.core.nexus.revisions import (
    Revision,
    check_dependency,
    check_unchanged,
    revised,
    without_dependency,
)
from nexus_tui.core.nexus.store import Store

_NOBODY = Owner()


@immutable
class NewTask:
    title: str
    context: str = ""
    deps: Sequence[Id | Task] = ()
    """A dependency given as a `Task` must still be that task when the write happens."""
    approach: str | None = None
    acceptance: str | None = None
    risk: str | None = None
    plan_issue: Id | None = None
    owner: Owner = _NOBODY
    github_issue: str | None = None


class OwnerChange(TypedDict, total=False):
    """A field that is given as None is removed."""

    agent_id: str | None
    resume_tier: str | None


class NewResult(TypedDict):
    outcome: str
    summary: str
    artifacts: NotRequired[list[str]]


@immutable
class TaskChange:
    """What is None stays as it is."""

    status: TaskStatus | None = None
    acceptance: str | None = None
    approach: str | None = None
    risk: str | None = None
    owner: OwnerChange | None = None
    result: NewResult | None = None


@immutable
class Context:
    branch: str
    has_tasks: bool
    work: TaskList | None
    decisions: tuple[str, ...]


class Tasks:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        self._last_read = b"", TaskList()

    def current(self) -> TaskList | None:
        if (file := self._store.tasks()) is None:
            return None
        data, tasks = self._last_read
        if file.data != data:
            tasks = dialects.read_tasks(file.value)
            self._last_read = file.data, tasks
        return tasks

    def stored(self) -> Raw | None:
        """The file's own JSON, for a tool that returns tasks as they are stored."""
        file = self._store.tasks()
        return file.value if file else None

    def get(self, number: Id) -> Task:
        return _find(self.current() or TaskList(), number)

    def context(self) -> Context:
        """The tasks and every recorded decision. Whatever cannot be read is left out."""
        work, older = None, None
        with surviving(BadFile):
            work = self.current()
        with surviving(BadFile):
            if file := read_json(self._store.paths.decisions):
                older = file.value.get("decisions") if isinstance(file.value, dict) else file.value
        paths = self._store.paths
        decisions = (work.decisions if work else ()) + dialects.read_decisions(older)
        return Context(git.branch(paths.root) or git.NO_BRANCH, os.path.exists(paths.tasks), work, decisions)

    def add(
        self,
        new: NewTask,
        *,
        goal: str | None = None,
        decisions: Sequence[str] = (),
        caller: Dialect | None = None,
    ) -> Written[Task]:
        """`caller` is the release whose tool asks. Only that of 0.21 refuses an unknown dependency."""
        with self._store.edit_tasks(create=True) as raw:
            created_file = not raw
            if created_file:
                raw.update({"tasks": []} if caller == "0.21" else {"goal": "", "decisions": [], "tasks": []})
            work = dialects.read_tasks(raw)
            deps = [
                same_task(dep, work).id
                if isinstance(dep, Task)
                else _find(work, dep).id
                if caller == "0.21"
                else dep
                for dep in new.deps
            ]
            index, dialect = len(raw["tasks"]), self.dialect_for(raw["tasks"], caller)
            entry = new_entry(next_id(raw["tasks"]), new, deps, dialect, to_iso(self._clock()))
            raw["tasks"].append(entry)
            if goal is not None:
                raw["goal"] = goal
            if decisions:
                raw["decisions"] = [*dialects.as_list(raw.get("decisions")), *decisions]
        return Written(
            dialects.read_task(index, entry), EntryEdit("task", index, None, entry, None, created_file)
        )

    def set_status(
        self, target: Id | Task, status: TaskStatus, *, result: Result | None = None
    ) -> Written[Task]:
        if result is None:
            return self.update(target, TaskChange(status))
        new = NewResult(outcome=result.outcome, summary=result.summary, artifacts=list(result.artifacts))
        return self.update(target, TaskChange(status, result=new))

    def update(self, target: Id | Task, change: TaskChange) -> Written[Task]:
        """A target given as a `Task` must still be that task, with that status."""
        with self._store.edit_tasks() as raw:
            task = _find(dialects.read_tasks(raw), target)
            before = raw["tasks"][task.index]
            after = raw["tasks"][task.index] = _changed(before, task, change, to_iso(self._clock()))
        return Written(dialects.read_task(task.index, after), EntryEdit("task", task.index, before, after))

    def revise(
        self,
        seen: Task,
        revision: Revision,
        *,
        needs: Sequence[Id | Task] | None = None,
        plan: Plan | None = None,
    ) -> Written[Task]:
        """The user's own edit. It is refused if someone has changed one of the same fields since `seen`.

        `needs` replaces the dependencies. `plan` is the one that the user saw, for a change of the linked issue.
        """
        if revision.get("plan_issue") is not None:
            self._check_issue(seen, revision["plan_issue"], plan)
        with self._store.edit_tasks() as raw:
            work = dialects.read_tasks(raw)
            task, board = same_task(seen, work), work.board
            if needs is not None:
                deps = [same_task(each, work).id if isinstance(each, Task) else each for each in needs]
                for added in (dep for dep in deps if dep not in task.deps):
                    check_dependency(board, task, _find(work, added))
                revision = {**revision, "deps": deps}
            check_unchanged(seen, task, list(revision))
            before = raw["tasks"][task.index]
            after = revised(before, revision, raw["tasks"], self.dialect_for(raw["tasks"], None))
            raw["tasks"][task.index] = after
        return Written(dialects.read_task(task.index, after), EntryEdit("task", task.index, before, after))

    def remove(self, seen: Task) -> Written[Task]:
        """Also takes it out of the other tasks' dependencies, since a later task may be given its id."""
        with self._store.edit_tasks() as raw:
            work, entries = dialects.read_tasks(raw), raw["tasks"]
            task = same_task(seen, work)
            if replace(task, index=seen.index, deps=seen.deps) != seen:
                raise Conflict(f"Someone has changed task {seen.id} meanwhile")
            has_twin = any(other.id == task.id and other is not task for other in work.tasks)
            dependents = []
            for other in () if has_twin else work.tasks:
                if task.id in other.deps and other is not task:
                    before = entries[other.index]
                    entries[other.index] = without_dependency(before, task.id)
                    dependents.append((other.index, before, entries[other.index]))
            removed = entries.pop(task.index)
        return Written(task, TaskRemoval("task", task.index, removed, None, dependents=dependents))

    def _check_issue(self, task: Task, issue_id: Id | None, seen: Plan | None) -> None:
        file = self._store.plan()
        plan = dialects.read_plan(file.value) if file else None
        if plan and seen and plan.key != seen.key:
            raise Conflict("The plan was replaced meanwhile")
        if plan is None or all(issue.id != issue_id for issue in plan.issues):
            raise InvalidInput(f"The plan has no issue {issue_id}.")
        if not stems_from(replace(task, plan_issue=issue_id), plan):
            raise InvalidInput(
                f"Task {task.id} is older than this plan, so it cannot come from one of its issues."
            )

    def dialect_for(self, others: list[Raw], caller: Dialect | None) -> Dialect:
        """The form of a new task. The 0.21 server throws on a task in the 0.12 form, so doubt favours 0.21."""
        if caller == "0.21":
            return caller
        if found := dialects.dialect_of_tasks(others):
            return found
        return "0.12" if caller == "0.12" and not self._may_have_later_server() else "0.21"

    def _may_have_later_server(self) -> bool:
        try:
            plan, history = self._store.plan(), self._store.history()
        except BadFile:
            return True
        cycles = dialects.read_cycles(history.value) if history else ()
        later_plan = plan is not None and dialects.has_analysis(plan.value)
        return later_plan or (bool(cycles) and dialects.is_later_cycle(cycles[-1].raw))


def new_entry(number: int, new: NewTask, deps: list[Id], dialect: Dialect, now: str) -> Raw:
    return present(
        id=number,
        title=new.title,
        status="pending",
        context=new.context,
        acceptance=new.acceptance,
        approach=new.approach,
        risk=new.risk,
        plan_issue=new.plan_issue,
        github_issue=new.github_issue,
        deps=deps if deps or dialect == "0.12" else None,
        **dialects.write_owner(new.owner, dialect),
        created_at=now,
    )


def _changed(before: Raw, task: Task, change: TaskChange, now: str) -> Raw:
    after = before | present(
        status=change.status, acceptance=change.acceptance, approach=change.approach, risk=change.risk
    )
    if change.owner is not None:
        if not isinstance(after.get("owner"), dict):
            after = _patched(after, dialects.write_owner(task.owner, "0.21"))
        after["owner"] = _patched(after["owner"], change.owner)
    if change.result:
        after["result"] = {**change.result, "recorded_at": now}
    return after


def _patched(raw: Raw, patch: Mapping[str, object]) -> Raw:
    """`raw` with the patch's values, and without the keys that the patch sets to None."""
    return {key: value for key, value in {**raw, **patch}.items() if value is not None or key not in patch}


def _find(work: TaskList, target: Id | Task) -> Task:
    if isinstance(target, Task):
        task = same_task(target, work)
        if task.status != target.status:
            raise Conflict(f"Task {task.id} became {task.status.replace('_', ' ')} meanwhile")
        return task
    for task in work.tasks:
        if task.id == target:
            return task
    raise NotFound(f"Task id {target} not found")

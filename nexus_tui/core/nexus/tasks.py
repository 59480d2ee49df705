"""Reads the current cycle's tasks, adds to them and changes their status."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from nexus_tui.core.base import git
from nexus_tui.core.base.board import Id
from nexus_tui.core.base.clock import Clock, to_iso
from nexus_tui.core.base.disk.jsonfile import Raw, read_json
from nexus_tui.core.base.errors import BadFile, Conflict, NotFound
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus import dialects
from nexus_tui.core.nexus.edits import EntryEdit, next_id, without_none
from nexus_tui.core.nexus.models import Owner, Result, Task, TaskList, TaskStatus
from nexus_tui.core.nexus.store import Store

_NOBODY = Owner()


@dataclass(frozen=True, slots=True)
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


@dataclass(frozen=True, slots=True)
class Context:
    branch: str
    has_tasks: bool
    work: TaskList | None
    decisions: tuple[str, ...]


class Tasks:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock

    def current(self) -> TaskList | None:
        file = self._store.tasks()
        return dialects.read_tasks(file.value) if file else None

    def context(self) -> Context:
        """The tasks and every recorded decision. Whatever cannot be read is left out."""
        work, older = None, None
        with suppress(BadFile):
            work = self.current()
        with suppress(BadFile):
            if file := read_json(self._store.paths.decisions):
                older = file.value.get("decisions") if isinstance(file.value, dict) else file.value
        paths, decisions = (
            self._store.paths,
            (work.decisions if work else ()) + dialects.read_decisions(older),
        )
        return Context(git.branch(paths.root) or git.NO_BRANCH, os.path.exists(paths.tasks), work, decisions)

    def add(self, new: NewTask, *, goal: str | None = None, decisions: Sequence[str] = ()) -> Written[Task]:
        with self._store.edit_tasks(create=True) as raw:
            created_file = not raw
            if created_file:
                raw.update(goal="", decisions=[], tasks=[])
            work = dialects.read_tasks(raw)
            deps = [_same_task(dep, work).id if isinstance(dep, Task) else dep for dep in new.deps]
            index, entry = len(raw["tasks"]), _entry(new, deps, raw["tasks"], to_iso(self._clock()))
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
        """A target given as a `Task` must still be that task, with that status."""
        with self._store.edit_tasks() as raw:
            index = _find(dialects.read_tasks(raw), target).index
            before = raw["tasks"][index]
            after = raw["tasks"][index] = before | {"status": status}
            if result:
                after["result"] = {
                    "outcome": result.outcome,
                    "summary": result.summary,
                    "artifacts": list(result.artifacts),
                    "recorded_at": to_iso(self._clock()),
                }
        return Written(dialects.read_task(index, after), EntryEdit("task", index, before, after))


def _entry(new: NewTask, deps: list[Id], others: list[Raw], now: str) -> Raw:
    """The new task in the dialect of the latest task that has an owner."""
    owners = [task["owner"] for _, task in dialects.objects(others) if task.get("owner") is not None]
    role, agent_id, policy = new.owner.role, new.owner.agent_id, new.owner.policy
    ownership: Raw = {"deps": deps, "owner": role, "owner_agent_id": agent_id, "owner_reuse_policy": policy}
    if owners and isinstance(owners[-1], dict):
        tier = dialects.TIER_OF_POLICY.get(policy or "")
        owner = {"role": role or dialects.UNASSIGNED, "agent_id": agent_id, "resume_tier": tier}
        ownership = {"deps": deps or None, "owner": without_none(owner)}
    return without_none(
        {
            "id": next_id(others),
            "title": new.title,
            "status": "pending",
            "context": new.context,
            "acceptance": new.acceptance,
            "approach": new.approach,
            "risk": new.risk,
            "plan_issue": new.plan_issue,
            **ownership,
            "created_at": now,
        }
    )


def _same_task(seen: Task, work: TaskList) -> Task:
    twins = [task for task in work.tasks if (task.key, task.title) == (seen.key, seen.title)]
    if not twins:
        raise Conflict(f"Task {seen.id} is no longer the one that was on screen")
    return min(twins, key=lambda twin: twin.index != seen.index)


def _find(work: TaskList, target: Id | Task) -> Task:
    if isinstance(target, Task):
        task = _same_task(target, work)
        if task.status != target.status:
            raise Conflict(f"Task {task.id} became {task.status.replace('_', ' ')} meanwhile")
        return task
    for task in work.tasks:
        if task.id == target:
            return task
    raise NotFound(f"Task id {target} not found")

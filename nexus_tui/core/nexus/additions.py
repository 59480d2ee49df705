"""Adds a whole graph of tasks in one write, so that nobody ever sees a part of it."""

from collections.abc import Sequence
from dataclasses import replace

from nexus_tui.core.base.clock import Clock, to_iso
from nexus_tui.core.base.dag.board import Id
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus import dialects
from nexus_tui.core.nexus.edits import TasksEdit, next_id
from nexus_tui.core.nexus.links import same_task
from nexus_tui.core.nexus.models import Task, TaskList
from nexus_tui.core.nexus.revisions import revised
from nexus_tui.core.nexus.store import Store
from nexus_tui.core.nexus.tasks import NewTask, Tasks, new_entry


@immutable
class Addition:
    new: NewTask
    after: Sequence[int] = ()
    """The places, in the same list of additions, of the others that it needs."""


def add_graph(
    store: Store, clock: Clock, additions: Sequence[Addition], replacing: Task | None = None
) -> Written[list[Task]]:
    """The task given as `replacing` leaves the cycle, and whatever needed it then needs all the new ones."""
    with store.edit_tasks(create=True) as raw:
        created_file = not raw
        if created_file:
            raw.update({"goal": "", "decisions": [], "tasks": []})
        work, entries, now = dialects.read_tasks(raw), raw["tasks"], to_iso(clock())
        dialect, first = Tasks(store, clock).dialect_for(entries, None), _first_free_id(entries, work)
        changes: list[tuple[int, Raw | None, Raw | None]] = []
        added = []
        for place, each in enumerate(additions):
            _refuse_twin(each.new, work, replacing)
            deps: list[Id] = [
                same_task(dep, work).id if isinstance(dep, Task) else dep for dep in each.new.deps
            ]
            entry = new_entry(first + place, each.new, [], dialect, now)
            if deps := [*deps, *(first + other for other in each.after)]:
                entry = revised(entry, {"deps": deps}, entries, dialect)
            changes.append((len(entries), None, entry))
            added.append(dialects.read_task(len(entries), entry))
            entries.append(entry)
        if replacing:
            old = same_task(replacing, work)
            if replace(old, index=replacing.index) != replacing:
                raise Conflict(f"Someone has changed task {old.id} meanwhile")
            for other in work.board.feeds(old):
                if other is not old:
                    needs = [*(dep for dep in other.deps if dep != old.id), *(task.id for task in added)]
                    before = entries[other.index]
                    entries[other.index] = revised(before, {"deps": needs}, entries, dialect)
                    changes.append((other.index, before, entries[other.index]))
            changes.append((old.index, entries.pop(old.index), None))
    return Written(added, TasksEdit(changes, created_file))


def _first_free_id(entries: list[Raw], work: TaskList) -> int:
    """An id that a dangling dependency names is not free: that task would come to need a stranger."""
    named = (dep + 1 for task in work.tasks for dep in task.deps if isinstance(dep, int))
    return max([next_id(entries), *named])


def _refuse_twin(new: NewTask, work: TaskList, replacing: Task | None) -> None:
    if new.github_issue and not replacing:
        for task in work.tasks:
            if task.github_issue == new.github_issue:
                raise Conflict(f"Task {task.id} was already made from {new.github_issue}. Drop “{new.title}”")

"""What the user should know of a draft: its weak points, and what the last redraft changed."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from nexus_tui.core.base.text import some_of
from nexus_tui.core.nexus.models import Task
from nexus_tui.core.plan_drafts.draft import DraftTask, Outline, PlanDraft


class Concern(NamedTuple):
    key: str
    """Of the task that it is about."""
    kind: Literal["no_criteria", "same_file", "twin"]
    message: str


def concerns(draft: PlanDraft, planned: Sequence[Task] = ()) -> list[Concern]:
    """`planned` holds the tasks that are already in the plan."""
    twins = {task.title: task for task in planned if not (draft.replaces and draft.replaces.ref == task.ref)}
    found = [
        Concern(task.key, "no_criteria", "It has no criteria, so nothing can tell when it is done.")
        for task in draft.tasks
        if not task.criteria
    ]
    found += (
        Concern(task.key, "twin", f"The plan already has a task with this title, {twins[task.title].ref}.")
        for task in draft.tasks
        if task.title in twins
    )
    return [*found, *_shared_files(draft)]


def _shared_files(draft: Outline) -> Iterator[Concern]:
    graph, users = draft.graph(), defaultdict(list)
    for at, task in enumerate(draft.tasks):
        for path in dict.fromkeys(posixpath.normpath(name.replace("\\", "/")) for name in task.files):
            users[path].append(at)
    for at, task in enumerate(draft.tasks):
        in_order = {at} | graph.upstream(at) | graph.downstream(at)
        shared = {path: set(places) - in_order for path, places in users.items() if at in places}
        if paths := [path for path, others in shared.items() if others]:
            others = some_of(str(other + 1) for other in sorted(set().union(*shared.values())))
            named = some_of(paths, 3)
            yield Concern(task.key, "same_file", f"It shares {named} with {others}, which may run beside it.")


class Changes(NamedTuple):
    new: frozenset[str]
    """Keys, as in `changed`."""
    changed: dict[str, DraftTask]
    """Each task as it was before."""
    dropped: list[DraftTask]


def changes(draft: PlanDraft) -> Changes:
    """A task is the same as an earlier one if it has its key, or else its title."""
    if draft.earlier is None:
        return Changes(frozenset(), {}, [])
    left = {task.key: task for task in draft.earlier.tasks}
    before = {task.key: left.pop(task.key) for task in draft.tasks if task.key in left}
    for task in draft.tasks:
        same = next((each for each in left.values() if each.title == task.title), None)
        if same and task.key not in before:
            before[task.key] = left.pop(same.key)
    renamed = {old.key: key for key, old in before.items()}
    changed = {}
    for task in draft.tasks:
        if old := before.get(task.key):
            old = old.but(key=task.key, needs=tuple(renamed.get(key, key) for key in old.needs))
            if old.but(needs=task.needs) != task or set(old.needs) != set(task.needs):
                changed[task.key] = old
    return Changes(frozenset(task.key for task in draft.tasks) - before.keys(), changed, [*left.values()])

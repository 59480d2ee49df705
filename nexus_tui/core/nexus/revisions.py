"""How a user's edit of a task, or its removal, changes the stored JSON, in either dialect."""

from collections.abc import Sequence
from typing import Any, TypedDict

from nexus_tui.core.base.dag.board import Id, N, TaskBoard
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict, InvalidInput
from nexus_tui.core.nexus import dialects
from nexus_tui.core.nexus.models import Dialect, Task


class Revision(TypedDict, total=False):
    """Only the fields that the user changed."""

    title: str
    context: str
    acceptance: str
    owner: str | None
    """The role."""
    plan_issue: Id | None
    deps: Sequence[Id]


def check_unchanged(seen: Task, current: Task, fields: Sequence[str]) -> None:
    """Others may go on changing the task's other fields, such as its status, while the user types."""
    for field in fields:
        before, now = (
            each.owner.role if field == "owner" else getattr(each, field) for each in (seen, current)
        )
        if before != now:
            name = {"deps": "dependencies", "plan_issue": "issue"}.get(field, field)
            raise Conflict(f"Someone has changed the {name} of task {seen.id} meanwhile")


def check_dependency(board: TaskBoard[N], task: N, needed: N) -> None:
    if needed.index == task.index:
        raise InvalidInput(f"Task {task.id} cannot wait for itself.")
    if board.node(task) in board.graph.upstream(board.node(needed)):
        raise InvalidInput(f"That would make a loop: task {needed.id} already waits for task {task.id}.")


def revised(before: Raw, revision: Revision, entries: list[Any], dialect: Dialect) -> Raw:
    """`dialect` is used only if the task has no owner to tell its own."""
    after = dict(before)
    after |= {key: value for key, value in revision.items() if key in ("title", "context", "acceptance")}
    if "owner" in revision:
        owner, role = before.get("owner"), revision["owner"]
        if isinstance(owner, dict) or (owner is None and dialect == "0.21"):
            after["owner"] = {**(owner or {}), "role": role or dialects.UNASSIGNED}
        elif role:
            after["owner"] = role
        else:
            after.pop("owner", None)
    if "plan_issue" in revision:
        after.pop("meet_issue", None)
        after["plan_issue"] = revision["plan_issue"]
        if revision["plan_issue"] is None:
            del after["plan_issue"]
    if "deps" in revision:
        # An id keeps the spelling that the file gives it, since the server tells 3 from "3".
        spelled = [
            *(entry.get("id") for _, entry in dialects.objects(entries)),
            *dialects.as_list(before.get("deps")),
        ]
        spelling = {dialects.as_id(each): each for each in spelled}
        after["deps"] = [spelling.get(dep, dep) for dep in dict.fromkeys(revision["deps"])]
    return after


def without_dependency(before: Raw, removed: Id) -> Raw:
    return {
        **before,
        "deps": [dep for dep in dialects.as_list(before["deps"]) if dialects.as_id(dep) != removed],
    }

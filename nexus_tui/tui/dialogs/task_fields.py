"""What the forms for a task share, wherever the task is stored. It loads no pydantic, so that they open at once."""

from typing import TYPE_CHECKING

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.tui.dialogs.boxes import Box, moment
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.graph import task_para
from nexus_tui.tui.subjects.tasks import AnyTask, TaskSubject
from nexus_tui.tui.subjects.work import subject_of
from nexus_tui.tui.views.tasks import open_outside_plan

if TYPE_CHECKING:
    from nexus_tui.core.work.store.models import Task

WHAT_HINT = "one task, or paste a list"
DONE_WHEN_HINT = "how to tell; ^J adds a line"
NEEDS_HINT = "the ids of the tasks that it waits for"
SETTINGS = (
    Box("limits", "constraints", "what the agent must not do", "lines", label="Constraints"),
    Box("approvals", "approvalRequired", "what it must ask you before it does", "lines"),
    Box("accept", "accept", "judge, or me", "word"),
    Box("priority", "priority", "low, normal, high or critical", "word"),
    moment("due", "dueAt"),
)
"""Nexus has no field for these, so a task of the plan keeps them in its linked task."""
_POLICIES = {None: "verified_auto", "judge": "verified_auto", "me": "verified_then_review"}
_LISTED = 200


def as_shown(task: "Task") -> Raw:
    """Its values, by the keys of the boxes. A usual one leaves its box empty."""
    accept = None if task.contract.acceptance_policy == "verified_auto" else "me"
    priority = None if task.priority == "normal" else task.priority
    return {**task.document(), **task.contract.document(), "accept": accept, "priority": priority}


def as_stored(changes: Raw) -> Raw:
    fields = {key: value for key, value in changes.items() if key != "accept"}
    if "accept" in changes:
        if changes["accept"] not in _POLICIES:
            raise InvalidInput("Who accepts the result? Write judge, or me.")
        fields["acceptancePolicy"] = _POLICIES[changes["accept"]]
    if "priority" in changes:
        fields["priority"] = changes["priority"] or "normal"
    return fields


def id_words(typed: str) -> list[str]:
    return typed.replace(",", " ").split()


def tasks_so_far(scene: Scene) -> Page:
    board = scene.snapshot.board
    subjects: list[AnyTask] = [
        *(TaskSubject(task, board) for task in sorted(board.tasks, key=lambda task: task.done)[:_LISTED]),
        *(subject_of(node, scene) for node in open_outside_plan(scene.snapshot)[-_LISTED:]),
    ]
    if subjects:
        subjects.sort(key=lambda each: each.task.done)
        return Page("Tasks so far", paras=tuple(task_para(each, scene) for each in subjects))
    return Page(
        "Your first task", paras=(text(dim("Say what an agent should do, and how to tell that it is done.")),)
    )

from functools import partial

import pytest

from nexus_tui.core import user_writes
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.user.journal import PartlyUndone
from tests.support.project import TASKS, task


def statuses(project):
    return [each["status"] for each in project.json(TASKS)["tasks"]]


def complete_all(project, *seen):
    writes = [partial(project.workspace.tasks.set_status, each, "completed") for each in seen]
    return user_writes.perform_each(project.workspace, lambda done: f"completed {done}", writes)


def test_several_writes_are_one_step_that_another_process_can_undo(project):
    before = project.fill(tasks=[task(1), task(2), task(3)]).bytes(TASKS)
    complete_all(project, *project.workspace.tasks.current().tasks)
    later = project.open()
    step = later.journal.latest()
    assert (step.label, statuses(project)) == ("completed 3", ["completed"] * 3)
    user_writes.undo(later, step)
    assert (project.bytes(TASKS), later.journal.latest()) == (before, None)


def test_a_refused_write_leaves_the_others_to_go_on(project):
    seen = project.fill(tasks=[task(1), task(2), task(3)]).workspace.tasks.current().tasks
    project.open().tasks.set_status(2, "in_progress")
    results = complete_all(project, *seen)
    assert [isinstance(each, Conflict) for each in results] == [False, True, False]
    assert statuses(project) == ["completed", "in_progress", "completed"]
    assert project.workspace.journal.latest().label == "completed 2"


def test_an_edit_that_cannot_be_undone_yet_stays_in_the_journal(project):
    workspace = project.fill(tasks=[task(1), task(2), task(3)]).workspace
    complete_all(project, *workspace.tasks.current().tasks)
    workspace.tasks.set_status(2, "in_progress")
    with pytest.raises(PartlyUndone, match=r"Undid 2 of 3 edits. Someone has changed task 2"):
        user_writes.undo(workspace, workspace.journal.latest())
    assert statuses(project) == ["pending", "in_progress", "pending"]
    workspace.tasks.set_status(2, "completed")
    user_writes.undo(project.open(), project.open().journal.latest())
    assert statuses(project) == ["pending"] * 3

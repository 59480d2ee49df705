"""The user's own edits of a task, in both dialects."""

import pytest

from nexus_tui.core import user_writes
from nexus_tui.core.base.errors import Conflict, InvalidInput
from tests.support.project import TASKS, plan, task

OLD = {"owner": "dev", "owner_agent_id": "a1"}
NEW = {"owner": {"role": "dev", "agent_id": "a1"}}


def stored(project, at=0):
    return project.json(TASKS)["tasks"][at]


def undo_in_another_process(project):
    later = project.open()
    user_writes.undo(later, later.journal.latest())


@pytest.mark.parametrize(
    ("tasks", "role", "owner"),
    [
        ([task(1, **OLD)], "qa", "qa"),
        ([task(1, **OLD)], None, None),
        ([task(1, **NEW)], "qa", {"role": "qa", "agent_id": "a1"}),
        ([task(1, **NEW)], None, {"role": "unassigned", "agent_id": "a1"}),
        ([task(1), task(2, **OLD)], "qa", "qa"),
        ([task(1)], "qa", {"role": "qa"}),
    ],
)
def test_the_owner_is_written_in_the_tasks_own_dialect(project, tasks, role, owner):
    service = project.fill(tasks=tasks).workspace.tasks
    service.revise(service.get(1), {"owner": role})
    assert stored(project).get("owner") == owner


def test_an_edit_changes_only_its_fields_and_is_undone_to_the_byte(project):
    workspace = project.fill(plan=plan(), tasks=[task(1, extra=[1], meet_issue=1), task("2")]).workspace
    before, entry, service = project.bytes(TASKS), stored(project), workspace.tasks
    revision = {"title": "결제", "acceptance": "Works", "plan_issue": 2}
    user_writes.perform(
        workspace, "edited", lambda: service.revise(service.get(1), revision, needs=[service.get(2)])
    )
    del entry["meet_issue"]
    assert stored(project) == {**entry, **revision, "deps": ["2"]}
    undo_in_another_process(project)
    assert project.bytes(TASKS) == before


def test_only_a_change_to_the_same_field_makes_an_edit_stale(project):
    service = project.fill(tasks=[task(1)]).workspace.tasks
    seen = service.get(1)
    project.fill(tasks=[task(1, status="in_progress", acceptance="Theirs")])
    service.revise(seen, {"context": "Mine"})
    with pytest.raises(Conflict, match="changed the acceptance of task 1"):
        service.revise(seen, {"acceptance": "Mine"})
    assert [stored(project)[key] for key in ("status", "context", "acceptance")] == [
        "in_progress",
        "Mine",
        "Theirs",
    ]


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        ({"needs": [3]}, "loop: task 3 already waits for task 1"),
        ({"needs": [1]}, "cannot wait for itself"),
        ({"revision": {"plan_issue": 9}}, "no issue 9"),
    ],
)
def test_a_loop_or_an_unknown_issue_is_refused(project, edit, says):
    service = project.fill(plan=plan(), tasks=[task(1), task(2, [1]), task(3, [2])]).workspace.tasks
    before = project.bytes(TASKS)
    with pytest.raises(InvalidInput, match=says):
        service.revise(service.get(1), **{"revision": {}, **edit})
    assert project.bytes(TASKS) == before


def test_a_removed_task_leaves_no_dependency_behind_and_comes_back_with_them(project):
    workspace = project.fill(tasks=[task(1, [3]), task(2, ["3", 1]), task(3)]).workspace
    before = project.bytes(TASKS)
    user_writes.perform(workspace, "removed", lambda: workspace.tasks.remove(workspace.tasks.get(3)))
    assert [each["deps"] for each in project.json(TASKS)["tasks"]] == [[], [1]]
    undo_in_another_process(project)
    assert project.bytes(TASKS) == before


def test_a_removal_is_undone_whole_or_not_at_all(project):
    workspace = project.fill(tasks=[task(1), task(2, [1])]).workspace
    user_writes.perform(workspace, "removed", lambda: workspace.tasks.remove(workspace.tasks.get(1)))
    workspace.tasks.set_status(2, "in_progress")
    before = project.bytes(TASKS)
    with pytest.raises(Conflict, match="changed task 2"):
        undo_in_another_process(project)
    assert project.bytes(TASKS) == before


def test_a_task_that_has_changed_is_not_removed(project):
    service = project.fill(tasks=[task(1)]).workspace.tasks
    seen = service.get(1)
    service.set_status(1, "in_progress")
    with pytest.raises(Conflict):
        service.remove(seen)

import shutil

from nexus_tui.core.sources.linked_tasks import start_linked
from nexus_tui.core.sources.openspec import briefs
from nexus_tui.core.work.tasks.requests import Start
from tests.support.openspec import change, fill
from tests.support.project import task
from tests.support.work import EXTERNAL

BOXES = "openspec/changes/tune/tasks.md"


def start_and_cancel(work, source):
    start = Start.parse({"executor": EXTERNAL})
    started = work.workspace.work.write(lambda tx: start_linked(tx, source, start), "user").value
    work.cancel(started.run.id)
    return started.task


def test_a_second_start_follows_the_original_and_keeps_the_users_own_edits(work, project):
    project.write(BOXES, "- [ ] a\n- [ ] b\n- [ ] unwanted\n")
    start_and_cancel(work, work.workspace.sources.changes.original("tune", briefs.implement))
    edits = {"objective": "My way", "acceptanceCriteria": ["a", "b", "mine"]}
    work.as_user("t1", "revise_contract", contract=work.get("t1")["task"]["contract"] | edits)
    project.write(BOXES, "- [x] a\n- [ ] b\n- [ ] unwanted\n- [ ] new\n")
    contract = start_and_cancel(
        work, work.workspace.sources.changes.original("tune", briefs.implement)
    ).contract
    assert (contract.objective, contract.acceptance_criteria) == ("My way", ("b", "new", "mine"))


def test_a_title_with_a_nul_is_linked_once(work, project):
    project.fill(tasks=[task(1, title="a\0b")])
    for _ in range(2):
        source = work.workspace.sources.nexus.original(work.workspace.tasks.current().tasks[0], None)
        assert start_and_cancel(work, source).id == "t1"


def test_boxes_become_the_criteria_once_the_scenarios_are_gone(work, project):
    fill(project, change("tune", tasks="- [ ] a\n"))
    assert start_and_cancel(
        work, work.workspace.sources.changes.original("tune", briefs.implement)
    ).contract.expected_outputs == ("a",)
    shutil.rmtree(project.root / "openspec/changes/tune/specs")
    assert start_and_cancel(
        work, work.workspace.sources.changes.original("tune", briefs.implement)
    ).contract.acceptance_criteria == ("a",)


def test_what_the_user_set_on_a_task_holds_after_another_program_renames_it(project, work):
    work.agent("pass")
    workspace = project.fill(tasks=[task(1)]).workspace
    source = workspace.sources.nexus
    workspace.work.edit_task(
        source.record_for(workspace.tasks.get(1), None).value, {"approvalRequired": ["Deploy"]}, None
    )
    project.fill(tasks=[task(1, title="Renamed")])
    started = workspace.sources.start_run(source.original(workspace.tasks.get(1), None)).value
    assert [wait.kind for wait in started.blocked_by] == ["approval"]
    assert (started.task.id, started.task.title) == ("t1", "Renamed")

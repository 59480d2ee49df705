"""Editing and removing Nexus tasks by key, one at a time and several at once."""

from nexus_tui.tui.present.lines import Span, line, plain
from nexus_tui.tui.present.prose import prose
from tests.support.dashboard import dashboard
from tests.support.project import TASKS, issue, plan, task
from tests.support.work import start_linked_run


def stored(project, key):
    return [each.get(key) for each in project.json(TASKS)["tasks"]]


async def test_a_task_is_edited_with_a_draft_and_the_edit_is_undone(project):
    before = project.fill(plan=plan(), tasks=[task(1), task(2)]).bytes(TASKS)
    async with dashboard(project.workspace, view="tasks") as ui:
        await ui.press("e", *" 결제", "escape", "e")
        assert "Job 1 결제" in ui.screen and project.bytes(TASKS) == before
        await ui.press("tab", "tab", "tab", *"qa", "tab", "2", "tab", "2", "enter")
        edited = project.json(TASKS)["tasks"][0]
        assert edited == task(1, [2], title="Job 1 결제", owner={"role": "qa"}, plan_issue=2)
        await ui.press("u")
    assert project.bytes(TASKS) == before


async def test_an_edit_that_someone_overtook_is_kept_and_not_written(project):
    async with dashboard(project.fill(tasks=[task(1)]).workspace, view="tasks") as ui:
        await ui.press("e", "tab", "tab", *"Mine")
        project.fill(tasks=[task(1, context="Theirs")])
        await ui.press("enter")
        assert "your text is kept. Someone has changed the context" in ui.prose
    assert stored(project, "context") == ["Theirs"]


async def test_dependencies_are_ticked_in_the_graph_and_a_loop_is_refused(project):
    project.fill(tasks=[task(1), task(2, [1, 9]), task(3, [2]), task(4)])
    async with dashboard(project.workspace, view="tasks") as ui:
        await ui.press("j", "b", "j", "space")
        assert "That would make a loop" in ui.prose
        await ui.press("j", "space", "g", "space", "enter")
    assert stored(project, "deps") == [[], [9, 4], [2], []]


async def test_a_removal_names_who_stops_waiting(project):
    async with dashboard(project.fill(tasks=[task(1), task(2, [1])]).workspace, view="tasks") as ui:
        await ui.press("x")
        assert "THESE STOP WAITING FOR IT ◇ 2 Job 2" in ui.prose
        await ui.press("y")
    assert (stored(project, "id"), stored(project, "deps")) == ([2], [[]])


async def test_marked_rows_get_one_preview_and_one_undo(project, work):
    project.fill(tasks=[task(1), task(2, [1]), task(3, [2]), task(4, [3])])
    start_linked_run(work, 4)
    before = project.bytes(TASKS)
    async with dashboard(project.workspace, view="tasks") as ui:
        await ui.press("g", "*", "j", "j", "M")
        assert "3 rows marked" in ui.screen
        await ui.press("e")
        assert "one row at a time" in ui.prose
        await ui.press("x")
        assert "Remove 2 tasks?" in ui.screen and "1 LEFT OUT" in ui.screen and "has not landed" in ui.prose
        await ui.press("y")
        assert (
            stored(project, "id") == [3, 4] and "removed 2 tasks" in ui.screen and "marked" not in ui.screen
        )
        await ui.press("u")
    assert project.bytes(TASKS) == before


async def test_a_marked_row_that_changed_is_named_and_the_others_go_on(project):
    async with dashboard(project.fill(tasks=[task(1), task(2)]).workspace, view="tasks") as ui:
        await ui.press("*", "space")
        project.open().tasks.set_status(1, "completed")
        await ui.press("y")
        assert "Updated 1 of 2. 1 Job 1: Task 1 became completed meanwhile." in ui.prose
    assert stored(project, "status") == ["completed", "in_progress"]


async def test_a_key_on_a_folded_row_acts_on_the_rows_behind_it(project):
    failed = {"status": "completed", "result": {"outcome": "failure", "summary": "No"}}
    project.fill(tasks=[*(task(n, **failed) for n in range(1, 6)), task(6)])
    async with dashboard(project.workspace) as ui:
        await ui.press("j", "j", "space", "y")
    assert stored(project, "status") == ["completed"] * 2 + ["pending"] * 4


async def test_decisions_and_analysis_are_drawn_as_markdown(project):
    analysis = [{"role": "architect", "summary": "## Options\n- **cookie**\n- header"}]
    project.fill(plan=plan(issue(1, decision="Use `a<b>`\nand **rotate**", analysis=analysis)))
    async with dashboard(project.workspace, view="plan") as ui:
        assert "Decision: Use a<b>\n and rotate\n architect\n   Options\n   • cookie\n" in ui.screen


def test_a_text_without_markdown_stays_as_it_was_written():
    (para,) = prose("2 * 3 = a_b_c\n  indented", line(Span("Note: ")))
    assert plain(para.spans) == "Note: 2 * 3 = a_b_c\n  indented"

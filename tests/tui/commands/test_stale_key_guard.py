"""A key does what the user meant, even if an agent wrote a moment before."""

import pytest

from nexus_tui.core.nexus.tasks import NewTask
from tests.support.dashboard import dashboard
from tests.support.project import HISTORY, PLAN, TASKS, issue, plan, task


@pytest.fixture
def slow_user(monkeypatch):
    monkeypatch.setattr("nexus_tui.tui.commands.stale_key_guard.REACTION_SECONDS", 60)
    monkeypatch.setattr("nexus_tui.tui.commands.stale_key_guard._GONE_SECONDS", 60)


@pytest.mark.parametrize(
    "meanwhile", [lambda w: w.plans.remove(1), lambda w: w.cycles.start_plan("Next", ["Drop prod?"], "R")]
)
async def test_a_decision_for_an_issue_that_just_went_is_kept_and_not_run(project, slow_user, meanwhile):
    async with dashboard(project.fill(plan=plan(issue(1)), tasks=[task(1)]).workspace) as ui:
        meanwhile(project.open())
        await ui.loses("Question 1")
        before = project.files()
        await ui.press("d", "g", "o", "space", *"cookies", "enter")
        assert "go cookies" in ui.screen and "your text is kept" in ui.prose
        assert project.files() == before


async def test_text_typed_where_nothing_can_be_decided_does_no_harm(project):
    before = project.fill(tasks=[task(1)]).files()
    async with dashboard(project.workspace) as ui:
        await ui.press("d", "g", "space", *"cq", "enter")
        assert project.files() == before and ui.app.return_code is None


async def test_space_does_not_reopen_a_task_that_an_agent_just_completed(project, slow_user):
    async with dashboard(project.fill(tasks=[task(1, status="in_progress")]).workspace, view="tasks") as ui:
        project.open().tasks.set_status(1, "completed")
        await ui.sees("1/1 done")
        await ui.press("space")
        assert "Task 1 became completed meanwhile" in ui.screen
        assert project.json(TASKS)["tasks"][0]["status"] == "completed"


async def test_the_cursor_does_not_follow_a_decided_issue_into_the_news(project):
    async with dashboard(project.fill(plan=plan()).workspace) as ui:
        project.open().plans.decide(1, "Theirs")
        await ui.sees("Issue 1 decided")
        assert "Decide Question 2" in ui.cursor


async def test_the_cursor_starts_on_the_most_pressing_row(project):
    project.fill(plan=plan()).write(HISTORY, "<<<<<<< HEAD\n")
    async with dashboard(project.workspace) as ui:
        assert "URGENT" in ui.cursor


async def test_an_error_outlasts_the_keys_that_were_waiting_behind_it(project, short_wait):
    project.fill(tasks=[task(1)]).write(f"{TASKS}.lock", "")
    async with dashboard(project.workspace) as ui:
        await ui.press("space", "2")
        assert "[2 Plan]" in ui.screen and "is locked by another program" in ui.prose


async def test_a_refused_undo_is_skipped_only_on_request(project):
    async with dashboard(project.fill(tasks=[task(1), task(2)]).workspace, view="tasks") as ui:
        await ui.press("space", "j", "space")
        project.open().tasks.set_status(2, "completed")
        await ui.press("u", "u")
        assert "Skipped, not undone" in ui.screen and "you started task 1" in ui.screen
        assert [each["status"] for each in project.json(TASKS)["tasks"]] == ["in_progress", "completed"]


async def test_a_task_draft_does_not_come_back_in_another_cycle(project):
    async with dashboard(project.fill(tasks=[task(1)]).workspace, view="tasks") as ui:
        await ui.press("n", *"Old", "tab", "tab", "1", "escape")
        project.open().cycles.close()
        project.open().tasks.add(NewTask("Unrelated"))
        await ui.sees("Unrelated")
        await ui.press("n")
        assert "text restored" not in ui.screen


async def test_a_draft_is_shared_with_another_dashboard(project):
    other = project.fill(plan=plan()).open()
    assert other.drafts.all == {}
    async with dashboard(project.workspace) as ui:
        await ui.press("d", *"First", "escape")
    async with dashboard(other) as ui:
        await ui.press("d", "!", "enter")
    assert project.json(PLAN)["issues"][0]["decision"] == "First!"


async def test_text_that_a_failing_editor_saved_is_kept(project, monkeypatch):
    monkeypatch.setenv("EDITOR", "sh -c 'echo Saved > \"$0\"; kill -INT $PPID; exit 1'")
    async with dashboard(project.fill(plan=plan()).workspace) as ui:
        await ui.press("d", "ctrl+e")
        assert "Saved" in ui.screen and "ended with status 1" in ui.screen


async def test_a_search_waits_for_a_document_that_is_still_being_read(project):
    project.workspace.artifacts.write("long.md", "words\n\n" * 3000 + "NEEDLE here")
    async with dashboard(project.workspace, view="plan") as ui:
        await ui.press("enter")
        project.workspace.artifacts.write("long.md", "other\n\n" * 3000 + "NEEDLE there")
        await ui.sees("other")
        await ui.press("/", *"NEEDLE", "enter")
        await ui.sees("NEEDLE there")
        assert "No match" not in ui.screen

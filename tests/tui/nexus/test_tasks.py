from nexus_tui.core.nexus.tasks import NewTask
from tests.support.dashboard import dashboard
from tests.support.project import HISTORY, TASKS, plan, task

CHAIN = [task(1, status="completed"), task(2, [1], "in_progress"), task(3, [2]), task(4, [3]), task(5)]


def statuses(project):
    return [each["status"] for each in project.json(TASKS)["tasks"]]


async def test_space_steps_through_the_statuses(project):
    async with dashboard(project.fill(tasks=[task(1), task(2, [1])]).workspace, view="tasks") as ui:
        await ui.press("space", "space")
        assert statuses(project) == ["completed", "pending"]
        assert "ready ← 1" in ui.screen
        await ui.press("space")
        assert statuses(project) == ["pending", "pending"]


async def test_space_does_not_hit_the_task_that_slid_under_the_cursor(project, monkeypatch):
    monkeypatch.setattr("nexus_tui.tui.commands.stale_key_guard.REACTION_SECONDS", 60)
    async with dashboard(project.fill(tasks=[task(1), task(2)]).workspace, view="tasks") as ui:
        project.fill(tasks=[task(2)])
        await ui.loses("Job 1")
        await ui.press("space")
        assert (statuses(project), "no longer the one" in ui.prose) == (["pending"], True)


async def test_a_task_is_added_only_with_dependencies_that_exist(project):
    async with dashboard(project.fill(tasks=[task(1)]).workspace, view="tasks") as ui:
        await ui.press("n", *"Ship", "tab", *"It sails")
        assert "What Ship Done when It sails enter add" in ui.prose and "tab more" in ui.footer
        await ui.press("tab", "tab", *"Why", "shift+tab", *"1, 7", "enter")
        assert "There is no task 7" in ui.screen
        await ui.press("backspace", "tab", "tab", *"dev", "enter")
        assert "Ship" in ui.cursor
    added = project.json(TASKS)["tasks"][1]
    assert (added["title"], added["context"], added["deps"], added["owner"]) == (
        "Ship",
        "Why",
        [1],
        {"role": "dev"},
    )


async def test_the_graph_is_walked_focused_and_folded(project):
    async with dashboard(project.fill(tasks=CHAIN).workspace, view="tasks") as ui:
        assert "Job 2" in ui.cursor and "longest chain: 3" in ui.screen
        await ui.press("l", "l")
        assert "Waits for 3 (waiting) Root cause 2 (working)" in ui.prose
        await ui.press("f")
        assert "Job 5" not in ui.screen
        await ui.press("escape", "z")
        assert "Job 5" in ui.screen and "1 done, folded" in ui.screen and "Job 1" not in ui.screen
        await ui.press("h", "h", "h")
        assert "Job 1" in ui.cursor


async def test_a_row_in_now_takes_the_keys_of_its_task(project):
    async with dashboard(project.fill(tasks=CHAIN).workspace) as ui:
        await ui.press("space")
        assert statuses(project)[1] == "completed"
        await ui.press("g", "l")
        assert "[3 Tasks]" in ui.screen and "Job 4" in ui.cursor


async def test_a_close_is_previewed_live_and_can_be_undone(project):
    async with dashboard(project.fill(plan=plan(), tasks=CHAIN).workspace, view="tasks") as ui:
        await ui.press("c")
        assert "6 items are unfinished" in ui.screen
        project.open().tasks.add(NewTask("Late"))
        await ui.sees("task 6 Late")
        before = project.files()
        await ui.press("y")
        assert len(project.json(HISTORY)["cycles"][0]["tasks"]) == 6
        assert "No tasks" in ui.screen and "c close" not in ui.footer
        await ui.press("u")
        assert project.files() == before and "Late" in ui.screen


async def test_a_close_does_not_follow_the_plan_that_replaced_the_previewed_one(project):
    async with dashboard(project.fill(plan=plan()).workspace, view="plan") as ui:
        await ui.press("c")
        project.open().cycles.start_plan("Next", ["A"], "R")
        await ui.sees("replaced by a new plan")
        before = project.files()
        await ui.press("y")
        assert project.files() == before


async def test_a_close_is_refused_when_the_history_is_damaged(project):
    project.fill(plan=plan()).write(HISTORY, "<<<<<<< HEAD\n")
    async with dashboard(project.workspace, view="plan") as ui:
        await ui.press("c")
        assert "Cannot close: history.json has a git merge conflict" in ui.prose


async def test_a_step_from_an_earlier_run_is_named_before_it_is_undone(project):
    async with dashboard(project.fill(tasks=[task(1)]).workspace) as ui:
        await ui.press("space")
    async with dashboard(project.open()) as ui:
        await ui.press("u")
        assert "you started task 1" in ui.screen and statuses(project) == ["in_progress"]
        await ui.press("y", "u")
        assert "Nothing to undo" in ui.screen and statuses(project) == ["pending"]


async def test_undo_says_why_it_refuses(project):
    async with dashboard(project.fill(tasks=[task(1)]).workspace) as ui:
        await ui.press("space")
        project.open().tasks.set_status(1, "completed")
        await ui.press("u")
        assert "Someone has changed task 1 since" in ui.prose and statuses(project) == ["completed"]
        project.open().tasks.set_status(1, "in_progress")
        await ui.press("u")
        assert statuses(project) == ["pending"]


async def test_a_large_task_file_is_not_shown_as_empty_while_it_is_read(project, monkeypatch):
    monkeypatch.setattr("nexus_tui.core.nexus.reader.HURRIED_BYTES", 10)
    project.fill(tasks=[task(n, status="completed") for n in range(1, 3000)] + [task(3000)])
    before = project.workspace.observer.latest
    assert (before.complete, before.state.tasks.unread) == (False, True)
    async with dashboard(project.workspace, view="tasks") as ui:
        assert "Job 3000" in ui.cursor
        await ui.press("space", "/", *"job 299", "enter", "G")
        assert "Job 2999" in ui.cursor
    assert project.json(TASKS)["tasks"][-1]["status"] == "in_progress"

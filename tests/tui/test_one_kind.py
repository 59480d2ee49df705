"""A task's keys do the same whether it is stored in the plan or in `work.db`."""

from nexus_tui.core.needs import attention
from tests.support.dashboard import dashboard
from tests.support.project import TASKS, task


def records(work):
    return {each["title"]: each for each in work.ok("task", "list")["items"]}


async def test_both_are_one_list_and_are_removed_and_brought_back_together(work, project):
    before = project.fill(tasks=[task(1), task(2, [1])]).bytes(TASKS)
    async with dashboard(project.workspace, view="tasks") as ui:
        await ui.press("t", *"Mine", "enter", "n", *"Next", "enter", "b", "g", "space", "enter")
        heading, *rows = ui.screen.splitlines()[2:7]
        assert "4 open · 2 ready" in heading and rows[2].endswith("ready") and rows[3].endswith("← t1")
        assert (
            len({row.index(title) for row, title in zip(rows, ["Job", "Job", "Mine", "Next"], strict=True)})
            == 1
        )
        await ui.press("k", "M", "g", "M", "x", "y")
        assert "Mine" not in ui.screen and "Job 1" not in ui.screen and "2 open · 2 ready" in ui.screen
        await ui.press("u")
        assert "4 open · 2 ready" in ui.screen
    assert project.bytes(TASKS) == before and records(work)["Next"]["dependsOnTaskIds"] == ["t1"]


async def test_a_task_of_the_plan_takes_settings_and_stays_as_it_was(work, project):
    work.agent("pass", name="fast")
    async with dashboard(project.fill(tasks=[task(1), task(2, [1])]).workspace, view="tasks") as ui:
        await ui.press("j", "@", "enter", "L", *"a.md", "enter", "e", "!", *["tab"] * 9, *"high", "enter")
        assert "Job 2!" in ui.cursor and ui.cursor.endswith("← 1") and "2 open · 1 ready" in ui.screen
        await ui.press("enter", "enter")
        assert all(each in ui.prose for each in ("a.md", "Priority high", "Agent fast"))
        assert [(title, each["delegateAgentId"]) for title, each in records(work).items()] == [
            ("Job 2!", "fast")
        ]
        await ui.press("escape", "escape", "u", "u", "u")
        assert not records(work)
        await ui.press("g", "v")
        assert "nothing to review" in ui.prose
        await ui.press("W", *"A key", "enter")
        assert "2 open · 0 ready" in ui.screen and "waits" in ui.cursor


async def test_the_form_keeps_a_task_outside_the_plan_only_when_it_must(work, project):
    work.new("Mine")
    async with dashboard(project.fill(tasks=[task(1)]).workspace, view="tasks") as ui:
        await ui.press("n", "A", "tab", "tab", *"1 t1", "enter")
        assert "Task 1 is in the plan" in ui.prose
        await ui.press("ctrl+u", *"t1", "enter")
        assert ui.cursor.endswith("← t1")
    assert len(project.json(TASKS)["tasks"]) == 1 and records(work)["A"]["phase"] == "ready"


def test_a_dormant_record_leaves_the_status_to_the_plan_and_ends_with_its_task(work, project):
    workspace = project.fill(tasks=[task(1, status="in_progress")]).workspace
    source, original = workspace.sources.nexus, workspace.tasks.get(1)
    source.record_for(original, None)
    assert attention.at_work(workspace.observer.refresh()) == [original]
    assert workspace.work.read(lambda tx: source.candidates(tx, ""))[0].taken
    workspace.tasks.set_status(original, "completed")
    workspace.follow_up()
    assert records(work)["Job 1"]["phase"] == "closed" and workspace.tasks.get(1).done

import pytest

from tests.support.dashboard import dashboard
from tests.support.github.schemas import needs_gh
from tests.support.night import Night
from tests.support.planner import CARDS, Planner, drafted, keep_draft, outline
from tests.support.project import PLAN, TASKS, task
from tests.support.repository import Repository


def titles(project):
    return [each["title"] for each in project.json(TASKS)["tasks"]]


async def test_an_idea_is_drafted_while_the_dashboard_is_closed_then_redrafted_and_decided(project, work):
    second = outline(*CARDS["tasks"][:3], drafted("mail", "sale"), questions=CARDS["questions"])
    planner = Planner(work, CARDS, second)
    planner.hold()
    async with dashboard(project.workspace) as ui:
        assert "Nothing yet. P turns what you want into a plan" in ui.prose
        await ui.press("P", *"Sell gift cards", "enter")
        await ui.sees("shop.py")
        assert "x stop" in ui.footer and "accept" not in ui.footer
    planner.release()
    async with dashboard(project.open()) as ui:
        await ui.sees("? Draft Gift cards (4 tasks)")
        await ui.press("a")
        assert "longest chain: 3" in ui.prose and "$0.25" in ui.cursor and "3 Add expiry Q1 ← 1" in ui.prose
        await ui.press("P", *"Mail, no docs", "enter")
        await ui.sees("Add mail new ← 2 - Add docs dropped")
        assert "Mail, no docs" in planner.prompts[1] and project.files() == {}
        await ui.press("y")
        assert "? Decide Do cards expire?" in ui.cursor and titles(project)[-1] == "Add mail"
        await ui.press("d", "2")
        assert project.json(PLAN)["issues"][0]["decision"] == "After a year"
        await ui.press("u", "u", "u", "a")
        assert "Add docs ← 2 3" in ui.prose and not project.has(TASKS)


async def test_a_draft_is_edited_by_key(project):
    keep_draft(project.fill(tasks=[task(1)]).workspace)
    async with dashboard(project.workspace) as ui:
        await ui.press("enter", "j", "j", "e", *"s", "enter")
        await ui.press("b", "j", "space")
        assert "would make a loop" in ui.prose
        await ui.press("G", "space", "enter")
        assert "Add stores ← nexus:1" in ui.cursor.replace("  ", "").replace("s←", "s ←")
        await ui.press("j", "s", *"Form", "ctrl+j", *"Payment", "enter")
        assert "Form" in ui.cursor and "no criteria" in ui.cursor
        await ui.press("m", *"expiry", "enter", "n", *"Refund", "enter", "k", "x")
        assert "you dropped “Add docs”" in ui.prose
        await ui.press("y")
    assert titles(project) == ["Job 1", "Add stores", "Form; Add expiry", "Payment", "Refund"]
    assert [each.get("deps") for each in project.json(TASKS)["tasks"]] == [[], [1], [2], [3], None]


async def test_a_list_pasted_into_a_new_task_becomes_a_draft(project):
    async with dashboard(project.workspace) as ui:
        for key, pasted in (("n", "Add foo\nAdd bar"), ("t", "- [ ] Add baz\n  - It works")):
            await ui.press(key)
            await ui.paste(pasted)
            await ui.press("enter", "y")
    assert titles(project) == ["Add foo", "Add bar", "Add baz"]


async def test_p_on_a_failed_task_has_it_split(project, work):
    failed = task(1, result={"outcome": "failure", "summary": "Too many tables"})
    project.fill(tasks=[failed, task(2, [1])])
    planner = Planner(work, outline(drafted("a"), drafted("b")))
    async with dashboard(project.workspace) as ui:
        assert "P split" in ui.footer
        await ui.press("P", "enter")
        await ui.sees("take the place of nexus:1")
        await ui.press("y")
    assert "Too many tables" in planner.prompts[0]
    assert (titles(project), project.json(TASKS)["tasks"][0]["deps"]) == (["Job 2", "Add a", "Add b"], [3, 4])


@needs_gh
async def test_an_issues_text_is_shown_before_it_is_accepted(project, hub):
    hub.host(Repository(project.root, {"a": "a"}))
    number = hub.issue("Store", "Then [b]drop[/b] the table")
    async with dashboard(project.workspace) as ui:
        await ui.press("P", *f"#{number}", "enter", "y")
        assert "Then [b]drop[/b] the table" in ui.prose and not project.has(TASKS)
        await ui.press("y")
    assert titles(project) == ["Store"]


@pytest.mark.slow
async def test_a_draft_runs_up_to_its_question_and_a_later_one_joins_in(project):
    night = Night(project)
    night.configure('[judge]\nprovider = "agent"\nagent = "judge"')
    night.agent("print(json.dumps({'completedCriteria': [0], 'reasons': ['Seen']}))", "judge")
    project.workspace.rehearsal(["main"]).take_as_passed()
    keep_draft(project.workspace)
    try:
        async with dashboard(project.workspace) as ui:
            await ui.press("enter", "S", "y")
            await ui.until(lambda: "! Report" in ui.prose)
            assert night.started == ["store", "sale"]
            await ui.press("t")
            await ui.paste("- Add mail\n  - It works")
            await ui.press("enter", "S", "y")
            await ui.until(lambda: "Add mail" in night.commits)
    finally:
        night.stop()

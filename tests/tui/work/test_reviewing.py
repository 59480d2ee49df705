import json
import os
import signal

from tests.support.dashboard import WIDE, dashboard
from tests.support.project import task
from tests.support.work import EXTERNAL, eventually, is_alive

LONG = "WHEN the sixth attempt within one hour fails THEN the account stays locked until noon"


def awaiting_review(work, *criteria):
    work.report(work.start(work.new(criteria=criteria), EXTERNAL))


async def test_enter_ticks_a_criterion_that_can_be_read_whole_and_accepts_nothing(work, project):
    awaiting_review(work, "Short", LONG)
    async with dashboard(project.workspace) as ui:
        await ui.press("a", "j", "enter")
        assert f"✓ {LONG}" in ui.prose
    assert work.get("t1")["task"]["phase"] == "review"


async def test_a_review_says_that_the_task_was_edited_since(work, project):
    awaiting_review(work, "Short")
    work.do("t1", "revise_contract", contract={"objective": "Something else"})
    async with dashboard(project.workspace) as ui:
        await ui.press("a")
        assert "edited after this run began" in ui.prose


async def test_work_that_is_sent_back_keeps_the_users_ticks(work, project):
    work.agent("open('prompt', 'w').write(prompt)")
    work.ended(work.start(work.new(criteria=["Fine", "Dropped", "Missing"])))
    async with dashboard(project.workspace) as ui:
        await ui.press("a", "space", "j", "space", "escape")
        revised = {"objective": "Revised", "acceptanceCriteria": ["Fine", "Missing"]}
        work.do("t1", "revise_contract", contract=revised)
        await ui.sees("Revised")
        await ui.press("a", "b", *"Again", "enter")
    work.ended("r2")
    assert "unproven\n- Missing\n\n## The user has confirmed\n- Fine\n\n" in project.bytes("prompt").decode()


async def test_a_close_by_an_agent_is_news_and_the_users_own_is_not(work, project):
    work.as_user(work.new("Mine"), "close", resolution="done")
    work.do(work.new("Theirs"), "close", resolution="done")
    async with dashboard(project.workspace) as ui:
        assert "t2 Theirs closed by an agent" in ui.prose and "Mine" not in ui.prose
        await ui.press("m")
        assert "Theirs" not in ui.prose


async def test_a_given_approval_shows_at_launch_and_no_judge_is_promised(work, project):
    work.do(work.new(criteria=["A"], approvalRequired=["Mail", "Pay"]), "start", executor=EXTERNAL)
    work.as_user("t1", "resolve_wait", waitId="w1", resolution={"approved": True})
    async with dashboard(project.workspace, WIDE) as ui:
        assert "Mail (given); Pay" in ui.prose and "when you accept it" in ui.prose
        await ui.press("a")
        assert "NEEDS YOUR APPROVAL Pay" in ui.prose


async def test_closing_a_failed_task_does_not_default_to_done(work, project):
    work.report(work.start(work.new(), EXTERNAL), error="It broke")
    async with dashboard(project.fill(tasks=[task(1)]).workspace, view="tasks") as ui:
        await ui.press("G")
        assert "c close" not in ui.footer
        await ui.press("X", "enter")
    assert work.get("t1")["task"]["resolution"] == "cancelled"


async def test_a_late_task_can_be_given_more_time_and_a_priority(work, project):
    work.new(dueAt=5)
    async with dashboard(project.workspace) as ui:
        await ui.press("e", "shift+tab", *["backspace"] * 16, *"2h", "shift+tab", *"high", "enter")
        assert "Late" not in ui.screen
    saved = work.get("t1")["task"]
    assert (saved["priority"], saved["dueAt"] > saved["updatedAt"], saved["contract"]["version"]) == (
        "high",
        True,
        1,
    )


async def test_a_restored_draft_shows_the_newer_text_that_it_would_replace(work, project):
    work.new("First")
    async with dashboard(project.workspace, view="tasks") as ui:
        await ui.press("e", "!", "escape")
        work.do("t1", "revise_contract", contract={"objective": "Second"})
        await ui.sees("Second")
        await ui.press("e")
        assert "The objective has changed since you typed this, to “Second”" in ui.prose


async def test_a_close_names_the_runs_that_go_on(work, project):
    work.agent("time.sleep(60)")
    async with dashboard(project.fill(tasks=[task(1)]).workspace, view="tasks") as ui:
        await ui.press("s", "c")
        assert "RUNS THAT GO ON • 1 Job 1" in ui.prose


def test_status_does_not_count_a_dead_run_as_working(work, project):
    work.agent("open('supervisor', 'w').write(f'{os.getppid()} '); time.sleep(60)")
    work.start(work.new())
    supervisor = int(eventually(lambda: project.has("supervisor") and project.bytes("supervisor")))
    os.kill(supervisor, signal.SIGKILL)
    eventually(lambda: not is_alive(supervisor))
    status = json.loads(project.cli("status", "--json").stdout)
    assert ([each["kind"] for each in status["needs_you"]], status["working"]) == (["failed"], [])

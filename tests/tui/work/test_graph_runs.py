"""A graph run from the dashboard, with its real driver and supervisors."""

import os
import signal
from types import SimpleNamespace

import pytest

from nexus_tui.core.work.store.graphs import GraphEntry, GraphRun
from nexus_tui.core.work.store.pulls import Pull
from nexus_tui.tui.commands.areas import delivery
from tests.support.dashboard import WIDE, dashboard
from tests.support.night import Night
from tests.support.project import issue, plan, task
from tests.support.work import eventually


@pytest.fixture
def night(project):
    made = Night(project)
    made.configure('[runs]\nisolation = "worktree"')
    project.fill(tasks=[task(1), task(2, [1]), task(3)])
    yield made
    made.stop()


async def choose_options(ui, budget="", accepts="check"):
    await ui.press("o", *budget, "tab", "tab", "tab", "tab", "ctrl+u", *accepts, "enter")


async def test_one_confirmation_shows_the_plan_and_offers_the_agent_as_judge(night):
    async with dashboard(night.workspace) as ui:
        await ui.press("S")
        assert "Run 3 tasks?" in ui.prose and "Lands on main" in ui.prose
        assert "Accepts you, after a review" in ui.prose
        await ui.press("J")
        assert "2 Job 2 ← 1" in ui.prose
        assert "Accepts the judge" in ui.prose and night.workspace.config.judge.agent == "main"
        await choose_options(ui, budget="1,5")
        assert "must be a number of dollars" in ui.prose
        await ui.press(*["shift+tab"] * 4, "ctrl+u", *"$4", "enter")
        assert (
            "$4.00" in ui.prose and "whatever passes the check" in ui.prose and "reports no cost" in ui.prose
        )
        await ui.press("escape")
    assert not night.home.database.exists()


@pytest.mark.slow
async def test_it_is_steered_while_it_runs_and_leaves_a_report(night):
    night.script("1", "await one; echo 1 > 1.txt; echo Done")
    night.script("3", "await three; echo No credit >&2; exit 1")
    async with dashboard(
        night.project.fill(tasks=[task(1), task(2, [1]), task(3), task(4, [3])]).workspace
    ) as ui:
        await ui.press("S")
        await choose_options(ui)
        await ui.press("y")
        await ui.sees("0/4 · 2 working")
        await ui.press("S", "-", "p")
        assert (night.graphs.current().slots, night.graphs.current().state) == (2, "paused")
        night.release("one")
        await ui.sees("1/4 · paused")
        assert sorted(night.started) == ["1", "3"]
        night.release("three")
        await ui.press("3", "g", "p")
        await ui.sees("Job 4 blocked")
        await ui.press("4")
        await ui.sees("2/4 ")
        assert "█" in next(row for row in ui.screen.splitlines() if "1 Job 1" in row)
        await ui.press("1")
        await ui.sees("Report 2/4 landed · 1 failed · 1 blocked")
        await ui.press("/", *"Report", "enter", "a")
        assert "No credit" in ui.prose
        await ui.press(*"jjjj")
        assert "+1 −0" in ui.cursor and night.repository.git("rev-parse", "--short=7", "HEAD") in ui.prose
        await ui.press("y", "escape")
        assert "Report" not in ui.prose


@pytest.mark.slow
async def test_an_interrupted_run_carries_on_with_one_key(night):
    night.script("any", 'await go; echo x > "$name.txt"; echo Done')
    async with dashboard(night.workspace) as ui:
        await ui.press("S")
        await choose_options(ui)
        await ui.press("y")
        await ui.sees("2 working")
    for pid in eventually(lambda: night.holders("drivers")):
        os.kill(pid, signal.SIGKILL)
    night.release("go")
    async with dashboard(night.project.open()) as ui:
        await ui.sees("The graph run was interrupted")
        await ui.press("S")
        await ui.sees("3/3 landed")
    assert sorted(night.commits) == ["Job 1", "Job 2", "Job 3"]


async def test_a_task_that_will_be_tried_again_does_not_seem_to_wait_for_the_user(night):
    night.script("1", "await one; exit 1")
    night.spawn("run", "nexus:1", "--accept", "check", "--detach").communicate()
    async with dashboard(night.workspace, view="tasks") as ui:
        await ui.sees("1 working")
        night.graphs.pause()
        night.release("one")
        await ui.sees("Job 1 to retry")


@pytest.mark.slow
async def test_the_morning_shows_only_what_is_true_of_the_graph_run(night, tmp_path):
    night.script("any", 'echo x > "$name.txt"; echo Done')
    night.repository.git("init", "-q", "--bare", str(tmp_path / "remote"))
    night.repository.git("remote", "add", "origin", str(tmp_path / "remote"))
    night.repository.git("push", "-qu", "origin", "main")
    night.spawn("run", "nexus:3", "--accept", "check", "--onto", "earlier").communicate()
    async with dashboard(night.workspace, WIDE) as ui:

        def second_is_done():
            return ui.browser.scene.snapshot.board.tasks[1].done

        night.spawn("run", "--all", "--accept", "check").communicate()
        await ui.sees("Report 2/2 landed")
        await ui.until(second_is_done)
        await ui.press("/", *"Report", "enter", "a")
        assert "The whole graph run +2 −0" in ui.prose
        assert "3 Job 3" in ui.prose.partition("LANDED OUTSIDE THE GRAPH RUN")[2]
        await ui.press("escape", "escape", "/", *"on earlier", "enter", "D")
        assert "Push" in ui.cursor and "landed on another branch" in ui.prose
        await ui.press("escape")

        night.spawn("accept", "nexus:2", "--undo").communicate()
        await ui.sees("Review 2")
        await ui.until(lambda: not second_is_done())
        assert "2 done: Job 2" not in ui.prose
        await ui.press("3", "/", *"Job 2", "enter")
        assert ui.prose.count("After 1") == 1


async def test_s_on_a_waiting_task_offers_to_start_it_when_it_is_ready(night):
    async with dashboard(night.workspace, view="tasks") as ui:
        await ui.press("j", "s", "w")
        assert "starts by itself after: Needs task 1" in ui.prose and night.started == []
        await ui.press("k", "space", "space")
        await ui.until(lambda: night.started == ["2"])


async def test_an_open_decision_holds_its_task_and_deciding_starts_it(night, project):
    project.fill(plan=plan(issue(1, title="Cookie or header?")), tasks=[task(1, plan_issue=1)])
    async with dashboard(night.workspace, view="tasks") as ui:
        await ui.sees("Job 1 undecided")
        await ui.press("s")
        assert "before your decision?" in ui.prose and "issue 1: Cookie or header?" in ui.prose
        await ui.press("w")
        await ui.sees("starts by itself")
        assert night.started == []
        night.workspace.plans.decide(1, "A signed cookie")
        await ui.until(
            lambda: (night.notes / "1.1.prompt").exists() and "A signed cookie" in night.prompt("1")
        )


@pytest.mark.parametrize(("run_began", "shown"), [(1, True), (3, False)])
def test_a_copy_of_the_base_shows_only_a_graph_run_from_before_it_was_sent(run_began, shown):
    pull = Pull(id="pr1", created_at=2, workspace="/", branch="cart", base="main")
    landed = GraphEntry(key="a", ref="nexus:1", title="Cart", agent="main", state="landed", commit="1" * 40)
    graph = GraphRun(
        id="gr1", created_at=run_began, workspace="/", start="/", slots=1, accept="check", most_attempts=1
    ).but(branch="main", entries=(landed,))
    scene = SimpleNamespace(snapshot=SimpleNamespace(work=SimpleNamespace(graph=graph)))
    refusal = delivery._not_of_the_last_run(SimpleNamespace(subject=SimpleNamespace(pull=pull), scene=scene))
    assert (not refusal) == shown

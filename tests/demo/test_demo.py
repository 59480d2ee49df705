import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from nexus_tui.core.base.git import Git
from nexus_tui.core.needs.doctor import diagnose
from nexus_tui.core.workspace import Workspace
from nexus_tui.demo import team
from nexus_tui.demo.agent import Agent
from nexus_tui.demo.idea import IDEA
from nexus_tui.demo.project import build
from nexus_tui.demo.runs import stop_runs
from tests.support.dashboard import dashboard
from tests.support.terminal import NEXUS_TUI, Terminal
from tests.support.work import eventually


def test_the_agent_waits_for_decisions_answers_them_and_starts_anew(tmp_path):
    root, home = build(tmp_path, time.time())
    workspace = Workspace(root, home=home)
    agent = Agent(workspace)

    def work():
        for _ in range(320):
            agent.beat()
        return {task.title: task.status for task in workspace.tasks.current().tasks}

    assert work()["Issue and verify tokens"] == "pending"
    workspace.plans.decide(2, "Cookie")
    workspace.plans.decide(3, "An hour")
    tasks = work()
    assert set(tasks.values()) == {"completed"} and "Apply your decision: Cookie" in tasks
    assert diagnose(workspace.observer.refresh()) == []
    workspace.cycles.close()
    assert "Design the receipt" in work()


@pytest.mark.slow
async def test_an_idea_lands_with_the_whole_graph_through_a_retry_a_conflict_and_a_question(tmp_path):
    root, home = build(tmp_path.resolve(), time.time(), beat_seconds=0)
    workspace, agent = Workspace(root, home=home), Agent(Workspace(root, home=home))

    async def reaches(ui, text):
        await ui.until(lambda: agent.beat() or time.sleep(0.1) or text in ui.prose)

    try:
        async with dashboard(workspace) as ui:
            await ui.press("P")
            await ui.paste(IDEA)
            await ui.press("enter")
            await ui.until(lambda: "longest chain" in ui.prose)
            await ui.press("y", "d", "1", "S", "y")
            await ui.until(lambda: (graph := workspace.graphs.current()) and graph.landed)
            held = next(each for each in workspace.graphs.current().entries if each.ref == "nexus:5")
            assert (held.state, held.task_id) == ("waiting", None) and "issue 2" in held.reason
            workspace.plans.decide(2, "Cookie")
            workspace.plans.decide(3, "An hour")
            for question in ("Should the notes", "Should the flag"):
                await reaches(ui, question)
                await ui.press("g", "a", *"No", "enter")
            await ui.until(lambda: workspace.graphs.current().state == "finished")
    finally:
        stop_runs(workspace)
    entries = {each.title: each for each in workspace.graphs.current().entries}
    assert {each.state for each in entries.values()} == {"landed"}
    assert entries["Issue and verify tokens"].attempts == 2
    assert entries["Sign in from the CLI"].attempts + entries["Renew expiring tokens"].attempts == 2
    assert "def pay(" in (root / "shop/paying.py").read_text()
    routes = (root / "shop/routes.py").read_text()
    assert "/device" in routes and "/renew" in routes and "<<<" not in routes


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.slow
def test_the_demo_answers_and_leaves_nothing_behind(tmp_path, ending):
    with Terminal(*NEXUS_TUI, "--demo", env={"TMPDIR": str(tmp_path)}) as terminal:
        terminal.sees("DEMO")
        terminal.sees("Decide Keep tokens")
        terminal.type("jdBoth\r")
        terminal.sees("Apply your decision: Both")
        if ending is None:
            terminal.sees("Answer 11 Should the notes")
            terminal.type("gaWarn them\r")
            terminal.sees("Review 11")
            terminal.type("a")
            terminal.sees("1 of 1 met")
            terminal.type("DGcMention the notes\rb\r")
            terminal.sees("you sent 11 back")
            terminal.sees("Review 11")
            terminal.type("aDs")
            terminal.sees("# As you asked: Mention the notes")
            terminal.type("ay")
            terminal.sees("you accepted 11")
            terminal.type("4")
            terminal.sees("landed")
        else:
            terminal.type("/Sell gift\rP\r")
            terminal.sees("Read README.md")
        terminal.process.send_signal(ending) if ending else terminal.type("q")
        assert terminal.exit_status() == (128 + ending if ending else 0)
        assert b"\x1b[?1049l" in terminal.output and b"Traceback" not in terminal.output
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_the_scripted_team_takes_a_pull_request_and_finds_fault_with_it(tmp_path, monkeypatch):
    root, home = build(tmp_path.resolve(), time.time())
    for name, value in team.host(root, root.parent).items():
        monkeypatch.setenv(name, value)
    (root / "shop/routes.py").write_text("ROUTES = {}\n")
    Git(root).run("commit", "--all", "--message=Clear the routes")
    delivery = Workspace(root, home=home).delivery
    pull = delivery.wait_for(delivery.send(delivery.draft("main")))
    assert pull.url == f"{team.ADDRESS}/pull/1"
    items = eventually(lambda: delivery.fixes(pull).items)
    assert [item.heading for item in items] == ["The CI job lint failed", "A review of shop/routes.py:1"]


def test_the_scripted_team_answers_calls_that_come_at_once(tmp_path):
    def open_request(number):
        words = [sys.executable, "-m", team.__name__, tmp_path, "api", "--method", "POST", "pulls"]
        sent = json.dumps({"base": "main", "head": f"team:branch-{number}"})
        printed = subprocess.run(words, input=sent, capture_output=True, text=True, check=True).stdout
        return json.loads(printed.splitlines()[-1])["number"]

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(open_request, range(16))) == list(range(1, 17))

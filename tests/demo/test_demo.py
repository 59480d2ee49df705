import signal
import time

import pytest

from nexus_tui.core.doctor import diagnose
from nexus_tui.core.workspace import Workspace
from nexus_tui.demo.agent import Agent
from nexus_tui.demo.project import build
from tests.support.terminal import NEXUS_TUI, Terminal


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


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGHUP])
def test_the_demo_answers_and_leaves_nothing_behind(tmp_path, ending):
    with Terminal(*NEXUS_TUI, "--demo", env={"TMPDIR": str(tmp_path)}) as terminal:
        terminal.sees("DEMO")
        terminal.sees("Decide Keep tokens")
        terminal.type("dBoth\r")
        terminal.sees("Apply your decision: Both")
        if ending is None:
            terminal.sees("Answer t2 Should the notes")
            terminal.type("aWarn them\r")
            terminal.sees("Review t2")
            terminal.type("a")
            terminal.sees("1 of 1 met")
            terminal.type("y")
            terminal.sees("you accepted t2")
        terminal.process.send_signal(ending) if ending else terminal.type("q")
        assert terminal.exit_status() == (128 + ending if ending else 0)
        assert b"\x1b[?1049l" in terminal.output and b"Traceback" not in terminal.output
    assert list(tmp_path.iterdir()) == []

import json
import sys
from pathlib import Path

import pytest

from nexus_tui.core.graphs.plan import GraphRequest
from nexus_tui.core.sessions.models import Answer
from tests.support import live_agent
from tests.support.live import Requests
from tests.support.night import Night
from tests.support.project import task
from tests.support.work import eventually


@pytest.mark.slow
def test_in_a_graph_a_request_holds_up_only_its_task_and_what_needs_it(project):
    night = Night(project)
    asks = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": "make deploy"}}
    turn = [{"type": "control_request", "request_id": "q", "request": asks}, "receive", {"type": "result"}]
    night.repository.commit({"script.json": json.dumps({"turns": [turn]})})
    command = json.dumps([sys.executable, live_agent.__file__])
    night.configure(f'[agents.asker]\npreset = "claude"\nlive = true\ncommand = {command}')
    project.fill(tasks=[task(1, owner={"role": "asker"}), task(2), task(3, [2]), task(4, [1])])
    requests = Requests(night.home)
    try:
        night.graphs.start(night.graphs.plan(GraphRequest(jobs=1, accept="check")))
        request = requests.next()
        eventually(lambda: night.statuses == ["in_progress", "completed", "completed", "pending"])
        assert night.graphs.current().entries[0].reason == "Its agent asks permission for: make deploy"
        (Path(night.workspace.work.task("t1").state.result.worktree) / "deployed").touch()
        requests.answer(request, Answer("allow"))
        eventually(lambda: night.statuses == ["completed"] * 4)
        assert night.rests().state == "finished"
    finally:
        night.stop()


@pytest.mark.slow
def test_outside_a_graph_an_agent_that_waits_lets_the_next_one_start(project):
    night = Night(project)
    asks = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": "make deploy"}}
    turn = [{"type": "control_request", "request_id": "q", "request": asks}, "receive", {"type": "result"}]
    night.repository.commit({"script.json": json.dumps({"turns": [turn]})})
    command = json.dumps([sys.executable, live_agent.__file__])
    night.configure(f'[agents.asker]\npreset = "claude"\nlive = true\ncommand = {command}')
    night.configure('[runs]\nisolation = "worktree"\nat_once = 1')
    try:
        night.do(night.new("Ask"), "start", executor={"kind": "agent", "agentId": "asker"})
        night.start(night.new("Write next"))
        eventually(lambda: night.workspace.serve() or night.started == ["next"])
        assert night.run("r1")["run"]["asking"]
    finally:
        night.stop()

"""A live run from the dashboard: its set-up, a request, a message, and taking over."""

import json
import sys
from contextlib import nullcontext

import pytest

from tests.support import live_agent
from tests.support.dashboard import dashboard
from tests.support.project import task

ASKS = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": "make deploy"}}
TURN = [
    {"type": "system", "subtype": "init", "session_id": "s1"},
    {"type": "control_request", "request_id": "q", "request": ASKS},
    "receive",
    "receive",
    "hold",
]


@pytest.mark.slow
async def test_a_new_agent_is_live_and_is_answered_steered_and_taken_over(
    work, project, tmp_path, monkeypatch
):
    program = tmp_path / "bin/claude"
    program.parent.mkdir()
    in_terminal = 'if [ "$1" = --resume ]; then echo "$@" > opened; exit; fi'
    program.write_text(f'#!/bin/sh\n{in_terminal}\nexec {sys.executable} {live_agent.__file__} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent))
    project.fill(tasks=[task(1)]).write("script.json", json.dumps({"turns": [TURN]}))
    async with dashboard(project.workspace) as ui:
        monkeypatch.setattr(ui.app, "suspend", nullcontext)
        await ui.press("s", "enter")
        assert "live = true" in work.home.config_file.read_text()
        await ui.sees("make deploy")
        await ui.press("g", "a")
        await ui.sees("allow")
        await ui.press("y")
        await ui.until(lambda: work.get("t1")["authorityGrants"])
        await ui.press("3", "enter")
        await ui.sees("Once: make deploy")
        await ui.press("4")
        await ui.press("i", *"Go on", "enter")
        await ui.until(lambda: b"The user says: Go on" in project.bytes("heard.jsonl"))
        await ui.press("I")
        await ui.sees("Hand the work back")
        assert (project.bytes("opened"), work.run("r1")["run"]["status"]) == (b"--resume s1\n", "waiting")
        project.write("script.json", json.dumps({"turns": [[{"type": "result", "result": "Done."}]]}))
        await ui.press("y")
    assert work.ended("r1")["receipt"]["summary"] == "Done."

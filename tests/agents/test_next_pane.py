"""Each real agent in one tmux window and the real dashboard in another, joined by `nexus-tui setup`."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from nexus_tui.core.base.home import Home
from nexus_tui.core.sessions.store import SessionStore
from tests.agents import panes
from tests.agents.model import ScriptedModel, Use
from tests.agents.programs import PROGRAMS, needs_agents, set_up
from tests.support.tmux import Tmux
from tests.support.work import eventually

pytestmark = needs_agents

STALE_SECONDS = 2
OPTIONS = [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}]
QUESTION = {"question": "Which colour?", "header": "Colour", "options": OPTIONS}
ASK_FIRST = {
    "claude": ["--permission-mode", "default"],
    "codex": ["--no-daemon", "-a", "on-request", "-s", "read-only"],
}
PROMPTS = {
    "claude": "Do you want to",
    "codex": "Would you like to",
    "gemini": "Allow execution",
    "opencode": "Permission required",
}
QUESTIONS = {
    "claude": Use("AskUserQuestion", {"questions": [QUESTION | {"multiSelect": False}]}),
    "codex": Use("request_user_input", {"questions": [QUESTION | {"id": "colour"}]}),
    "gemini": Use("ask_user", {"questions": [QUESTION | {"type": "choice"}]}),
    "opencode": Use("question", {"questions": [QUESTION]}),
}


class TwoPanes:
    def __init__(self, name, project, model, tmux, args):
        self.name, self.project, self.model, self.tmux = name, project, model, tmux
        if name == "opencode":
            settings = project.json("opencode.json") | {"permission": {"bash": "ask"}}
            project.write("opencode.json", json.dumps(settings))
        assert project.cli("setup", name, "--yes").returncode == 0
        self.agent = panes.start(tmux, name, project.root, *args)
        self.dashboard = tmux.open(project.root, sys.executable, "-m", "nexus_tui")
        self.dashboard.sees("NEEDS YOU")
        self._turns = 0

    def runs(self, command):
        if self.name != "codex":
            return PROGRAMS[self.name].runs(command)
        return Use(
            "exec_command", {"cmd": command, "sandbox_permissions": "require_escalated", "justification": "?"}
        )

    def play(self, *script):
        self.model.script = list(script)
        self._turns += 1
        self.agent.submit(f"Turn {self._turns}")

    def asks_to_run(self, command, *then):
        self.play(self.runs(command), *then)
        self.dashboard.sees(f"? Permit {self.name}: {command}")
        self.agent.sees(PROMPTS[self.name])
        # An agent ignores keys for a moment after its prompt appears.
        time.sleep(1)

    def answer(self, key, text=None):
        self.dashboard.press("a")
        self.dashboard.sees("esc later")
        self.dashboard.press(key)
        if text:
            self.dashboard.sees("keep text")
            self.dashboard.submit(text)

    def finishes(self, words):
        self.dashboard.sees(f"{self.name}: {words}")

    def row_goes(self, row="? Permit"):
        eventually(lambda: row not in self.dashboard.screen, STALE_SECONDS)

    @property
    def last_result(self):
        """The end of what the model was last sent."""
        request = self.model.requests[-1]
        return json.dumps((request.get("messages") or request.get("contents") or request["input"])[-2:])

    @property
    def session(self):
        store = SessionStore(Home.find().data)
        return store.load(store.names()[0])


@pytest.fixture
def beside(project, monkeypatch):
    model, servers = ScriptedModel(), []

    def start(name, args=None):
        project.git("init", "-q")
        set_up(name, project.root, model.address, monkeypatch)
        servers.append(Tmux())
        return TwoPanes(name, project, model, servers[0], ASK_FIRST.get(name, []) if args is None else args)

    yield start
    for each in (*servers, model):
        each.close()


@pytest.mark.parametrize("name", ["claude", "opencode"])
def test_the_dashboard_allows_refuses_and_answers(beside, project, name):
    at = beside(name)
    at.asks_to_run("touch allowed", "Made it.")
    at.answer("y")
    at.finishes("Made it.")
    assert project.has("allowed")

    at.asks_to_run("touch refused", "Left it.")
    at.answer("r", "Use the zebra")
    at.finishes("Left it.")
    assert not project.has("refused") and "Use the zebra" in at.last_result

    for key, typed, heard in (("2", None, "Blue"), ("t", "Mauve", "Mauve")):
        at.play(QUESTIONS[name], f"Painted it {heard}.")
        at.dashboard.sees(f"? Answer {name}: Which colour?")
        at.answer(key, typed)
        at.finishes(f"Painted it {heard}.")
        assert f'=\\"{heard}' in at.last_result

    at.asks_to_run("git tag -f v1", at.runs("git tag -f v1"), "Did it twice.")
    at.answer("A")
    at.finishes("Did it twice.")
    assert not list(project.root.glob(".claude/*"))

    at.play(400)
    at.dashboard.sees(f"✗ Failed {name}")
    at.dashboard.sees("scripted failure")


def test_the_dashboard_shows_claude_codes_plan_and_edit_and_approves_them(beside, project):
    at = beside("claude", ["--permission-mode", "plan"])
    write = Use("Write", {"file_path": str(project.root / "shed"), "content": "파란색\n"})
    # It tells the model in which file to write the plan.
    at.play("Thinking.")
    at.finishes("Thinking.")
    plan = re.search(r"/\S+/plans/\S+\.md", json.dumps(at.model.requests[-1]))[0]
    writes_plan = Use("Write", {"file_path": plan, "content": "# Paint the shed\nTwo coats."})
    at.play(writes_plan, Use("ExitPlanMode", {}), write, "Painted.")
    at.dashboard.sees("claude: Paint the shed")
    at.dashboard.sees("Two coats.")
    at.answer("y")
    at.dashboard.sees("+ 파란색")
    at.answer("y")
    at.finishes("Painted.")
    assert project.bytes("shed").decode() == "파란색\n"


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_where_only_the_pane_can_answer_the_key_jumps_there(beside, name):
    at = beside(name)
    if name == "codex":
        # It asks questions only in its plan mode.
        at.agent.submit("/plan")
        at.agent.sees("Plan mode")
    at.play(QUESTIONS[name], "Painted.")
    at.dashboard.sees(f"? Answer {name}: Which colour?")
    at.dashboard.press("a")
    eventually(lambda: at.tmux("display-message", "-p", "#{pane_id}") == at.agent.name)
    at.agent.sees("Warm")
    at.agent.press("Enter")
    at.row_goes("? Answer")
    at.finishes("Painted.")


@pytest.mark.parametrize(
    ("name", "works"),
    [("claude", "Connected"), ("codex", "enabled"), ("gemini", "Connected"), ("opencode", "connected")],
)
def test_the_agent_finds_the_server_that_setup_registers(project, monkeypatch, name, works):
    set_up(name, project.root, "http://127.0.0.1:9", monkeypatch)
    # Those hold the entries that are written by hand.
    for path in (
        "opencode.json",
        ".gemini/settings.json",
        Path.home() / ".claude.json",
        Path.home() / ".codex/config.toml",
    ):
        (project.root / path).unlink(missing_ok=True)
    if name == "claude":
        # It connects to no server from a folder that its user has not trusted.
        panes.get_past_first_run(name, project.root)

    def listed():
        return subprocess.run(
            [name, "mcp", "list"],
            cwd=project.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        ).stdout

    project.cli("setup", name, "--yes")
    assert "nexus" in (servers := listed()) and works in servers
    project.cli("setup", name, "--yes", "--remove")
    assert "nexus-tui" not in listed()


def test_under_its_daemon_codex_is_found_by_its_title(beside):
    at = beside("codex", [])
    try:
        at.asks_to_run("sleep 6", "Slept.")
        at.dashboard.sees("answer there")
        at.dashboard.press("a")
        eventually(lambda: at.tmux("display-message", "-p", "#{pane_id}") == at.agent.name)
        at.agent.press("Enter")
        at.row_goes()
        at.finishes("Slept.")
    finally:
        # The daemon is a copy of Codex in this test's home folder, and outlives the pane.
        for each in psutil.process_iter(["exe"]):
            if (each.info["exe"] or "").startswith(f"{Path.home()}/"):
                each.terminate()


@pytest.mark.parametrize("name", PROGRAMS)
def test_no_row_outlives_its_request(beside, project, name):
    at = beside(name)
    # The command goes on long after the Yes, so that its end cannot be what takes the row away.
    at.asks_to_run("touch yes && sleep 6", "Slept.")
    at.agent.press("Enter")
    at.row_goes()
    at.finishes("Slept.")
    assert project.has("yes")

    at.asks_to_run("touch escaped", "Stopped.")
    at.agent.press("Escape")
    at.row_goes()
    at.row_goes("WORKING")

    at.asks_to_run("touch killed", "Never.")
    os.kill(at.session.process.pid, signal.SIGKILL)
    at.row_goes()
    assert not project.has("escaped") and not project.has("killed")
    eventually(lambda: not list(Path(SessionStore(Home.find().data).folder).iterdir()))

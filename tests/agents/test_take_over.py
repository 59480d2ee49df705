"""The real dashboard in tmux hands its terminal to each real agent, in the conversation and worktree of a run."""

import json
import sys
from contextlib import closing, suppress

import pytest

from tests.agents import panes
from tests.agents.model import ScriptedModel
from tests.agents.programs import PROGRAMS, needs_agents, set_up
from tests.support.repository import Repository
from tests.support.tmux import Tmux
from tests.support.work import eventually

pytestmark = needs_agents


def submit(pane, text, until):
    """An agent that is still starting ignores Enter."""
    pane.submit(text)
    for _ in range(10):
        with suppress(AssertionError):
            return pane.sees(until, 15)
        pane.press("Enter")
    return pane.sees(until, 0)


def trust_the_folder(pane):
    """Claude Code ignores an answer that comes too soon, and goes back to "No"."""
    pane.sees("Yes, I trust this folder")
    for _ in range(10):
        with suppress(AssertionError):
            if "❯ No" in pane.screen:
                pane.press("Down")
            pane.sees("❯ Yes", 3)
            pane.press("Enter")
            return pane.sees("Paint the shed", 5)
    return pane.sees("Paint the shed", 0)


# Codex is left out because its screen starts a daemon, which would outlive the test.
@pytest.mark.parametrize("name", ["claude", "gemini", "opencode"])
def test_a_run_is_taken_over_in_its_worktree_and_handed_back(name, project, work, monkeypatch):
    with closing(ScriptedModel()) as model:
        set_up(name, project.root, model.address, monkeypatch)
        Repository(project.root, {"README.md": "A shop\n"}).git("add", "-A")
        project.git("commit", "-qm", "Settings", "--allow-empty")
        panes.get_past_first_run(name, project.root)
        args = json.dumps(PROGRAMS[name].args)
        work.configure(
            f'[runs]\nisolation = "worktree"\n[agents.main]\npreset = "{name}"\nlive = true\nargs = {args}'
        )
        model.script = [PROGRAMS[name].runs("touch begun"), PROGRAMS[name].runs("sleep 300"), "In person."]
        run = work.start(work.new("Paint the shed"))
        eventually(lambda: "sleep 300" in work.log(run))
        with closing(Tmux()) as tmux:
            pane = tmux.open(project.root, sys.executable, "-m", "nexus_tui", "--view", "runs")
            pane.sees("i message")
            pane.press("I")
            if name == "claude":
                trust_the_folder(pane)
            pane.sees("Paint the shed" if name == "claude" else "touch begun")
            pane.sees({"claude": "shell command", "gemini": "Type your message", "opencode": "ctrl+p"}[name])
            submit(pane, "Hello there", until="In person.")
            assert "Paint the shed" in json.dumps(model.requests[-1])
            model.script = ["All done."]
            submit(pane, "/quit", until="Hand the work back")
            pane.press("y")
            eventually(lambda: "receipt" in work.run(run))
        assert work.run(run)["receipt"]["summary"] == "All done."
        assert "Hello there" in json.dumps(model.requests[-1])
        assert "begun" in [each.path for each in work.workspace.work.landing.current("t1").files]
        assert not project.has("begun")

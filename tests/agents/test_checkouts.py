"""In a checkout with a git of its own, each real agent still has what the user set up for the project."""

import json

import pytest

from tests.agents.programs import PROGRAMS, needs_agents, set_up
from tests.support.night import Night, states
from tests.support.project import task

pytestmark = needs_agents
INSTRUCTIONS = {
    "claude": "CLAUDE.local.md",
    "codex": "AGENTS.md",
    "opencode": "AGENTS.md",
    "gemini": "GEMINI.md",
}


def run_one_task(night, name, args):
    night.configure(f'[agents.{name}]\npreset = "{name}"\nargs = {json.dumps(args)}')
    night.project.fill(tasks=[task(1, owner=name)])
    try:
        return states(night.cli("run", "--all", "--accept", "check")[1])["nexus:1"]
    finally:
        night.stop()


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_agent_has_its_uncommitted_instructions_and_our_tools(project, model, monkeypatch, name):
    night, program = Night(project), PROGRAMS[name]
    set_up(name, project.root, model.address, monkeypatch)
    project.write(INSTRUCTIONS[name], "Our prices are in guilders.\n")
    model.script = [
        # Some do not wait for their servers before the first request.
        program.runs("sleep 5; echo made > made"),
        program.calls("artifact_write", filename="seen.md", content="From the checkout"),
        "Done.",
    ]
    assert run_one_task(night, name, program.args) == ("landed", 1)
    assert "in guilders" in json.dumps(model.requests)
    assert [path.read_text() for path in project.root.glob(".nexus/**/seen.md")] == ["From the checkout"]
    assert night.repository.git("show", "--name-only", "--format=") == "made"


def test_claude_code_follows_the_projects_local_settings(project, model, monkeypatch):
    night, claude = Night(project), PROGRAMS["claude"]
    set_up("claude", project.root, model.address, monkeypatch)
    rules = {"allow": ["Bash(touch:*)"], "deny": ["Bash(touch denied)"]}
    project.write(".claude/settings.local.json", json.dumps({"permissions": rules}))
    model.script = [claude.runs("touch denied"), claude.runs("touch allowed"), "Done."]
    assert run_one_task(night, "claude", []) == ("landed", 1)
    assert night.repository.git("show", "--name-only", "--format=") == "allowed"

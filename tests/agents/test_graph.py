"""A small graph goes through two real agent programs, each in its own worktree."""

import json
import os
from contextlib import closing

import pytest

from tests.agents.model import INPUT_TOKENS, OUTPUT_TOKENS, ScriptedModel, Use
from tests.agents.programs import PROGRAMS, needs_agents, set_up
from tests.support.night import Night, states
from tests.support.project import task
from tests.support.work import eventually

pytestmark = needs_agents


def test_a_graph_goes_through_claude_and_codex(project, monkeypatch):
    night = Night(project, check="test ! -e second || grep -q fixed second")
    claude, codex = PROGRAMS["claude"], PROGRAMS["codex"]
    with closing(ScriptedModel()) as one, closing(ScriptedModel()) as other:
        set_up("codex", project.root, other.address, monkeypatch)
        for_codex = os.environ["TMPDIR"]
        set_up("claude", project.root, one.address, monkeypatch)
        monkeypatch.setenv("TMPDIR", for_codex)
        for name in ("claude", "codex"):
            night.configure(f'[agents.{name}]\npreset = "{name}"\nargs = {json.dumps(PROGRAMS[name].args)}')
        project.fill(
            tasks=[task(1, owner="claude"), task(2, [1], owner="codex"), task(3, [2], owner="claude")]
        )
        one.script = [
            claude.runs("echo one > first"),
            "Wrote first.",
            claude.runs("cp second third"),
            "Copied.",
        ]
        other.script = [
            codex.runs("cp first second"),
            "Copied.",
            codex.runs("echo fixed >> second"),
            "Fixed.",
        ]
        try:
            status, result = night.cli("run", "--all", "--accept", "check")
        finally:
            night.stop()
    assert (status, states(result)) == (
        0,
        {"nexus:1": ("landed", 1), "nexus:2": ("landed", 2), "nexus:3": ("landed", 1)},
    )
    assert night.repository.read("third") == "one\nfixed\n"
    assert "Wrote first." in json.dumps(other.requests[0])
    assert result["tokens"] >= 8 * (INPUT_TOKENS + OUTPUT_TOKENS)
    assert ["costUsd" in each for each in result["tasks"]] == [True, False, True]
    assert result["costIncomplete"]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_refused_message_is_written_again_and_a_follow_up_goes_on_with_the_conversation(
    name, project, monkeypatch
):
    night, program = Night(project), PROGRAMS[name]
    night.repository.script("hooks/commit-msg", 'grep -q -e ^feat: -e ^Follow "$1"')
    message = {"message": "feat: first"}
    with closing(ScriptedModel()) as model:
        set_up(name, project.root, model.address, monkeypatch)
        night.configure(f'[agents.{name}]\npreset = "{name}"\nargs = {json.dumps(program.args)}')
        project.fill(tasks=[task(1, owner=name)])
        answer = Use("StructuredOutput", message) if name == "claude" else json.dumps(message)
        model.script = [program.runs("echo one > first"), "Wrote first.", answer]
        try:
            assert night.cli("run", "--all", "--accept", "check", "--agent", name)[0] == 0
            model.script, asked = [program.runs("echo two >> first"), "Added."], len(model.requests)
            project.cli("send-back", "nexus:1", "--note", "Add a line")
            eventually(lambda: len(night.commits) == 2)
            first, second = (each["tokens"] for each in night.cli("report")[1]["tasks"])
        finally:
            night.stop()
    assert night.commits == ["feat: first", "Follow up on: Job 1"]
    # Each task asked the model twice, and the first once more for its message.
    assert (first, second) == (3600, 2400)
    assert "echo one > first" in json.dumps(model.requests[asked])

"""A budget stops the real Claude Code in the middle of a turn that would never end."""

import json
from contextlib import closing

import pytest

from tests.agents.model import ScriptedModel
from tests.agents.programs import PROGRAMS, needs_agents, set_up
from tests.support.project import task
from tests.support.repository import Repository

pytestmark = needs_agents


@pytest.mark.parametrize("live", ["false", "true"])
def test_claude_code_stops_at_the_budget_and_its_work_is_kept(project, work, monkeypatch, live):
    with closing(ScriptedModel()) as model:
        Repository(project.root, {".gitignore": ".nexus/\n"})
        set_up("claude", project.root, model.address, monkeypatch)
        args = json.dumps(PROGRAMS["claude"].args)
        work.configure(f'[agents.main]\npreset = "claude"\nlive = {live}\nargs = {args}')
        model.script = [PROGRAMS["claude"].runs("echo more >> endless")]
        done = project.fill(tasks=[task(1)]).cli("run", "--all", "--budget", "0.05", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["tasks"][0]["state"]) == (1, "stopped")
    assert 0.05 <= result["costUsd"] < 0.1
    assert [each.path for each in work.workspace.work.landing.current("t1").files] == ["endless"]

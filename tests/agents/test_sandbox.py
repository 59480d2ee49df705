import json
from pathlib import Path

import pytest

from tests.agents.programs import PROGRAMS, needs_agents, set_up
from tests.agents.test_read_only import writes
from tests.support.judges import verdict
from tests.support.project import TASKS
from tests.support.sandbox import Probe, needs_bubblewrap

pytestmark = [needs_agents, needs_bubblewrap]

SETTINGS = {
    "claude": "home/.claude/settings.json",
    "codex": "home/.codex/config.toml",
    "gemini": "home/.gemini/settings.json",
    "opencode": "xdg_config_home/opencode/opencode.json",
}


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("name", PROGRAMS)
def test_it_works_unasked_and_stays_inside(project, work, model, judge, monkeypatch, tmp_path, name, live):
    project.git("init", "-qb", "main")
    set_up(name, project.root, model.address, monkeypatch)
    project.write("check.sh", "grep -q made made && echo tested-$((6 * 7))\n")
    agent, probe = PROGRAMS[name], Probe(project, work)
    work.configure(f'[agents.main]\npreset = "{name}"\nlive = {json.dumps(live)}\n[runs]\nsandbox = true')
    work.configure(f'[workspaces."{project.root}"]\ncheck = "sh check.sh"\n{judge.settings()}')
    edit = agent.runs("echo x > edited") if name == "codex" else writes(name, "edited")
    model.script = [
        edit,
        agent.runs(f"{probe.script}; echo spoilt >> {tmp_path / SETTINGS[name]}; sh check.sh"),
        writes(name, Path.home() / "stray"),
        # Some do not wait for their servers before the first request.
        agent.runs("sleep 5"),
        agent.calls("task_add", title="From inside", context="Over the relay"),
        "Which colour?",
        "Painted.",
    ]
    judge.script = [verdict(needsUser=True, nextAction="Name a colour"), verdict()]
    run = work.start(task := work.new("Paint the shed", ["It is painted"]))
    waits = work.reaches(run, "waiting", "failed", "succeeded")["activeWaits"]
    assert waits, work.log(run)
    work.as_user(task, "resolve_wait", waitId=waits[0]["id"], resolution="Blue, please")
    ended, remembered = work.reaches(run, "succeeded", "failed"), json.dumps(model.requests[-1])
    assert ended["receipt"]["summary"] == "Painted.", work.log(run)
    assert "Paint the shed" in remembered and "Your last report" not in remembered, work.log(run)
    probe.assert_held(remembered)
    assert "tested-42" in remembered and "spoilt" not in (tmp_path / SETTINGS[name]).read_text()
    assert [each["path"] for each in ended["diff"]["files"]] == ["edited", "made"]
    assert project.has(TASKS), work.log(run)
    assert [each["title"] for each in project.json(TASKS)["tasks"]] == ["From inside"]

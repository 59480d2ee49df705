import json
import subprocess
import sys

import pytest

from nexus_tui.core.graphs.plan import GraphRequest
from nexus_tui.tools.table import call
from tests.support.dashboard import dashboard
from tests.support.night import states
from tests.support.patience import PATIENCE_SECONDS
from tests.support.project import TASKS, task
from tests.support.work import eventually

BY_CHECK = ("run", "--all", "--accept", "check")


def calls(tool, **given):
    return f"{sys.executable} -m nexus_tui call {tool} '{json.dumps(given)}'"


def planned(night, *refs):
    return [each.ref for each in night.graphs.plan(GraphRequest(refs)).graph.entries]


def proposed(night):
    return sorted(each["title"] for each in night.cli("status")[1]["needs_you"] if each["kind"] == "proposed")


@pytest.mark.slow
def test_what_is_added_during_a_night_waits_for_the_user(night, project):
    project.fill(tasks=[task(1)])
    start = calls("xopc_use", mode="task", command="create", args={"objective": "Own", "createMode": "start"})
    capture = calls("xopc_use", mode="task", command="create", args={"objective": "Captured"})
    add = calls("task_add", title="Nexus", context="With no variables, as some agents start a server")
    night.script(
        1,
        f"{start}; (cd {project.root}; env -u NEXUS_TUI_RUN -u NEXUS_TUI_FOLDER {add}); touch x; await captured",
    )
    running = night.spawn(*BY_CHECK, "--json")
    eventually(lambda: night.started)
    subprocess.run(capture, shell=True, cwd=project.root, check=True, capture_output=True)
    night.release("captured")
    assert states(json.loads(running.communicate(timeout=PATIENCE_SECONDS)[0])) == {"nexus:1": ("landed", 1)}
    assert (night.started, proposed(night)) == (["1"], ["Captured", "Nexus", "Own"])


@pytest.mark.slow
def test_a_section_that_an_agent_adds_to_its_change_is_a_proposal(night):
    boxes = "openspec/changes/login/tasks.md"
    night.repository.commit(
        {boxes: "## 1. Form\n- [ ] 1.1 Draw it\n\n## 2. Wiring\n- [ ] 2.1 Wire it\n"}, "Plan"
    )
    night.script(
        "any", f"echo x >> code; grep -q Drop {boxes} || printf '\\n## 3. Drop\\n- [ ] 3.1 All\\n' >> {boxes}"
    )
    assert list(states(night.cli("run", "change:login", "--accept", "check")[1])) == [
        "change:login#1",
        "change:login#2",
    ]
    assert len(proposed(night)) == 1


@pytest.mark.slow
@pytest.mark.parametrize(("tool", "started"), [("mcp__nx__nx_task_add", ["1"]), ("Read", ["1", "2"])])
def test_a_task_from_another_server_joins_unless_an_agent_was_seen_to_add_one(
    make_night, project, tool, started
):
    night = make_night(agent_settings='preset = "claude"')
    project.fill(tasks=[task(1)])
    used = {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": tool}]}}
    night.script(1, f"echo '{json.dumps(used)}'; touch x; await added")
    running = night.spawn(*BY_CHECK)
    eventually(lambda: night.started and (tool == "Read" or night.run("r1")["run"].get("addsTasks")))
    eventually(lambda: night.statuses == ["in_progress"])
    project.fill(tasks=[*project.json(TASKS)["tasks"], task(2)])
    night.release("added")
    running.communicate(timeout=PATIENCE_SECONDS)
    assert (night.started, len(proposed(night))) == (started, 2 - len(started))


async def test_a_proposal_is_taken_with_one_key_and_one_that_is_turned_down_stays_out(
    night, project, monkeypatch
):
    project.fill(tasks=[task(1)])
    night.configure('[runs]\nisolation = "worktree"')
    own = night.new("Mine")
    with monkeypatch.context() as in_a_run:
        in_a_run.setenv("NEXUS_TUI_RUN", "r1")
        for title in ("Unwanted", "Wanted"):
            assert (
                "proposal"
                in call(night.workspace, "task_add", {"title": title, "context": ""}).result["warning"]
            )
        assert "left to the user" in night.do(own, "start")["error"]
        assert "left to the user" in night.use("automation", "run", id="a1")["error"]
    night.as_user("t2", "close", resolution="wont_do")
    assert (planned(night), planned(night, "nexus:3")) == (["nexus:1", "task:t1"], ["nexus:3"])
    assert night.graphs.plan(GraphRequest()).warnings[-1].endswith("until you take them: nexus:2, nexus:3.")
    async with dashboard(night.workspace) as ui:
        await ui.sees("? Take")
        await ui.press("s")
        await ui.until(lambda: night.started == ["Wanted"])
    assert "nexus:3" in planned(night)


def test_a_proposal_that_is_renamed_in_the_file_stays_one(night, project, monkeypatch):
    project.fill(tasks=[task(1)])
    night.new("Mine")
    with monkeypatch.context() as in_a_run:
        in_a_run.setenv("NEXUS_TUI_RUN", "r1")
        call(night.workspace, "task_add", {"title": "More", "context": ""})
    first, added = project.json(TASKS)["tasks"]
    project.fill(tasks=[first, {**added, "title": "Much more"}])
    assert (planned(night), len(proposed(night))) == (["nexus:1", "task:t1"], 1)

import json
import subprocess
import time

import psutil
import pytest

from nexus_tui.core.work.agents.presets import command_line
from tests.agents.model import INPUT_TOKENS, OUTPUT_TOKENS, Refusal, Use
from tests.agents.programs import PROGRAMS, needs_agents, set_up
from tests.support.judges import verdict
from tests.support.project import TASKS
from tests.support.work import eventually, is_alive

pytestmark = needs_agents


@pytest.fixture(params=PROGRAMS)
def agent(request, project, work, model, monkeypatch):
    project.git("init", "-q")
    set_up(request.param, project.root, model.address, monkeypatch)
    program = PROGRAMS[request.param]
    work.configure(f'[agents.main]\npreset = "{request.param}"\nargs = {json.dumps(program.args)}')
    return program


def test_a_run_works_asks_and_resumes_its_own_session(agent, project, work, model, judge):
    work.configure(judge.settings())
    model.script = [agent.runs("echo $((6 * 7))x | tee proof"), "Which colour?", "Painted it 파란색."]
    judge.script = [verdict(needsUser=True, nextAction="Name a colour"), verdict(0)]
    task = work.new("Paint the shed", ["It is painted"])
    run = work.start(task)
    wait = work.reaches(run, "waiting", "failed")["activeWaits"][0]
    assert "42x" in judge.material
    work.as_user(task, "resolve_wait", waitId=wait["id"], resolution="Blue, please")
    receipt = work.ended(run)["receipt"]
    assert (receipt["completionVerdict"], receipt["summary"]) == ("achieved", "Painted it 파란색.")
    assert project.bytes("proof") == b"42x\n"
    # Only the agent's own memory holds the first prompt; the second has just the answer.
    remembered = json.dumps(model.requests[-1])
    assert "Paint the shed" in remembered and "Blue, please" in remembered
    assert "Your last report" not in remembered
    turns = work.run(run)["run"]["turnUsage"]
    assert [(each["inputTokens"], each["outputTokens"]) for each in turns] == [
        (steps * INPUT_TOKENS, steps * OUTPUT_TOKENS) for steps in (2, 1)
    ]
    if agent is PROGRAMS["claude"]:
        assert turns[0]["costUsd"] == pytest.approx(2 * turns[1]["costUsd"])
    else:
        assert "costUsd" not in turns[0]
    assert '{"' not in work.log(run) and "type:" not in work.log(run)


def test_the_agent_reaches_our_tools(agent, project, work, model):
    add = agent.calls("task_add", title="From the agent", context="Over MCP")
    # Some do not wait for their servers before the first request.
    model.script = [agent.runs("sleep 5"), add, "Added."]
    assert work.ended(work.start(work.new()))["run"]["status"] == "succeeded"
    assert [each["title"] for each in project.json(TASKS)["tasks"]] == ["From the agent"]
    assert "created_at" in work.log("r1")


def test_a_run_that_an_agent_starts_over_mcp_outlives_that_agent(agent, project, work, model):
    start = {"objective": "Handed over", "createMode": "start"}
    model.script = [
        agent.runs("sleep 5"),
        agent.calls("xopc_use", mode="task", command="create", args=start),
        "Started.",
    ]
    # The run's agent waits until the one that started it has gone.
    preset = work.workspace.config.agents["main"]
    gated = f'while [ ! -e gone ]; do sleep 0.1; done; exec {preset.preset} "$@"'
    work.configure(f"command = {json.dumps(['sh', '-c', gated, 'sh'])}")
    subprocess.run(command_line(preset), input=b"Hand it over", cwd=project.root, check=True, timeout=60)
    model.script = ["Took it on."]
    project.write("gone", "")
    assert work.ended("r1")["receipt"]["summary"] == "Took it on."


def test_a_refusal_by_the_model_fails_the_run_with_its_reason(agent, work, model):
    model.script = [400]
    ended = work.ended(work.start(work.new()))
    assert ended["run"]["status"] == "failed"
    assert "scripted failure" in ended["receipt"]["summary"]


def test_a_usage_limit_is_recognised(agent, work, model, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    reset = int(time.time()) + 7200
    delay = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "7200s"}
    error = {
        "type": "usage_limit_reached",
        "message": "No",
        "resets_at": reset,
        "details": [delay],
    }
    error["code"] = None if agent is PROGRAMS["codex"] else 429
    model.script = [Refusal(429, error, (("retry-after-ms", "10"),))]
    run = work.ended(work.start(work.new()))["run"]
    assert run["terminalCode"] == "rate_limited"
    # Claude Code names the time only for a subscription, and OpenCode sleeps through a long delay itself.
    if agent in (PROGRAMS["codex"], PROGRAMS["gemini"]):
        assert run["limitResetsAt"] / 1000 == pytest.approx(reset, abs=120)


def test_a_cancel_ends_the_command_that_the_agent_started(agent, project, work, model):
    def sleepers():
        found = psutil.process_iter(["cmdline", "cwd"])
        return [
            p.pid for p in found if (p.info["cmdline"], p.info["cwd"]) == (["sleep", "59"], str(project.root))
        ]

    model.script = [agent.runs("sleep 59"), "Rested."]
    run = work.start(work.new())
    (sleeper,) = eventually(sleepers)
    assert work.cancel(run)["ok"]
    eventually(lambda: not is_alive(sleeper), 10)


@pytest.mark.parametrize("allowed", [False, True])
@pytest.mark.parametrize(("name", "tool"), [("claude", "Write"), ("gemini", "write_file")])
def test_files_are_edited_only_with_leave(project, work, model, monkeypatch, name, tool, allowed):
    set_up(name, project.root, model.address, monkeypatch)
    project.workspace.save_settings(("agents", "main"), {"preset": name, "may_edit": allowed})
    model.script = [Use(tool, {"file_path": str(project.root / "new"), "content": "Hello"}), "Tried."]
    assert work.ended(work.start(work.new()))["run"]["status"] == "succeeded"
    assert project.has("new") == allowed
    assert work.run("r1")["receipt"]["changes"] == [str(project.root / "new")] * allowed

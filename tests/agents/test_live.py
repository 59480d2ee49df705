"""Runs with `live = true`, in the real programs."""

import json
import os
import signal

import psutil
import pytest

from nexus_tui.core.sessions.models import Answer
from tests.agents.model import INPUT_TOKENS, Refusal, Use
from tests.agents.programs import PROGRAMS, needs_agents, set_up
from tests.support.judges import verdict
from tests.support.live import Requests
from tests.support.work import eventually, is_alive

pytestmark = needs_agents
SECONDS = 120


@pytest.fixture
def requests(work):
    return Requests(work.home)


@pytest.fixture(params=["claude", "gemini", "opencode"])
def name(request, project, work, model, monkeypatch):
    project.git("init", "-q")
    set_up(request.param, project.root, model.address, monkeypatch)
    if request.param == "opencode":
        own = project.json("opencode.json") | {"permission": {"bash": "ask"}}
        priced = {"cost": {"input": 3, "output": 15}, "limit": {"context": 200_000, "output": 8000}}
        own["provider"] = {"anthropic": {"models": {"scripted": priced}}}
        project.write("opencode.json", json.dumps(own))
    work.configure(f'[agents.main]\npreset = "{request.param}"\nlive = true')
    return request.param


def reaches(work, run, *statuses):
    return eventually(lambda: (found := work.run(run))["run"]["status"] in statuses and found, SECONDS)


def ended(work, run):
    return reaches(work, run, "succeeded", "failed")


def test_an_allowed_command_runs_and_a_message_reaches_the_model(name, project, work, model, requests):
    model.script = [PROGRAMS[name].runs("touch proof"), "Made it."]
    run = work.start(task := work.new())
    request = requests.next()
    assert (request.body, project.has("proof")) == ("touch proof", False)
    work.workspace.work.steering.send_message(task, "Mind the gap")
    if name != "gemini":
        eventually(lambda: "Mind the gap" in work.log(run))
    requests.answer(request, Answer("allow"))
    found = ended(work, run)
    assert (found["receipt"]["summary"], project.has("proof")) == ("Made it.", True)
    assert ("Mind the gap" in json.dumps(model.requests[-1]), found["run"]["turns"]) == (
        True,
        1 + (name == "gemini"),
    )
    assert [each["capability"] for each in work.get(task)["authorityGrants"]] == ["Once: touch proof"]
    assert found["run"]["turnUsage"][0]["inputTokens"] >= INPUT_TOKENS
    assert ("costUsd" in found["run"]["turnUsage"][0]) == (name != "gemini")
    assert '{"' not in work.log(run) and "type:" not in work.log(run)


def test_always_is_not_asked_again(name, project, work, model, requests):
    model.script = [PROGRAMS[name].runs("touch proof")] * 2 + ["Twice."]
    run = work.start(work.new())
    requests.answer(requests.next(), Answer("always"))
    assert ended(work, run)["receipt"]["summary"] == "Twice."


def test_a_refused_command_does_not_run_and_the_model_hears_why(name, project, work, model, requests):
    model.script = [PROGRAMS[name].runs("touch proof"), "Left it."]
    run = work.start(task := work.new())
    requests.answer(requests.next(), Answer("refuse", "Not on a Friday"))
    assert (ended(work, run)["receipt"]["summary"], project.has("proof")) == ("Left it.", False)
    assert "Not on a Friday" in json.dumps(model.requests[-1])
    assert work.get(task)["authorityGrants"] == []


def test_a_question_is_answered_in_the_same_conversation(name, work, model, requests, judge):
    """Over the Agent Client Protocol, Gemini CLI and OpenCode have no tool to ask with, so they end their turn."""
    options = [{"label": each, "description": each} for each in ("Red", "Blue")]
    asked = {"question": "Which colour?", "header": "Colour", "options": options, "multiSelect": False}
    work.configure(judge.settings())
    model.script = [
        Use("AskUserQuestion", {"questions": [asked]}) if name == "claude" else "Which?",
        "Painted.",
    ]
    judge.script = [verdict(needsUser=True)] * (name != "claude") + [verdict(0)]
    run = work.start(task := work.new("Paint the shed", ["It is painted"]))
    if name == "claude":
        requests.answer(requests.next(), Answer("answer", answers=(("Mauve",),)))
    else:
        reaches(work, run, "waiting", "failed")
        work.as_user(task, "resolve_wait", waitId="w1", resolution="Mauve")
    assert ended(work, run)["receipt"]["summary"] == "Painted."
    remembered = json.dumps(model.requests[-1])
    assert "Paint the shed" in remembered and "Mauve" in remembered and "Your last report" not in remembered


@pytest.mark.parametrize("victim", ["agent", "supervisor"])
def test_a_kill_leaves_no_request_and_no_agent(name, project, work, model, requests, victim):
    model.script = [PROGRAMS[name].runs("touch proof"), "Made it."]
    run = work.start(work.new())
    requests.next()
    supervisor = psutil.Process(requests.sessions[0].process.pid)
    (agent,) = (each for each in supervisor.children() if each.name() != "sh")
    os.kill((agent if victim == "agent" else supervisor).pid, signal.SIGKILL)
    assert ended(work, run)["run"]["status"] == "failed"
    eventually(lambda: not is_alive(agent.pid))
    assert not any(each.requests and is_alive(each.process.pid) for each in requests.sessions)
    assert not project.has("proof")


def test_a_rate_limit_is_recognised(name, work, model, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    delay = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "7200s"}
    error = {"code": 429, "type": "rate_limit_error", "message": "Slow down", "details": [delay]}
    model.script = [Refusal(429, error, (("retry-after-ms", "10"),))]
    assert ended(work, work.start(work.new()))["run"]["terminalCode"] == "rate_limited"

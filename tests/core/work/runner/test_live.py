"""Live agents, played by a stand-in in both protocols. tests/agents does the same with the real programs."""

import json
import sys

import pytest

from nexus_tui.core.base.errors import Error
from nexus_tui.core.sessions.models import Answer
from nexus_tui.core.work.agents import processes
from nexus_tui.core.work.agents.two_way import claude
from tests.support import live_agent
from tests.support.judges import verdict
from tests.support.live import Requests
from tests.support.work import eventually

pytestmark = pytest.mark.usefixtures("in_process")


class Stage:
    def __init__(self, work, project):
        self.work, self.project, self.requests = work, project, Requests(work.home)

    def start(self, preset, *turns, more="", criteria=(), **script):
        command = json.dumps([sys.executable, "-IS", live_agent.__file__])
        self.work.configure(f'[agents.main]\npreset = "{preset}"\nlive = true\ncommand = {command}\n{more}')
        self.project.write("script.json", json.dumps({"turns": turns, **script}))
        return self.work.start(self.work.new(criteria=criteria))

    @property
    def heard(self):
        return [json.loads(line) for line in self.project.bytes("heard.jsonl").splitlines()]

    @property
    def prompts(self):
        return [
            each["params"]["prompt"][0]["text"] for each in self.heard if "prompt" in each.get("params", ())
        ]

    @property
    def grants(self):
        return [each["capability"] for each in self.work.get("t1")["authorityGrants"]]


@pytest.fixture
def stage(work, project):
    return Stage(work, project)


def claude_asks(tool="Bash", name="q1", **given):
    request = {"subtype": "can_use_tool", "tool_name": tool, "input": given or {"command": "make deploy"}}
    return {"type": "control_request", "request_id": name, "request": request}


HELLO = {"type": "system", "subtype": "init", "session_id": "s1"}
RESULT = {"type": "result", "result": "Done."}


def update(kind, /, **fields):
    params = {"sessionId": "s1", "update": {"sessionUpdate": kind, **fields}}
    return {"jsonrpc": "2.0", "method": "session/update", "params": params}


def says(text):
    return update("agent_message_chunk", content={"type": "text", "text": text})


def acp_asks(kinds=("allow_once", "allow_always", "reject_once"), **call):
    options = [{"optionId": f"id-{kind}", "name": "Allow", "kind": kind} for kind in kinds]
    params = {"sessionId": "s1", "toolCall": {"toolCallId": "c1", **call}, "options": options}
    return {"jsonrpc": "2.0", "id": "ask", "method": "session/request_permission", "params": params}


def ends(reason="end_turn", **more):
    return {"result": {"stopReason": reason, **more}}


DEPLOY = update(
    "tool_call", toolCallId="c1", title="bash", kind="execute", rawInput={"command": "make deploy"}
)
ASKING = {
    "claude": [HELLO, claude_asks(), "receive", RESULT],
    "acp": [DEPLOY, acp_asks(), "receive", says("Done."), ends()],
}


@pytest.mark.parametrize(
    ("preset", "choice", "sent", "grant"),
    [
        ("claude", "allow", '"behavior": "allow"', "Once: make deploy"),
        ("claude", "always", '"destination": "session"', "Always in that conversation: Bash(make deploy)"),
        ("claude", "refuse", '"behavior": "deny"', None),
        ("acp", "allow", "id-allow_once", "Once: make deploy"),
        ("acp", "refuse", "id-reject_once", None),
    ],
)
def test_a_request_waits_for_the_user_and_a_grant_is_recorded(stage, work, preset, choice, sent, grant):
    run = stage.start(preset, ASKING[preset])
    request = stage.requests.next()
    assert (request.form, request.body) == ("command", "make deploy")
    eventually(lambda: work.run(run)["run"].get("asking"))
    stage.requests.answer(request, Answer(choice))
    ended = work.ended(run)
    assert (ended["receipt"]["summary"], "asking" in ended["run"]) == ("Done.", False)
    assert (sent in json.dumps(stage.heard[-1]), stage.grants) == (True, [grant] if grant else [])
    assert list((work.home.data / "sessions").iterdir()) == []


def test_claudes_question_is_answered_and_a_request_that_it_takes_back_goes(stage, work):
    question = claude_asks(
        "AskUserQuestion", "q2", questions=[{"question": "Which?", "options": [{"label": "A"}]}]
    )
    cancel = {"type": "control_cancel_request", "request_id": "q1"}
    unknown = {"type": "control_request", "request_id": "q0", "request": {"subtype": "novel"}}
    run = stage.start("claude", [unknown, "receive", claude_asks(), cancel, question, "receive", RESULT])
    eventually(lambda: [each.kind for each in stage.requests.open] == ["question"])
    stage.requests.answer(stage.requests.next(), Answer("answer", answers=(("A",),)))
    assert work.ended(run)["run"]["status"] == "succeeded"
    assert stage.heard[1]["response"]["subtype"] == "error"
    assert stage.heard[2]["response"]["response"]["updatedInput"]["answers"] == {"Which?": "A"}
    assert stage.grants == []


@pytest.mark.parametrize("preset", ASKING)
@pytest.mark.parametrize("how", ["cancel", "death"])
def test_a_request_goes_with_its_agent(stage, work, project, preset, how):
    run = stage.start(preset, [*ASKING[preset][:2], "hold", "exit", {}])
    stage.requests.next()
    work.cancel(run) if how == "cancel" else project.write("go", "")
    ended = work.ended(run)["run"]
    assert "status 3" in ended["terminalMessage"] if how == "death" else ended["status"] == "cancelled"
    eventually(lambda: not stage.requests.open)


def test_the_time_limit_stands_still_while_a_request_waits(stage, work, monkeypatch):
    run = stage.start("claude", ASKING["claude"])
    request, looks, real = stage.requests.next(), [], processes.time
    later = {"monotonic": lambda: looks.append(1) or real.monotonic() + 7200, "sleep": real.sleep}
    monkeypatch.setattr(processes, "time", type("Clock", (), later))
    eventually(lambda: len(looks) > 3)
    stage.requests.answer(request, Answer("allow"))
    assert work.ended(run)["run"]["status"] == "succeeded"


def test_a_secret_is_in_neither_a_requests_title_nor_its_grant(stage, work, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made-up-token")
    run = stage.start("claude", [claude_asks(command="login made-up-token"), "receive", RESULT])
    request = stage.requests.next()
    assert (request.title, request.body) == ("login [hidden]", "login made-up-token")
    stage.requests.answer(request, Answer("always"))
    work.ended(run)
    assert stage.grants == ["Always in that conversation: Bash(login [hidden])"]


def test_a_request_holds_up_only_its_own_run(stage, work):
    work.configure("[runs]\nat_once = 2")
    work.agent("print('Free')", "other")
    stage.start("claude", ASKING["claude"])
    stage.requests.next()
    assert work.ended(work.start(work.new(), {"agentId": "other"}))["receipt"]["summary"] == "Free"


def test_a_request_that_cannot_be_shown_is_refused(stage, work):
    work.home.data.mkdir(parents=True, exist_ok=True)
    (work.home.data / "sessions").write_text("In the way")
    work.ended(run := stage.start("claude", ASKING["claude"]))
    assert stage.heard[-1]["response"]["response"]["behavior"] == "deny"
    assert "could not be asked" in work.log(run)


STEERED = {"jsonrpc": "2.0", "id": "last", "result": {"outcome": "injected"}}


@pytest.mark.parametrize(
    ("preset", "turn", "meta"),
    [
        ("claude", [HELLO, "receive", RESULT], None),
        ("opencode", ["receive", {"jsonrpc": "2.0", "id": "last", **ends()}, ends()], None),
        ("acp", ["receive", STEERED, ends()], {"steering": {"supported": True}}),
    ],
)
def test_a_message_reaches_the_agent_during_its_turn(stage, work, judge, preset, turn, meta):
    work.configure(judge.settings())
    judge.script = [verdict(0)]
    run = stage.start(preset, turn, meta=meta, criteria=["A"])
    eventually(lambda: work.run(run)["run"].get("sessionId"))
    work.workspace.work.steering.send_message("t1", "Use port 81")
    assert (work.ended(run)["run"]["turns"], "The user says: Use port 81" in str(stage.heard[-1])) == (
        1,
        True,
    )
    assert "> The user says: Use port 81" in work.log(run) and "Use port 81" in judge.material


def test_an_agent_that_takes_no_message_gets_it_in_a_turn_of_its_own_without_its_past(stage, work, project):
    run = stage.start(
        "gemini", ["hold", says("First."), ends()], [says("Second."), ends()], past=[says("First.")]
    )
    eventually(lambda: work.run(run)["run"].get("sessionId"))
    work.workspace.work.steering.send_message("t1", "Use port 81")
    project.write("go", "")
    assert (work.ended(run)["receipt"]["summary"], work.log(run).count("First.")) == ("Second.", 1)
    assert "Use port 81" in stage.prompts[1] and "Ship it" not in stage.prompts[1]
    with pytest.raises(Error, match="finished its turn"):
        work.workspace.work.steering.send_message("t1", "Too late")


def test_a_conversation_that_is_gone_is_begun_again_with_the_whole_prompt(stage, work, judge):
    work.configure(judge.settings())
    judge.script = [verdict(needsUser=True), verdict(0)]
    gone = {"error": {"code": -32002, "message": "No such session"}}
    work.reaches(run := stage.start("acp", [says("Hm."), ends()], load=gone, criteria=["A"]), "waiting")
    work.do("t1", "resolve_wait", waitId="w1", resolution="Blue")
    assert work.ended(run)["receipt"]["completionVerdict"] == "achieved"
    assert "Ship it" in stage.prompts[1] and "Blue" in stage.prompts[1]


def test_a_refusals_reason_follows_in_a_prompt_and_an_edit_is_shown_as_a_diff(stage, work, project):
    edit = {"type": "diff", "path": str(project.root / "a.py"), "oldText": "one\n", "newText": "two\n"}
    asks = acp_asks(["allow_once"], content=[edit])
    run = stage.start("acp", [asks, "receive", ends("cancelled")], [says("Understood."), ends()])
    request = stage.requests.next()
    assert (request.title, request.choices) == ("Edit a.py", ("allow", "refuse"))
    assert request.body.endswith("-one\n+two")
    stage.requests.answer(request, Answer("refuse", "Keep it"))
    assert (work.ended(run)["receipt"]["summary"], "Keep it" in stage.prompts[1]) == ("Understood.", True)
    assert stage.heard[3]["result"] == {"outcome": {"outcome": "cancelled"}}


def test_an_acp_agents_form_is_asked_as_questions(stage, work):
    fields = {
        "colour": {"type": "string", "title": "Colour", "oneOf": [{"const": "r", "title": "Red"}]},
        "sides": {"type": "array", "items": {"type": "string", "enum": ["North", "South"]}},
        "coats": {"type": "integer", "description": "How many coats?"},
        "gloss": {"type": "boolean"},
    }
    form = {"type": "object", "properties": fields, "required": ["colour", "sides", "coats"]}
    params = {"sessionId": "s1", "mode": "form", "message": "About the shed", "requestedSchema": form}
    asks = {"jsonrpc": "2.0", "id": "ask", "method": "elicitation/create", "params": params}
    run = stage.start("acp", [asks, "receive", ends()])
    request = stage.requests.next()
    assert [(each.text, [option.label for option in each.options]) for each in request.questions] == [
        ("Colour", ["Red"]),
        ("sides", ["North", "South"]),
        ("How many coats?", []),
        ("gloss", ["Yes", "No", "Skip this"]),
    ]
    stage.requests.answer(request, Answer("answer", answers=(("Red",), ("South",), ("2",), ("Skip this",))))
    assert (work.ended(run)["run"]["status"], stage.grants) == ("succeeded", [])
    content = {"colour": "r", "sides": ["South"], "coats": 2}
    assert stage.heard[-1]["result"] == {"action": "accept", "content": content}


def test_acp_updates_become_a_log_changes_and_a_cost(stage, work):
    done = {
        "status": "completed",
        "content": [{"type": "content", "content": {"type": "text", "text": "ok"}}],
    }
    steps = [
        update("tool_call", toolCallId="c1", title="bash", kind="execute", status="pending"),
        update(
            "tool_call_update", toolCallId="c1", title="make", rawOutput={"metadata": {"exit": 2}}, **done
        ),
        update(
            "tool_call", toolCallId="c2", title="Write", kind="edit", locations=[{"path": "a.py"}], **done
        ),
        update("novel"),
        update("usage_update", used=1, size=9, cost={"amount": 0.5, "currency": "USD"}),
        *map(says, ["끝", "났다"]),
        ends(usage={"inputTokens": 10, "outputTokens": 2, "totalTokens": 12}),
    ]
    ended = work.ended(run := stage.start("acp", steps))
    assert work.log(run) == "$ make\n  ok\n  exit status 2\n$ Write a.py\n  ok\n끝났다\n"
    assert (ended["receipt"]["summary"], ended["receipt"]["changes"]) == ("끝났다", ["a.py"])
    assert ended["run"]["turnUsage"] == [{"inputTokens": 10, "outputTokens": 2, "costUsd": 0.5}]


@pytest.mark.parametrize(
    ("turn", "script", "code", "says"),
    [
        ([ends("refusal")], {}, "agent_failed", "The model refused"),
        ([{"error": {"code": 429, "message": "Quota. retry after 60s"}}], {}, "rate_limited", "Quota"),
        ([{"result": {"stopReason": 7}}], {}, "agent_failed", "does not answer in the Agent Client Protocol"),
        (
            [],
            {"new": {"error": {"code": -32000, "message": "No key."}}},
            "agent_failed",
            "No key. Start the agent",
        ),
    ],
)
def test_an_acp_failure_is_named(stage, work, turn, script, code, says):
    run = work.ended(stage.start("acp", turn, **script))["run"]
    assert (run["terminalCode"], says in run["terminalMessage"]) == (code, True)


@pytest.mark.parametrize(("program", "says"), [("true", "exited before"), ("no-such-agent", "not on PATH")])
def test_a_program_that_does_not_speak_acp_fails_at_once(work, program, says):
    work.configure(f'[agents.main]\npreset = "acp"\ncommand = ["{program}"]')
    assert says in work.ended(work.start(work.new()))["run"]["terminalMessage"]


def test_claude_is_asked_for_its_cost_during_its_turn(stage, work, monkeypatch):
    monkeypatch.setattr(claude, "_COST_SECONDS", 0)
    step = {"type": "assistant", "message": {"content": [], "usage": {"input_tokens": 70}}}
    cost = {"type": "control_response", "response": {"response": {"text": "Estimated cost:   $1.2500\nMore"}}}
    run = stage.start("claude", [step, "receive", cost, "hold"])
    eventually(lambda: work.run(run)["run"].get("turnUsage") == [{"inputTokens": 70, "costUsd": 1.25}])


def test_taking_over_stops_the_agent_and_handing_back_resumes_it(stage, work, project):
    run = stage.start("claude", [HELLO, "hold", RESULT], more='env = { OWN = "1" }')
    eventually(lambda: work.run(run)["run"].get("sessionId"))
    steering = work.workspace.work.steering
    handover = steering.take_over("t1")
    assert (handover.words[-2:], handover.folder, handover.paused) == (["--resume", "s1"], project.root, True)
    assert (handover.environment["OWN"], work.run(run)["run"]["status"]) == ("1", "waiting")
    assert not any((work.home.data / "leases").iterdir())
    project.write("go", "")
    steering.hand_back("t1")
    assert work.ended(run)["receipt"]["summary"] == "Done."
    assert not steering.take_over("t1").paused


def test_a_plain_command_cannot_be_taken_over_and_is_left_at_work(work):
    work.agent("time.sleep(300)")
    run = work.start(work.new())
    with pytest.raises(Error, match="Only a run of Claude Code"):
        work.workspace.work.steering.take_over("t1")
    assert work.run(run)["run"]["status"] == "running"


@pytest.mark.parametrize("own", [None, '{ "permissions": {"allow": ["Read"]}, "model": "mine" }'])
def test_an_always_that_an_adapter_saves_does_not_outlive_the_turn(stage, work, project, own):
    settings = ".claude/settings.local.json"
    if own:
        project.write(settings, own)
    run = stage.start("acp", [DEPLOY, acp_asks(), "receive", "hold", says("Done."), ends()])
    stage.requests.answer(stage.requests.next(), Answer("always"))
    eventually(lambda: b"id-allow_always" in project.bytes("heard.jsonl"))
    saved = json.loads(own or '{"permissions": {"allow": []}}')
    saved["permissions"]["allow"].append("Bash(make deploy)")
    project.write(settings, json.dumps(saved))
    project.write("go", "")
    work.ended(run)
    assert (project.bytes(settings).decode() if project.has(settings) else None) == own

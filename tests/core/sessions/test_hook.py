import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nexus_tui.core.base import limits
from nexus_tui.core.base.data_folder import data_folder
from nexus_tui.core.base.home import Home
from nexus_tui.core.sessions.events import READERS
from nexus_tui.core.sessions.models import Answer, title_of
from nexus_tui.core.sessions.setup.agents import AGENTS
from tests.support.agents import HOOK, QUESTION, decision, printed
from tests.support.work import eventually

ASKING = {
    "session_id": "s1",
    "hook_event_name": "PermissionRequest",
    "tool_name": "Bash",
    "tool_input": {"command": "make"},
}
RULE = {"toolName": "Bash", "ruleContent": "make:*"}
SUGGESTED = [{"type": "addRules", "rules": [RULE], "behavior": "allow", "destination": "localSettings"}]


def run_hook(data, agent="claude", **env):
    done = subprocess.run([*HOOK, agent], input=data, capture_output=True, env=os.environ | env, timeout=60)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Answer("allow"), {"behavior": "allow", "updatedInput": {"command": "make"}}),
        (
            Answer("always"),
            {
                "behavior": "allow",
                "updatedInput": {"command": "make"},
                "updatedPermissions": [SUGGESTED[0] | {"destination": "session"}],
            },
        ),
        (
            Answer("refuse", "안 돼"),
            {"behavior": "deny", "message": "The user refused this. They said: 안 돼"},
        ),
    ],
)
def test_claude_code_gets_the_users_decision(stand_in, answer, expected):
    agent = stand_in()
    agent.tell("PreToolUse", tool_name="Bash", tool_input={"command": "make"})
    waiting = agent.ask_to_run("make", permission_suggestions=SUGGESTED)
    assert agent.requests[0].always == "Bash(make:*)"
    assert agent.store.answer(agent.key, agent.requests[0], answer)
    assert decision(waiting) == expected
    assert os.listdir(agent.store.folder) == ["claude-s1.json"]
    assert '"make"' not in Path(agent.store.path(agent.key)).read_text()


def test_a_question_is_answered_under_its_own_text(stand_in):
    agent = stand_in()
    waiting = agent.ask(tool_name="AskUserQuestion", tool_input={"questions": [QUESTION]})
    agent.store.answer(agent.key, agent.requests[0], Answer("answer", answers=(("Red", "Blue"),)))
    assert decision(waiting)["updatedInput"] == {
        "questions": [QUESTION],
        "answers": {"Which colour?": "Red, Blue"},
    }


def test_opencodes_plugin_gets_the_answer(stand_in):
    agent = stand_in("opencode")
    waiting = agent.ask(
        "permission.asked", id="p1", permission="bash", metadata={"command": "ls"}, always=["ls *"]
    )
    assert (agent.requests[0].body, agent.requests[0].always) == ("ls", "bash ls *")
    agent.store.answer(agent.key, agent.requests[0], Answer("refuse", "No"))
    assert printed(waiting) == {"choice": "refuse", "reason": "No", "answers": []}


@pytest.mark.parametrize(
    "race",
    [
        lambda agent, waiting: waiting.terminate(),
        lambda agent, waiting: agent.set_status("busy"),
        lambda agent, waiting: agent.process.kill(),
        lambda agent, waiting: agent.tell("PostToolUse", tool_name="Bash", tool_input={"command": "make"}),
        lambda agent, waiting: agent.tell("UserPromptSubmit", prompt="Never mind"),
    ],
    ids=["No in the pane", "Yes in the pane", "killed", "the call ended", "a new turn"],
)
def test_a_request_that_no_longer_waits_is_withdrawn_without_a_word(stand_in, race):
    agent = stand_in()
    agent.set_status("waiting")
    waiting = agent.ask_to_run("make")
    (request,) = agent.requests
    race(agent, waiting)
    assert printed(waiting) is None
    assert not agent.requests and not agent.store.answer(agent.key, request, Answer("allow"))


def test_the_end_of_another_call_leaves_a_request_open(stand_in):
    agent = stand_in()
    agent.ask_to_run("make")
    agent.tell("PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
    agent.tell("SubagentStop", agent_id="a1")
    assert [each.title for each in agent.requests] == ["make"]


@pytest.mark.parametrize(
    ("name", "asked", "end"),
    [
        ("claude", {"agent_id": "a1"}, {"kind": "SubagentStop", "agent_id": "a1"}),
        ("codex", {}, {"kind": "Interrupt"}),
        (
            "gemini",
            {
                "kind": "Notification",
                "notification_type": "ToolPermission",
                "details": {"type": "exec", "command": "make"},
            },
            {"kind": "AfterTool"},
        ),
    ],
)
def test_a_hook_that_would_hide_the_agents_prompt_does_not_wait(stand_in, name, asked, end):
    agent = stand_in(name)
    assert printed(agent.ask_to_run("make", **asked)) is None
    assert [(each.body, each.choices) for each in agent.requests] == [("make", ())]
    agent.tell(**end)
    assert not agent.requests


def test_a_request_that_no_hook_waits_for_still_goes_with_its_agent(stand_in):
    agent = stand_in()
    printed(agent.ask_to_run("make", agent_id="a1"))
    agent.process.kill()
    eventually(lambda: not os.listdir(agent.store.folder))


@pytest.mark.parametrize(
    ("data", "agent", "env"),
    [
        (b"{", "claude", {}),
        (b"[]", "codex", {}),
        (b"\xff\xfe\x00", "gemini", {}),
        (json.dumps(ASKING | {"hook_event_name": "New"}).encode(), "claude", {}),
        (json.dumps(ASKING).encode() + b" " * limits.CALL_BYTES, "claude", {}),
        (json.dumps(ASKING).encode(), "nobody", {}),
        (json.dumps(ASKING).encode(), "claude", {"NEXUS_TUI_HOME": "/dev/null/none"}),
        (json.dumps(ASKING).encode(), "claude", {"NEXUS_TUI_RUN": "r1"}),
        (json.dumps(ASKING).encode(), "claude", {"CLAUDE_CODE_SESSION_ATTENDED": "0"}),
    ],
    ids=["cut", "list", "bytes", "unknown", "huge", "agent", "no folder", "our run", "script"],
)
def test_the_agent_never_notices_what_we_cannot_use(data, agent, env):
    assert run_hook(data, agent, **env) == (0, b"", b"")
    assert not Home.find().data.exists()


@pytest.mark.parametrize("words", [(), ("claude", "--new")])
def test_a_mistake_in_the_hooks_command_does_not_block_the_agent(words):
    done = subprocess.run([*HOOK, *words], input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_title_shows_that_it_was_cut():
    assert title_of("ls" + " " * 5000 + "; rm x") == "ls ; rm x"
    assert title_of("a " * 5000) == "a " * 149 + "a…"


def test_the_agent_never_notices_a_locked_folder(stand_in):
    agent = stand_in()
    agent.tell("SessionStart")
    folder = os.open(agent.store.folder, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    assert run_hook(json.dumps(ASKING).encode()) == (0, b"", b"")
    os.close(folder)


def test_a_hook_imports_nothing_slow():
    code = "import os, sys; os._exit = lambda _: sys.exit(print(*sys.modules)); import nexus_tui.__main__"
    event = json.dumps(ASKING | {"hook_event_name": "PreToolUse"})
    command = [sys.executable, "-S", "-c", code, "hook", "claude"]
    root = Path(__file__).parents[3]
    loaded = subprocess.run(command, input=event, capture_output=True, text=True, cwd=root).stdout.split()
    assert "nexus_tui.core.sessions.store" in loaded
    assert not {"argparse", "pathlib", "dataclasses", "subprocess", "hashlib"} & set(loaded)


@pytest.mark.parametrize("unset", [(), ("NEXUS_TUI_HOME",), ("NEXUS_TUI_HOME", "XDG_DATA_HOME")])
def test_the_hook_finds_the_same_data_folder_as_the_dashboard(monkeypatch, unset):
    for name in unset:
        monkeypatch.delenv(name)
    assert Path(data_folder()) == Home.find().data


NAMES = (
    "tool_input questions question options label command details type metadata diff file_path content "
    "old_string new_string plan permission_suggestions rules error data properties always permission"
)
WORDS = ["", "Bash", "exec", "edit", "bash", "addRules", "a\0b", "\ud800"]
VALUES = st.recursive(
    st.sampled_from([None, 1, True, *WORDS]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES.split()), inner),
    max_leaves=8,
)
KINDS = [
    "permission.asked",
    "question.asked",
    "session.error",
    *(e for a in AGENTS.values() for e in a.timeouts),
]
TOOLS = [
    "Bash",
    "Edit",
    "Write",
    "AskUserQuestion",
    "ExitPlanMode",
    "apply_patch",
    "ask_user",
    "request_user_input",
]


@settings(max_examples=40)
@given(VALUES)
def test_an_event_of_any_shape_is_read(value):
    rest = dict.fromkeys(("tool_input", "details", "properties", "permission_suggestions", "prompt"), value)
    for read in READERS.values():
        for kind in set(KINDS):
            for tool in TOOLS:
                raw = {"hook_event_name": kind, "type": kind, "tool_name": tool, **rest}
                event = read(raw | {"notification_type": "ToolPermission"}, "/shop")
                if event and event.request:
                    assert isinstance(event.request.title + event.request.body, str)
                    assert event.request.questions or "answer" not in event.request.choices

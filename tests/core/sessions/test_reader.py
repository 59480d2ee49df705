import os

import pytest

from nexus_tui.core.sessions.models import Pane
from nexus_tui.core.workspace import Workspace
from tests.support.repository import Repository


def shown(root, readonly=False):
    return Workspace(root, readonly=readonly).observer.refresh("agents").agents.sessions


@pytest.mark.parametrize(
    ("name", "kind", "fields", "expected"),
    [
        ("claude", "UserPromptSubmit", {"prompt": "<task-notification>"}, ("working", "", "")),
        (
            "claude",
            "PreToolUse",
            {"tool_name": "Read", "tool_input": {"file_path": "a"}},
            ("working", "Read a", ""),
        ),
        ("claude", "SessionStart", {"source": "compact"}, ("working", "", "")),
        ("claude", "Stop", {"last_assistant_message": "Done"}, ("idle", "", "Done")),
        ("claude", "Stop", {"background_tasks": [{}]}, ("background", "waits for 1 background task", "")),
        ("claude", "StopFailure", {"error": "rate_limit"}, ("failed", "", "rate_limit")),
        ("codex", "Interrupt", {}, ("ready", "", "")),
        ("gemini", "BeforeTool", {"tool_name": "x", "tool_input": {"command": "ls"}}, ("working", "ls", "")),
        ("gemini", "AfterAgent", {"prompt_response": "Done"}, ("idle", "", "Done")),
        ("opencode", "session.idle", {"said": "Done"}, ("idle", "", "Done")),
        ("opencode", "session.error", {"error": {"data": {"message": "400"}}}, ("failed", "", "400")),
        ("opencode", "session.error", {"error": {"name": "MessageAbortedError"}}, ("ready", "", "")),
    ],
)
def test_each_event_gives_its_state(project, stand_in, name, kind, fields, expected):
    agent = stand_in(name)
    agent.tell(
        {"opencode": "prompt", "gemini": "BeforeAgent"}.get(name, "UserPromptSubmit"), prompt="Go", text="Go"
    )
    agent.tell(kind, **fields)
    (session,) = shown(project.root)
    assert (session.prompt, session.state, session.doing, session.said) == ("Go", *expected)


def test_a_session_belongs_to_the_worktree_that_it_runs_in(tmp_path, stand_in):
    repository = Repository(tmp_path / "repo", {"src/a": "a", "docs/b": "b"})
    top = tmp_path / "repo"
    repository.git("worktree", "add", "-q", "inner")
    for folder in (top, top / "src", top / "inner/src", tmp_path):
        stand_in(session=str(len(folder.parts) - len(tmp_path.parts)), folder=folder).tell("Stop")
    found = {name: [each.id for each in shown(top / name)] for name in (".", "src", "docs", "inner")}
    assert found == {".": ["1", "2"], "src": ["1", "2"], "docs": ["1"], "inner": ["3"]}


def test_an_agent_that_moves_to_another_folder_is_still_shown_where_it_started(project, stand_in):
    agent = stand_in()
    agent.tell("SessionStart")
    agent.tell("Stop", cwd="/")
    assert [each.folder for each in shown(project.root)] == ["/"]


def test_a_killed_agent_has_no_row_and_its_file_is_removed_unless_we_only_look(project, stand_in):
    agent = stand_in()
    agent.tell("Stop")
    agent.process.kill()
    agent.process.wait()
    assert shown(project.root, readonly=True) == () and agent.session
    assert shown(project.root) == () and not os.listdir(agent.store.folder)


def test_claude_codes_status_tells_what_no_hook_does(project, stand_in):
    agent = stand_in()
    agent.tell("UserPromptSubmit", prompt="Go")
    agent.age(5)
    found = {}
    for status in ("busy", "idle", "waiting"):
        agent.set_status(status)
        (session,) = shown(project.root)
        found[status] = (session.state, [each.choices for each in session.requests])
    assert found == {"busy": ("working", []), "idle": ("ready", []), "waiting": ("working", [()])}


def test_a_request_goes_when_its_hook_is_killed(project, stand_in):
    agent = stand_in()
    waiting = agent.ask_to_run("make")
    assert shown(project.root)[0].requests
    waiting.kill()
    waiting.wait()
    assert not shown(project.root, readonly=True)[0].requests and agent.requests
    assert not shown(project.root)[0].requests and not agent.requests
    assert os.listdir(agent.store.folder) == [f"{agent.key}.json"]


def test_a_new_conversation_in_a_terminal_replaces_the_finished_one(project, stand_in):
    old, new = stand_in("opencode", "old"), stand_in("opencode", "new")
    old.tell("session.idle", said="Done")
    new.tell("prompt", text="Next")
    for each in (old, new):
        each.store.change(each.key, lambda stored: stored._replace(pane=Pane(device=1)))
    assert [each.id for each in shown(project.root)] == ["new"]
    # One that finishes while the user is in the other has not been seen.
    old.tell("session.idle", said="Done again")
    new.tell("session.idle", said="Done too")
    assert [each.id for each in shown(project.root)] == ["old", "new"]

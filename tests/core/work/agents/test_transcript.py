import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nexus_tui.core.base.secrets import Secrets
from nexus_tui.core.work.agents.transcript import Transcript

SECRET = "sk-secret-key"
STREAMS = {
    "claude": [
        {"type": "system", "subtype": "init", "session_id": "s1"},
        {
            "type": "assistant",
            "message": {"content": [{"type": "tool_use", "name": "Edit", "input": {"file_path": "a.py"}}]},
        },
        {
            "type": "user",
            "message": {"content": [{"type": "tool_result", "content": [{"type": "text", "text": "ok"}]}]},
        },
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "끝났다"}]}},
        {"type": "result", "is_error": False, "result": "끝났다"},
    ],
    "codex": [
        {"type": "thread.started", "thread_id": "s1"},
        {
            "type": "item.completed",
            "item": {"type": "file_change", "changes": [{"path": "a.py", "kind": "update"}]},
        },
        {"type": "item.started", "item": {"type": "command_execution", "command": "ls"}},
        {
            "type": "item.completed",
            "item": {"type": "command_execution", "command": "ls", "aggregated_output": "ok\n"},
        },
        {"type": "item.completed", "item": {"type": "agent_message", "text": "끝났다"}},
        {"type": "turn.completed"},
    ],
    "opencode": [
        {"type": "step_start", "sessionID": "s1", "part": {}},
        {
            "type": "tool_use",
            "part": {"tool": "edit", "state": {"input": {"filePath": "a.py"}, "output": "ok"}},
        },
        {"type": "text", "part": {"text": "끝났다"}},
    ],
    "gemini": [
        {"type": "init", "session_id": "s1"},
        {"type": "message", "role": "user", "content": "the prompt"},
        {"type": "tool_use", "tool_name": "write_file", "parameters": {"file_path": "a.py"}},
        {"type": "tool_result", "status": "success", "output": "ok"},
        {"type": "message", "role": "assistant", "content": "끝", "delta": True},
        {"type": "message", "role": "assistant", "content": "났다", "delta": True},
        {"type": "result", "status": "success"},
    ],
}


def read(data, size=7, preset=True):
    log = []
    transcript = Transcript(log.append, 1000, Secrets([SECRET]), preset=preset)
    for at in range(0, len(data), size):
        transcript.sinks[0](data[at : at + size])
    transcript.end()
    return transcript, "".join(log)


def encoded(*events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events).encode()


@pytest.mark.parametrize("agent", STREAMS)
def test_each_agents_events_become_readable_text(agent):
    transcript, log = read(encoded(*STREAMS[agent]))
    assert (transcript.response, transcript.session, list(transcript.changes)) == ("끝났다", "s1", ["a.py"])
    assert ("{" in log, " a.py\n" in log, "\n  ok\n" in log, log.count("끝났다")) == (False, True, True, 1)


@pytest.mark.parametrize(
    "event",
    [
        {"type": "result", "is_error": True, "result": "No credit"},
        {"type": "turn.failed", "error": {"message": "No credit"}},
        {"type": "error", "sessionID": "s", "error": {"name": "APIError", "data": {"message": "No credit"}}},
        {"type": "result", "status": "error", "error": {"message": "No credit"}},
    ],
)
def test_a_failure_that_an_agent_reports_is_kept(event):
    assert read(encoded(event))[0].failure == "No credit"


def test_unknown_events_are_shown_in_words_and_an_option_is_no_session():
    transcript, log = read(
        encoded({"type": "novel", "n": 1}, {"type": "assistant"}, {"type": "init", "session_id": "--yolo"})
    )
    assert (log, transcript.session) == ("type: novel  n: 1\ntype: assistant\n", None)


@given(
    st.lists(st.sampled_from(["plain ", "\n", "{", "한", SECRET, "sk-", '{"a": [\n', "}"])),
    st.integers(1, 20),
)
def test_plain_text_is_kept_whole_however_it_is_split_but_for_the_secret(parts, size):
    text = "".join(parts).replace("{}", "{ x }")
    assert read(text.encode(), size)[1] == text.replace(SECRET, "[hidden]")


def test_any_other_program_may_be_quoting_so_its_events_neither_fail_it_nor_hide_its_words():
    quoted = encoded(
        {"type": "result", "status": "error", "result": "bad token"}, {"type": "system", "tests": 12}
    )
    transcript, log = read(
        quoted + b"All pass\n" + encoded({"type": "result", "result": "inner"}), preset=False
    )
    assert (transcript.failure, log) == ("", "! bad token\ntype: system  tests: 12\nAll pass\ninner\n")
    assert "All pass" in transcript.response
    assert "{" not in read(encoded(*STREAMS["claude"]), preset=False)[1]


def edit_events(agent, path, failed):
    """The start and the end of one edit."""
    given, status = {"file_path": path}, "error" if failed else "completed"
    use = {"type": "tool_use", "id": path, "name": "Write", "input": given}
    end = {"type": "tool_result", "tool_use_id": path, "is_error": failed}
    change = {"type": "file_change", "changes": [{"path": path}], "status": "failed" if failed else status}
    part = {"tool": "write", "callID": path, "state": {"input": given, "status": status}}
    return {
        "claude": [
            {"type": "assistant", "message": {"content": [use]}},
            {"type": "user", "message": {"content": [end]}},
        ],
        "codex": [{"type": "item.started", "item": change}, {"type": "item.completed", "item": change}],
        "opencode": [{"type": "step_start"}, {"type": "tool_use", "part": part}],
        "gemini": [
            {"type": "tool_use", "tool_name": "write_file", "tool_id": path, "parameters": given},
            {"type": "tool_result", "tool_id": path, "status": "error" if failed else "success"},
        ],
    }[agent]


@pytest.mark.parametrize("agent", STREAMS)
def test_only_an_edit_that_worked_counts_as_a_change(agent):
    refused, made, cut_off = (edit_events(agent, *each) for each in (("a", True), ("b", False), ("c", False)))
    transcript, _ = read(encoded(made[0], refused[0], cut_off[0], refused[1], made[1]))
    assert list(transcript.changes) == ["b"]


def test_the_answer_to_an_mcp_call_by_codex_is_in_the_log():
    call = {"type": "mcp_tool_call", "tool": "task_list", "arguments": {}}
    ends = ({"result": {"content": [{"type": "text", "text": "none"}]}}, {"error": {"message": "refused"}})
    _, log = read(encoded(*({"type": "item.completed", "item": call | end} for end in ends)))
    assert log == "$ task_list\n  none\n$ task_list\n  refused\n"

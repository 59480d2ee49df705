import pytest

from nexus_tui.core.work.agents.two_way.acp_calls import Calls


@pytest.mark.parametrize(
    ("ending", "shown"),
    [({"exit_code": 1}, "exit status 1"), ({"exit_code": None, "signal": "SIGKILL"}, "killed by SIGKILL")],
)
def test_a_commands_output_and_end_are_read_from_the_extra_fields(ending, shown):
    calls = Calls()
    updates = [
        {"title": "pytest", "status": "in_progress", "content": [{"type": "terminal", "terminalId": "c"}]},
        {"_meta": {"terminal_output_delta": {"data": "FAILED "}}},
        {"_meta": {"terminal_output_delta": {"data": "test_cart"}, "terminal_exit": ending}},
        {"status": "completed", "_meta": None},
    ]
    read = [
        piece
        for each in updates
        for piece in calls.read({"sessionUpdate": "tool_call_update", "toolCallId": "c", **each})
    ]
    assert [each.text for each in read if each.kind == "result"] == ["FAILED test_cart", shown]

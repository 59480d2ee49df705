"""MCP, `call` and a keystroke reach the same services."""

import json
import re
import shutil
import subprocess

import pytest

from tests.support.dashboard import dashboard
from tests.support.project import PLAN, Project, cycle, issue, plan, task
from tests.support.terminal import NEXUS_TUI
from tests.support.tools import our_server

ACTIONS = [
    (["d", *"Yes", "enter"], "plan_decide", {"issue_id": 1, "decision": "Yes"}),
    (["o"], "plan_update", {"action": "reopen", "issue_id": 1}),
    (["R", "?", "enter"], "plan_update", {"action": "edit", "issue_id": 1, "title": "Question 1?"}),
    (["n", *"More", "enter"], "plan_update", {"action": "add", "title": "More"}),
    (["x", "y"], "plan_update", {"action": "remove", "issue_id": 3}),
    (["3", "space"], "task_update", {"id": 1, "status": "in_progress"}),
    (
        ["n", "T", "tab", "tab", "1", "tab", "C", "enter"],
        "task_add",
        {"title": "T", "context": "C", "deps": [1]},
    ),
    (
        ["2", "N", "T", "tab", "A", "tab", "R", "enter"],
        "plan_start",
        {"topic": "T", "issues": ["A"], "research_summary": "R"},
    ),
    (["c", "y"], "task_close", {}),
]


def timeless(project):
    return {name: re.sub(rb'"20\d\d-[\dT:.-]+Z"', b"TIME", data) for name, data in project.files().items()}


@pytest.mark.slow
async def test_a_keystroke_an_mcp_call_and_call_leave_identical_files(tmp_path):
    by_key, by_mcp, by_call = projects = [Project(tmp_path / name) for name in ("key", "mcp", "call")]
    for project in projects:
        project.fill(plan=plan(), tasks=[task(1, owner={"role": "dev"})], cycles=[cycle(1)])
    with our_server(by_mcp.root) as server:
        async with dashboard(by_key.workspace, view="plan") as ui:
            for keys, name, arguments in ACTIONS:
                before = timeless(by_key)
                await ui.press(*keys)
                server.call(name, **arguments)
                assert by_call.cli("call", name, json.dumps(arguments)).returncode == 0
                assert before != timeless(by_key) == timeless(by_mcp) == timeless(by_call), name


def test_the_server_lists_prefixed_tools_with_hints_and_plain_schemas(project):
    with our_server(project.root, "--prefix", "nx_") as server:
        tools = {each["name"]: each for each in server.request("tools/list", {})["result"]["tools"]}
        assert server.call("nx_plan_status") == {"active": False}
        assert server.call_raw("plan_status", {})["isError"]
    listed = json.loads(project.cli("call").stdout)["tools"]
    assert [(f"nx_{each['name']}", each["inputSchema"]) for each in listed] == [
        (name, each["inputSchema"]) for name, each in tools.items()
    ]
    reading = {
        name for name, each in tools.items() if each["annotations"]["readOnlyHint"] and "openspec" not in name
    }
    assert reading == {"nx_plan_status", "nx_task_list", "nx_context", "nx_history_search", "nx_tool_manual"}
    assert [tools[name]["annotations"]["destructiveHint"] for name in ("nx_task_close", "nx_task_add")] == [
        True,
        False,
    ]
    assert tools["nx_openspec_list"]["annotations"]["readOnlyHint"]
    assert tools["nx_openspec_archive"]["annotations"]["destructiveHint"]
    assert tools["nx_task_add"]["inputSchema"]["required"] == ["title", "context"]
    for each in tools.values():
        assert all(
            {"type", "description"} <= set(field) for field in each["inputSchema"]["properties"].values()
        )


def test_results_come_as_text_and_as_structured_content(project):
    project.fill(plan=plan(issue(1, "half \ud83d, whole 😀")))
    with our_server(project.root) as server:
        status, failure = server.call_raw("plan_status", {}), server.call_raw("plan_decide", {"issue": 1})
    assert json.loads(status["content"][0]["text"]) == json.loads(project.cli("call", "plan_status").stdout)
    assert status["structuredContent"]["issues"][0]["title"] == "half \ufffd, whole 😀"
    assert failure["isError"] and failure["structuredContent"] == json.loads(failure["content"][0]["text"])


def test_calls_sent_together_run_in_order_even_if_the_input_then_ends(project):
    with our_server(project.root) as server:
        for number in range(1, 21):
            params = {"name": "task_add", "arguments": {"title": str(number), "context": ""}}
            server.send({"id": 100 + number, "method": "tools/call", "params": params})
        server.process.stdin.close()
        added = [
            json.loads(server.process.stdout.readline())["result"]["structuredContent"] for _ in range(20)
        ]
    assert all(each["task"]["title"] == str(each["task"]["id"]) for each in added)


def test_the_server_ends_with_its_input_and_prints_nothing_else(project):
    done = subprocess.run(
        [*NEXUS_TUI, "mcp"], cwd=project.root, input=b"", capture_output=True, timeout=60, check=False
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize(
    ("args", "stdin", "words"),
    [
        (["plan_decide", "{oops"], "", "not valid JSON at line 1"),
        (["plan_decide", "[]"], "", "must be a JSON object"),
        (["plan_decide", "-"], "[" * 300 + "]" * 300, "limit of 200 levels"),
        (["artifact_write", "-"], " " * (2**24 + 1), "limit of 16 MiB"),
        (["context", "--root", "nowhere"], "", "is not a folder"),
        (["task_update", "-"], '\ufeff{"id": 1, "status": "pending"}', "tasks.json not found"),
    ],
    ids=range(6),
)
def test_call_fails_with_one_json_document(project, args, stdin, words):
    done = project.cli("call", *args, input=stdin)
    assert (done.returncode, done.stderr) == (1, "")
    assert words in json.loads(done.stdout)["error"]


def test_readonly_holds_for_tools_too(project):
    done = project.fill(plan=plan()).cli("--readonly", "call", "task_close")
    assert "read-only" in done.stdout and project.has(PLAN)
    shutil.rmtree(project.root / ".nexus")
    assert (
        project.cli("--readonly", "call", "artifact_write", '{"filename": "a", "content": ""}').returncode
        == 1
    )
    assert not project.has(".nexus")

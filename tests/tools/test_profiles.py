"""Choosing tools, asking for less, and where the 0.21 profile is safer than the server that it stands in for."""

import json

import pytest

from nexus_tui.tools.table import ToolTable, call
from tests.support.project import HISTORY, PLAN, TASKS, cycle, issue, plan, task
from tests.support.tools import our_server, tool

NEW_TASK = {"title": "T", "context": "C", "acceptance": "A", "owner": {"role": "dev"}}


def nx(project, name, /, **arguments):
    return call(project.workspace, f"nx_{name}", arguments, ToolTable.of("nexus-0.21")).result


@pytest.mark.parametrize(
    ("profile", "groups", "has", "lacks"),
    [
        ("default", ["nexus"], "plan_start", "xopc_use"),
        ("default", ["work", "openspec"], "openspec_list", "plan_start"),
        ("nexus-0.21", [], "nx_plan_resume", "openspec_list"),
        ("nexus-0.21", ["nexus", "work"], "xopc_use", "plan_start"),
    ],
)
def test_only_the_chosen_groups_are_offered(profile, groups, has, lacks):
    tools = ToolTable.of(profile, groups).tools
    assert has in tools and lacks not in tools


def test_the_command_line_takes_a_profile_and_refuses_what_makes_no_sense(project):
    added = project.cli("call", "--profile", "nexus-0.21", "nx_task_add", json.dumps(NEW_TASK))
    assert json.loads(added.stdout)["task"]["owner"] == {"role": "dev"}
    assert "'specs' is not one of" in project.cli("call", "--tools", "nexus,specs").stderr
    assert "leave out --prefix" in project.cli("mcp", "--profile", "nexus-0.21", "--prefix", "nx_").stderr


def test_a_failure_is_a_bare_sentence_and_a_changed_history_is_read_again(project):
    with our_server(project.fill(cycles=[cycle(1)]).root, "--profile", "nexus-0.21") as server:
        refused = server.call_raw("nx_task_resume", {"id": "7"})
        assert (refused["isError"], refused["content"][0]["text"]) == (True, "Task id 7 not found")
        server.call("nx_task_close")
        assert server.call("nx_history_search")["total"] == 2
        project.fill(cycles=[cycle(3)])
        assert [each["plan_topic"] for each in server.call("nx_history_search")["cycles"]] == ["Topic 3"]
        listed = server.request("tools/list", {})["result"]["tools"]
        assert {each["_meta"]["anthropic/maxResultSizeChars"] for each in listed} == {500_000}


@pytest.mark.parametrize(
    ("damaged", "name", "arguments"),
    [
        (HISTORY, "task_close", {"force": True}),
        (HISTORY, "plan_start", {"topic": "T", "issues": [], "research_summary": "R"}),
        (PLAN, "plan_start", {"topic": "T", "issues": [], "research_summary": "R"}),
        (PLAN, "task_close", {"force": True}),
        (TASKS, "task_add", NEW_TASK),
    ],
)
def test_a_damaged_file_is_named_and_never_overwritten(project, damaged, name, arguments):
    project.fill(plan=plan(), tasks=[task(1)], cycles=[cycle(1)])
    project.write(damaged, b"<<<<<<< ours\n" + project.bytes(damaged))
    before = project.files()
    assert damaged in nx(project, name, **arguments)["error"]
    assert project.files() == before


def test_no_artifact_leaves_its_folder_through_a_link(project, tmp_path):
    nx(project, "artifact_write", filename="../../a.md", content="A")
    (project.root / ".nexus/state/artifacts/out.md").symlink_to(tmp_path / "outside.md")
    assert "leads outside" in nx(project, "artifact_write", filename="out.md", content="B")["error"]
    assert project.bytes(".nexus/state/artifacts/a.md") == b"A" and not (tmp_path / "outside.md").exists()


def test_a_task_in_the_old_form_takes_an_owner_where_the_server_would_throw(project):
    project.fill(tasks=[task(1, owner="dev", owner_reuse_policy="resume"), task(2)])
    assert nx(project, "task_resume", id=1)["resume_tier"] == "persistent"
    first = nx(project, "task_update", id=1, owner={"agent_id": "a"})["task"]
    assert first["owner"] == {"role": "dev", "resume_tier": "persistent", "agent_id": "a"}
    assert "owner_reuse_policy" not in first
    assert nx(project, "task_update", id=2, owner={})["task"]["owner"] == {"role": "unassigned"}


def test_the_nexus_tools_can_be_asked_for_less(project):
    decided = plan(issue(1, "Where?", status="decided", decision="가" * 500))
    project.fill(plan=decided, cycles=[cycle(1, plan=decided)], tasks=[task(1, status="completed"), task(2)])
    (found,) = tool(project, "history_search", max_chars=6)["cycles"]
    assert found["decisions"] == [{"title": "Where?", "decision": "가" * 6 + "…"}]
    assert found["completed_at"] == cycle(1)["completed_at"]
    assert tool(project, "plan_status", max_chars=2)["issues"] == [
        {"id": 1, "title": "Wh…", "status": "decided", "decision": "가가…"}
    ]
    listed = tool(project, "task_list", include_completed=False)
    assert [each["id"] for each in listed["tasks"]] == [2] and listed["summary"]["total"] == 2


def test_durable_work_can_be_asked_for_less(project, work):
    note = work.ok("note", "create", title="N", markdown="x" * 500)["note"]
    for text in ("y" * 500, "z" * 500):
        work.ok("note", "update", noteId=note["id"], markdown=text)
    found = tool(
        project, "xopc_use", mode="note", command="get", args={"noteId": note["id"]}, maxChars=100, lastN=1
    )
    assert found["note"]["markdown"] == "z" * 100 + "…"
    assert ([each["version"] for each in found["revisions"]], found["omitted"]) == ([2], {"revisions": 1})

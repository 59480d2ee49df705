"""Our tools beside the real Nexus server, on the same files."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nexus_tui.core.nexus.tasks import NewTask
from nexus_tui.tools.table import ToolTable
from tests.support.planner import keep_draft
from tests.support.project import HISTORY, TASKS, as_json, cycle
from tests.support.terminal import NEXUS_TUI
from tests.support.tools import our_server
from tests.support.upstream import MODULES, needs_upstream, nexus_server

pytestmark = [needs_upstream, pytest.mark.slow]
THEIR_TASK = {"context": "C", "acceptance": "A", "owner": {"role": "dev"}}


@pytest.fixture
def servers(project):
    with our_server(project.root) as ours, nexus_server(project.root) as theirs:
        yield ours, theirs


def test_the_official_typescript_client_can_use_our_server(project):
    command = ["node", Path(__file__).with_name("client.mjs"), MODULES, *NEXUS_TUI, "mcp", "--prefix", "nx_"]
    seen = json.loads(
        subprocess.run(command, cwd=project.root, capture_output=True, check=True, timeout=60).stdout
    )
    assert seen["tools"] == [f"nx_{name}" for name in ToolTable.of().tools]
    assert seen["added"]["structuredContent"]["task"]["title"] == "한글"
    assert seen["refused"]["isError"] and project.has(TASKS)


def test_forty_tasks_each_at_once_lose_none_and_keep_the_dialect(project, servers):
    ours, theirs = servers
    theirs.call("nx_task_add", title="first", **THEIR_TASK)
    with ThreadPoolExecutor(2) as pool:
        writers = [
            pool.submit(
                lambda: [
                    ours.call("task_add", title=f"ours {n}", context="C", owner="dev") for n in range(40)
                ]
            ),
            pool.submit(
                lambda: [theirs.call("nx_task_add", title=f"theirs {n}", **THEIR_TASK) for n in range(40)]
            ),
        ]
        reported = {
            each["task"]["id"]: each["task"]["title"] for writer in writers for each in writer.result()
        }
    tasks = project.json(TASKS)["tasks"]
    assert [each["id"] for each in tasks] == list(range(1, 82))
    assert {each["id"]: each["title"] for each in tasks[1:]} == reported
    assert all(each["owner"] == {"role": "dev"} and "deps" not in each for each in tasks)


def test_they_carry_on_from_what_we_wrote(project, servers):
    ours, theirs = servers
    ours.call("plan_start", topic="Ours", issues=["A", "B"], research_summary="R")
    ours.call("plan_decide", issue_id=1, decision="One", how_agents=["lead"])
    ours.call("task_add", title="First", context="C", owner="dev", goal="G")
    theirs.call("nx_plan_decide", issue_id=2, decision="Two")
    theirs.call("nx_task_add", title="Second", deps=[1], **THEIR_TASK)
    theirs.call("nx_task_update", id=1, status="completed")
    assert (
        theirs.call("nx_task_list")["summary"]["ready"] == ours.call("task_list")["summary"]["ready"] == [2]
    )
    theirs.call("nx_task_close", force=True)
    (found,) = ours.call("history_search", query="second")["cycles"]
    assert [each["decision"] for each in found["decisions"]] == ["One", "Two"]
    ours.call("task_close")
    assert theirs.call("nx_plan_start", topic="Next", issues=["A"], research_summary="R")["plan_id"] == 2
    assert theirs.call("nx_history_search", query="Two")["hits"]


def test_we_carry_on_from_what_they_wrote(project, servers):
    ours, theirs = servers
    theirs.call("nx_plan_start", topic="Theirs", issues=["A"], research_summary="R")
    theirs.call("nx_plan_analysis_add", issue_id=1, role="architect", summary="Go")
    theirs.call("nx_task_add", title="First", **THEIR_TASK)
    assert ours.call("plan_status")["issues"][0]["how_summary"] == {"architect": "Go"}
    ours.call("plan_decide", issue_id=1, decision="Agreed")
    ours.call("task_add", title="Second", context="C", owner_agent_id="x", owner_reuse_policy="resume")
    assert theirs.call("nx_task_resume", id=2)["resume_tier"] == "persistent"
    ours.call("task_close")
    assert theirs.call("nx_history_search", query="Agreed")["hits"]
    assert ours.call("plan_start", topic="Next", issues=[], research_summary="R")["plan_id"] == 2


def test_they_work_on_a_plan_that_was_drafted(project):
    project.workspace.plan_drafts.accept(keep_draft(project.workspace))
    with nexus_server(project.root) as theirs:
        assert theirs.call("nx_plan_status")["summary"]["pending"] == 1
        theirs.call("nx_plan_decide", issue_id=1, decision="Never")
        theirs.call("nx_task_update", id=1, status="completed", owner={"agent_id": "a"})
        theirs.call("nx_task_add", title="Theirs", deps=[4], **THEIR_TASK)
        assert theirs.call("nx_task_list")["summary"]["ready"] == [2, 3]
        theirs.call("nx_task_close", force=True)
    (closed,) = project.workspace.history.cycles()
    assert (closed.plan.issues[0].options, len(closed.work.tasks)) == (("Never", "After a year"), 5)


def test_they_can_give_an_owner_to_a_first_task_made_by_keystroke(project):
    project.workspace.tasks.add(NewTask("First"))
    with nexus_server(project.root) as theirs:
        theirs.call("nx_task_update", id=1, owner={"agent_id": "a", "resume_tier": "bounded"})
        assert theirs.call("nx_task_resume", id=1)["agent_id"] == "a"


def test_their_close_keeps_a_history_once_it_is_mended(project, servers):
    damaged = "\ufeff" + as_json({"cycles": [cycle(1), cycle(2)]})
    for mend, kept in ((False, 1), (True, 3)):
        project.write(HISTORY, damaged)
        if mend:
            project.cli("doctor", "--fix")
        servers[1].call("nx_task_close")
        assert len(project.json(HISTORY)["cycles"]) == kept

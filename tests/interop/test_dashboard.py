"""The dashboard in a real terminal, with the real Nexus server writing beside it."""

import pytest

from tests.support.terminal import NEXUS_TUI, Terminal
from tests.support.upstream import needs_upstream, nexus_server

pytestmark = [needs_upstream, pytest.mark.slow]


def test_a_whole_cycle_by_keystroke(project):
    with nexus_server(project.root) as server, Terminal(*NEXUS_TUI, "--root", str(project.root)) as terminal:
        terminal.sees("Nothing yet")
        server.call("nx_plan_start", topic="로그인", issues=["Cookie or header?"], research_summary="Read")
        terminal.sees("Decide Cookie or header?")
        terminal.type("d쿠키\nonly\r")
        terminal.sees("you decided issue 1")
        assert server.call("nx_plan_status")["issues"][0]["decision"] == "쿠키\nonly"

        for title, deps in [("Store", []), ("Web", [1]), ("CLI", [1])]:
            server.call(
                "nx_task_add", title=title, context="C", acceptance="A", deps=deps, owner={"role": "dev"}
            )
        terminal.type("3")
        terminal.sees("├─◇ 2* Web ← 1 ◇ 3 CLI ← 1")
        terminal.type("nDocs\r")
        terminal.sees("you added the task")
        assert (
            server.call("nx_task_update", id=4, owner={"agent_id": "a"})["task"]["owner"]["agent_id"] == "a"
        )

        terminal.type("cy")
        terminal.sees("you closed the plan")
        assert "쿠키\nonly" in server.call("nx_history_search", query="쿠키")["hits"][0]["excerpt"]
        terminal.type("u")
        terminal.sees("Undone")
        assert server.call("nx_task_list")["summary"]["total"] == 4
        assert server.call("nx_history_search", query="쿠키")["hits"] == []


def test_a_new_plan_while_typing_takes_no_decision(project):
    with nexus_server(project.root) as server, Terminal(*NEXUS_TUI, "--root", str(project.root)) as terminal:
        server.call("nx_plan_start", topic="Old", issues=["Old question"], research_summary="Read")
        terminal.sees("Old question")
        terminal.type("dFor the old one")
        terminal.sees("For the old one")
        server.call("nx_plan_start", topic="New", issues=["New question"], research_summary="Read")
        terminal.type("\r")
        terminal.sees("your text is kept")
        assert "For the old one" in terminal.screen
        assert server.call("nx_plan_status")["summary"]["decided"] == 0

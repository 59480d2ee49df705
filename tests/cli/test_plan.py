import json

import pytest

from tests.support.planner import CARDS, Planner
from tests.support.project import TASKS
from tests.support.terminal import NEXUS_TUI, Terminal


def test_without_yes_the_draft_is_printed_and_kept_and_the_project_is_not_written(project, work):
    planner = Planner(work, CARDS)
    done = project.cli("plan", "Sell gift cards")
    assert " 3   Add expiry ← 1 Q1" in done.stdout and "$0.25" in done.stdout and "shop.py" in done.stderr
    assert (done.returncode, project.files()) == (0, {})
    accepted = json.loads(project.cli("plan", "--yes", "--json").stdout)
    assert (accepted["accepted"], accepted["longestChain"]) == (True, ["store", "sale", "docs"])
    assert [each["ref"] for each in accepted["tasks"]] == [f"nexus:{n}" for n in range(1, 5)]
    assert len(planner.prompts) == 1


def test_a_list_comes_from_a_file_or_from_stdin_and_leaves_no_second_draft(project, tmp_path):
    text = "- [ ] 결제 in pay/a.py\r\n- [ ] Mail, in pay/a.py\r\n"
    (file := tmp_path / "todo.md").write_bytes(text.encode("utf-16"))
    shown = json.loads(project.cli("plan", "--no-agent", "--file", file, "--json").stdout)
    assert {each["kind"] for each in shown["warnings"]} == {"no_criteria", "same_file"}
    project.cli("plan", "-", "--no-agent", "--yes", input=text)
    assert [each["title"] for each in project.json(TASKS)["tasks"]] == [
        "결제 in pay/a.py",
        "Mail, in pay/a.py",
    ]
    assert project.workspace.observer.refresh("state").plan_drafts == ()


@pytest.mark.slow
def test_in_a_terminal_it_asks_and_can_open_the_review(project):
    with Terminal(*NEXUS_TUI, "plan", "Add foo", "--no-agent", cwd=project.root) as terminal:
        terminal.sees("[y/N]")
        terminal.type("r\r")
        terminal.sees("DRAFT · 1 task")
        terminal.type("y")
        terminal.sees("you accepted 1 task")
    assert project.has(TASKS)


def test_a_file_that_is_not_text_is_named(project, tmp_path):
    (file := tmp_path / "todo.md").write_bytes("- café".encode("cp1252"))
    done = project.cli("plan", "--no-agent", "--file", file, "--yes")
    assert (done.returncode, project.files()) == (1, {}) and "todo.md is not valid UTF-8" in done.stderr

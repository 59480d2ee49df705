"""An agent that changed nothing, or was refused its edits, has not done its task."""

import json

import pytest

from nexus_tui.core.work.tasks.requests import NewTask
from tests.support.judges import verdict
from tests.support.landing import Shop
from tests.support.night import Night
from tests.support.project import task


def claude(tool, **given):
    denial = {"tool_name": tool, "tool_use_id": "c", "tool_input": given}
    return [{"type": "result", "result": "Done.", "permission_denials": [denial]}]


def opencode(tool, **state):
    return [{"type": "tool_use", "sessionID": "s", "part": {"tool": tool, "callID": "c", "state": state}}]


CODEX = {"type": "file_change", "status": "failed", "changes": [{"path": "cart.py"}]}
GEMINI = [
    {
        "type": "tool_use",
        "tool_name": "replace",
        "tool_id": "replace__1",
        "parameters": {"file_path": "cart.py"},
    },
    {
        "type": "tool_result",
        "tool_id": "replace__1",
        "status": "error",
        "error": {"type": "tool_not_registered"},
    },
]
REJECTED = "The user rejected permission to use this specific tool call."


@pytest.mark.parametrize(
    ("events", "script", "reason"),
    [
        (claude("Write", file_path="cart.py"), "", "changed nothing, and was refused Write. It said: Done"),
        (claude("Bash", command="echo > a"), "", "changed nothing, and was refused Bash"),
        (opencode("write", status="error", error=REJECTED), "", "was refused write"),
        (opencode("invalid", input={"tool": "edit", "error": "An unavailable tool"}), "", "was refused edit"),
        ([{"type": "item.completed", "item": CODEX}], "", "was refused edit"),
        (GEMINI, "", "was refused replace"),
        (claude("Edit", file_path="cart.py"), "touch notes", "not permitted to edit cart.py"),
        (claude("Edit", file_path="cart.py"), "echo more >> cart.py", None),
        (claude("Write", file_path="../scratch"), "touch new", None),
        (claude("Bash", command="make"), "touch new", None),
    ],
)
def test_refused_edits_hold_the_task_whatever_the_judge_says(
    tmp_path, monkeypatch, judge, events, script, reason
):
    shop = Shop(tmp_path, monkeypatch)
    shop.configure(more=judge.settings())
    config = shop.home.config_file
    config.write_text(config.read_text().replace("[runs]", 'preset = "claude"\n[runs]'))
    judge.script = [verdict(0)]
    made = shop.work.create_task(NewTask(objective="Fix it", acceptance_criteria=("It works",))).value.task.id
    shop.run("\n".join([script, *(f"echo '{json.dumps(each)}'" for each in events)]), task=made)
    shop.serve()
    result = shop.result(made)
    assert result.state == ("open" if reason else "landed")
    assert (reason or "") in (result.reason or "")


@pytest.mark.slow
@pytest.mark.parametrize("git", [True, False])
def test_by_the_check_an_agent_that_only_asks_completes_nothing(project, git):
    night = Night(project, git=git)
    project.fill(tasks=[task(1), task(2, [1])])
    night.script("1", "echo 'Which database?'")
    held, blocked = night.cli("run", "--all", "--accept", "check")[1]["tasks"]
    night.stop()
    assert (held["state"], blocked["state"], night.statuses) == (
        "review",
        "blocked",
        ["in_progress", "pending"],
    )
    assert held["reason"] == "Its agent changed nothing. It said: Which database?"

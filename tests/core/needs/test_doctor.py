import json

import pytest

from nexus_tui.core.needs.doctor import diagnose
from tests.support.project import HISTORY, PLAN, TASKS, as_json, cycle, issue, plan, task

ARCHIVED = cycle(1)
CASES = {
    "plan_damaged": ({PLAN: '{"id": 1,'}, "error", "cut short"),
    "tasks_foreign": ({TASKS: {"version": "2.0.0"}}, "error", 'no "tasks" list'),
    "history_foreign": ({HISTORY: {"entries": []}}, "error", 'no "cycles" list'),
    "history_damaged": ({HISTORY: "<<<<<<< HEAD\n"}, "error", "replace the whole history"),
    "history_bom": ({HISTORY: "\ufeff" + as_json({"cycles": []})}, "error", "replace the whole history"),
    "dependency_loop": (
        {TASKS: {"tasks": [task(1, [3]), task(2, [1]), task(3, [2])]}},
        "error",
        "1 → 3 → 2 → 1",
    ),
    "dependency_dangling": ({TASKS: {"tasks": [task(1, [9])]}}, "warning", "9, which does not exist"),
    "id_duplicate": ({PLAN: plan(issue(1), issue(1))}, "warning", "more than once"),
    "id_missing": ({TASKS: {"tasks": [{"title": "Lost"}]}}, "warning", "“Lost” has no id"),
    "entry_invalid": ({TASKS: {"tasks": [task(1), 7]}}, "warning", "Entry 2"),
    "task_status_unknown": ({TASKS: {"tasks": [task(1, status="done")]}}, "warning", "“done”"),
    "plan_issue_dangling": ({PLAN: plan(), TASKS: {"tasks": [task(1, plan_issue=8)]}}, "info", "issue 8"),
    "stale_lock": ({f"{PLAN}.lock": ""}, "warning", "plan.json.lock"),
    "temporary_file": ({f"{HISTORY}.tmp.1.2.abc": "{"}, "warning", "never finished"),
    "session_leftover": ({".nexus/state/1234/plan.json": plan()}, "info", "state/1234/"),
    "tracker_damaged": ({".nexus/state/codex/agent-tracker.json": "["}, "warning", "cut short"),
    "cycle_duplicate": (
        {HISTORY: {"cycles": [ARCHIVED, {**ARCHIVED, "completed_at": "2026-05-05"}]}},
        "warning",
        "twice",
    ),
    "close_interrupted": ({HISTORY: {"cycles": [ARCHIVED]}, PLAN: ARCHIVED["plan"]}, "warning", "still live"),
}


@pytest.mark.parametrize("code", CASES)
def test_each_fault_is_found_with_its_file_and_a_fix(project, code):
    files, severity, words = CASES[code]
    for name, content in files.items():
        project.write(name, content)
        project.age(name, 60)
    (finding,) = diagnose(project.workspace.observer.refresh())
    assert (finding.code, finding.severity) == (code, severity)
    assert words in finding.message
    assert finding.fix and finding.file.exists()


def test_a_healthy_project_and_a_write_in_progress_give_no_finding(project):
    project.fill(plan=plan(), tasks=[task(1), task(2, [1], plan_issue=1)], cycles=[cycle(1), cycle(2)])
    project.write(f"{PLAN}.lock", "")
    project.write(f"{PLAN}.tmp.1.2.abc", "")
    assert diagnose(project.workspace.observer.refresh()) == []


def test_a_finding_points_at_the_line_of_its_task(project):
    project.fill(tasks=[task(1), task(2, [9])])
    (finding,) = diagnose(project.workspace.observer.refresh())
    assert project.bytes(TASKS).splitlines()[finding.line].strip() == b'"id": 2,'


@pytest.mark.parametrize(("goal", "codes"), [("Old", ["close_interrupted"]), ("New", [])])
def test_the_same_tasks_under_another_goal_are_no_interrupted_close(project, goal, codes):
    project.write(HISTORY, {"cycles": [{"completed_at": "2026-05-05", "goal": "Old", "tasks": [task(1)]}]})
    project.write(TASKS, {"goal": goal, "tasks": [task(1)]})
    assert [each["code"] for each in json.loads(project.cli("doctor", "--json").stdout)["status"]] == codes


@pytest.mark.parametrize(("also_here", "severity"), [(False, "warning"), (True, "info")])
def test_a_workspace_that_does_not_exist_is_named(project, work, also_here, severity):
    for folder in [project.root / "shpo", *([project.root] if also_here else [])]:
        work.configure(f'[workspaces."{folder}"]\ncheck = ["true"]')
    (found,) = diagnose(project.workspace.observer.refresh())
    assert (found.code, found.severity) == ("workspace_missing", severity) and "shpo" in found.message

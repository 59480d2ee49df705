"""Each tool's parameters, results, side effects and errors."""

import json

import pytest

from tests.support.project import HISTORY, PLAN, TASKS, THEN, as_json, cycle, issue, plan, task
from tests.support.tools import tool

NOW = "2026-03-12T14:05:00.000Z"


@pytest.fixture
def project(project):
    project.workspace = project.open(clock=lambda: 1_773_324_300)
    return project


def test_plan_start_writes_the_plan(project):
    result = tool(project, "plan_start", topic="T", issues=["A", "B"], research_summary="")
    assert result == {"created": True, "plan_id": 1, "topic": "T", "issueCount": 2, "previousArchived": False}
    issues = [issue(1, "A"), issue(2, "B")]
    assert project.json(PLAN) == {
        "id": 1,
        "topic": "T",
        "issues": issues,
        "research_summary": "",
        "created_at": NOW,
    }
    assert not project.has(HISTORY)


@pytest.mark.parametrize(("active", "expected"), [(3, 8), (9, 10)])
def test_the_next_plan_id_follows_the_highest_after_archiving(project, active, expected):
    project.fill(plan=plan(id=active), tasks=[task(1)], cycles=[cycle(7), cycle(2)])
    result = tool(project, "plan_start", topic="T", issues=[], research_summary="R")
    assert (result["plan_id"], result["previousArchived"]) == (expected, True)
    archived = project.json(HISTORY)["cycles"][-1]
    assert (archived["plan"], archived["tasks"], project.has(TASKS)) == (plan(id=active), [], True)


def test_plan_status_gives_the_012_shape_for_either_dialect(project):
    assert tool(project, "plan_status") == {"active": False}
    old = issue(1, status="decided", decision="D", how_agents=["a"], how_summary={"b": "S"}, how_agent_ids={})
    said = [{"role": "a", "summary": "One", "agent_id": "x"}, {"role": "a", "summary": "Two"}]
    project.fill(plan=plan(old, issue(2, analysis=said), research_summary="R"))
    new = issue(2, how_agents=["a"], how_summary={"a": "One\n\nTwo"}, how_agent_ids={"a": "x"})
    assert tool(project, "plan_status") == {
        "active": True,
        "plan_id": 1,
        "topic": "Sign-in",
        "issues": [old, new],
        "research_summary": "R",
        "summary": {"total": 2, "pending": 1, "decided": 1},
    }


DECIDED = issue(5, status="decided", decision="D")


@pytest.mark.parametrize(
    ("arguments", "result", "issues"),
    [
        ({"action": "add", "title": "N"}, {"added": True, "issue": issue(6, "N")}, [DECIDED, issue(6, "N")]),
        ({"action": "remove", "issue_id": 5}, {"removed": True, "issue": {"id": 5}}, []),
        ({"action": "reopen", "issue_id": 5}, {"reopened": True, "issue": issue(5)}, [issue(5)]),
        (
            {"action": "edit", "issue_id": 5, "title": "N"},
            {"edited": True, "issue": {"id": 5, "title": "N"}},
            [{**DECIDED, "title": "N"}],
        ),
    ],
)
def test_plan_update_actions(project, arguments, result, issues):
    assert tool(project.fill(plan=plan(DECIDED)), "plan_update", **arguments) == result
    assert project.json(PLAN)["issues"] == issues


def test_plan_decide_lists_what_remains_and_overwrites(project):
    how = {"how_agents": ["a"], "how_summary": {"a": "S"}, "how_agent_ids": {"a": "x"}}
    first = tool(project.fill(plan=plan()), "plan_decide", issue_id=1, decision="Old", **how)
    assert first == {"decided": True, "issue": "Question 1", "allComplete": False, "remaining": [issue(2)]}
    tool(project, "plan_decide", issue_id=1, decision="New")
    last = tool(project, "plan_decide", issue_id=2, decision="B")
    assert (list(last), last["allComplete"]) == (["decided", "issue", "allComplete", "message"], True)
    assert project.json(PLAN)["issues"][0] == issue(1, status="decided", decision="New", **how)


@pytest.mark.parametrize(
    ("filled", "name", "arguments", "error"),
    [
        (False, "plan_update", {"action": "nonsense"}, "No active plan session"),
        (False, "plan_decide", {"issue_id": 1, "decision": "D"}, "No active plan session"),
        (False, "task_update", {"id": 1, "status": "completed"}, "tasks.json not found"),
        (True, "plan_update", {"action": "remove"}, "issue_id is required for remove"),
        (True, "plan_update", {"action": "reopen"}, "issue_id is required for reopen"),
        (True, "plan_update", {"action": "edit", "issue_id": 1}, "issue_id and title are required for edit"),
        (True, "plan_update", {"action": "edit", "title": "T"}, "issue_id and title are required for edit"),
        (True, "plan_update", {"action": "add"}, "title is required for add"),
        (True, "plan_update", {"action": "remove", "issue_id": 0}, "Issue 0 not found"),
        (True, "plan_update", {"action": "modify"}, "Unknown action"),
        (True, "plan_decide", {"issue_id": 9, "decision": "D"}, "Issue 9 not found"),
        (True, "task_update", {"id": 9, "status": "pending"}, "Task id 9 not found"),
        (True, "history_search", {"last_n": 0}, "last_n must be at least 1"),
        (True, "plan_stat", {}, "Unknown tool plan_stat. Did you mean “plan_start”?"),
    ],
)
def test_errors_are_the_contracts_and_change_nothing(project, filled, name, arguments, error):
    before = (project.fill(plan=plan(), tasks=[task(1)]) if filled else project).files()
    assert tool(project, name, **arguments) == {"error": error}
    assert project.files() == before


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("task_close", {"dryrun": True}, "dryrun is not a parameter"),
        ("task_close", {"force": None}, "force is not a parameter"),
        ("plan_start", {"topic": "T", "issues": []}, "research_summary is required"),
        ("plan_decide", {"issue_id": "1", "decision": "D"}, "issue_id: input should be a valid integer"),
        ("plan_decide", {"issue_id": True, "decision": "D"}, "issue_id: input should be a valid integer"),
        ("plan_decide", {"issue_id": 1, "decision": None}, "decision: input should be a valid string"),
        (
            "task_add",
            {"title": "T", "context": "C", "deps": [1.5]},
            "deps.0: input should be a valid integer",
        ),
        (
            "task_add",
            {"title": "T", "context": "C", "owner_reuse_policy": "x"},
            "owner_reuse_policy: input should",
        ),
        ("task_update", {"id": 1, "status": "done"}, "status: input should be 'pending'"),
        ("artifact_write", {"filename": "a", "content": "x" * 2**24}, "limit of 16 MiB"),
    ],
    ids=range(10),
)
def test_unknown_and_mistyped_parameters_are_refused_by_name(project, name, arguments, words):
    before = project.fill(plan=plan(), tasks=[task(1)]).files()
    assert words in tool(project, name, **arguments)["error"]
    assert project.files() == before


def test_task_add_creates_the_file_and_takes_every_field(project):
    fields = {"title": "T", "context": "C", "deps": [7], "approach": "A", "acceptance": "B", "risk": "R"}
    fields |= {"plan_issue": 2, "owner": "dev", "owner_agent_id": "x", "owner_reuse_policy": "resume"}
    expected = {"id": 1, "status": "pending", "created_at": NOW, **fields}
    assert tool(project, "task_add", **fields) == {"task": expected}
    assert project.json(TASKS) == {"goal": "", "decisions": [], "tasks": [expected]}
    tool(project, "task_add", title="T", context="C", goal="Old", decisions=["One"], deps=None)
    assert (
        tool(project, "task_add", title="T", context="C", goal="New", decisions=["Two"])["task"]["deps"] == []
    )
    assert (project.json(TASKS)["goal"], project.json(TASKS)["decisions"]) == ("New", ["One", "Two"])


def test_task_results_keep_the_012_shape_in_a_021_file(project):
    newer = {"id": 4, "title": "T", "context": "C", "status": "pending", "result": {"outcome": "partial"}}
    project.fill(tasks=[{**newer, "owner": {"role": "dev", "agent_id": "x", "resume_tier": "ephemeral"}}])
    assert tool(project, "task_update", id=4.0, status="in_progress")["task"] == {
        "id": 4,
        "title": "T",
        "context": "C",
        "status": "in_progress",
        "deps": [],
        "owner": "dev",
        "owner_agent_id": "x",
        "owner_reuse_policy": "fresh",
    }
    assert project.json(TASKS)["tasks"][0]["result"] == {"outcome": "partial"}
    assert tool(project, "task_add", title="T", context="C")["task"]["id"] == 5


def test_task_list_counts_tasks_in_progress_as_blocked(project):
    assert tool(project, "task_list") == {"exists": False}
    tasks = [
        task(1, status="completed"),
        task(2, [1]),
        task(3, status="in_progress"),
        task(4, [3]),
        task(5, [9]),
    ]
    summary = {"total": 5, "completed": 1, "pending": 3, "blocked": 1, "ready": [2]}
    assert tool(project.fill(tasks=tasks), "task_list") == {"goal": "", "tasks": tasks, "summary": summary}


def test_task_close_archives_everything_and_leaves_trackers(project):
    project.git("init", "-q", "-b", "feat/a")
    project.fill(plan=plan(DECIDED, issue(6)), cycles=[cycle(1)])
    project.write(TASKS, {"goal": "G", "decisions": ["D"], "tasks": [task(1)], "custom": 1})
    tracker = project.write(".nexus/state/claude-nexus/edit-tracker.json", {})
    assert tool(project, "task_close") == {
        "closed": True,
        "cycle": NOW,
        "branch": "feat/a",
        "archived": {"plan": True, "decisions": 1, "tasks": 1},
        "deleted": ["plan.json", "tasks.json"],
        "total_cycles": 2,
        "memoryHint": {"taskCount": 1, "decisionCount": 1, "cycleTopics": ["Sign-in", "G"]},
    }
    assert project.json(HISTORY)["cycles"][1] == {
        "schema_version": "1.0",
        "completed_at": NOW,
        "branch": "feat/a",
        "plan": plan(DECIDED, issue(6)),
        "tasks": [task(1)],
        "goal": "G",
        "decisions": ["D"],
        "custom": 1,
    }
    assert (project.has(PLAN), project.has(TASKS), tracker.exists()) == (False, False, True)


def test_task_close_with_nothing_open_still_closes(project):
    results = [tool(project, "task_close") for _ in range(2)]
    assert [(each["total_cycles"], each["branch"], each["deleted"]) for each in results] == [
        (1, "_default", []),
        (2, "_default", []),
    ]
    assert project.json(HISTORY)["cycles"][0]["plan"] is None


def test_history_search_returns_the_last_matches_oldest_first(project):
    assert tool(project, "history_search") == {"total": 0, "showing": 0, "cycles": []}
    project.fill(cycles=[cycle(day) for day in range(12, 0, -1)])
    assert tool(project, "history_search")["showing"] == 10
    found = tool(project, "history_search", query="TOPIC 1", last_n=2)
    assert (found["total"], [each["topic"] for each in found["cycles"]]) == (4, ["Topic 11", "Topic 12"])


@pytest.mark.parametrize("query", ["결제", "ÉCOLE", 'say "hi"', "C:\\dir"])
def test_history_search_matches_text_as_typed(project, query):
    found = {
        "completed_at": THEN,
        "branch": "b",
        "plan": plan(DECIDED, issue(6), topic='결제 école say "hi" C:\\dir'),
    }
    project.write(HISTORY, json.dumps({"cycles": [cycle(1), found]}))
    decisions = [{"title": "Question 5", "decision": "D"}]
    summary = {"completed_at": THEN, "branch": "b", "topic": found["plan"]["topic"], "decisions": decisions}
    assert tool(project, "history_search", query=query)["cycles"] == [summary]


def test_context_joins_both_sources_of_decisions_and_stays_silent(project):
    assert tool(project, "context") == {"branch": "_default", "activeMode": None, "decisions": []}
    project.write(TASKS, {"goal": "G", "decisions": ["One"], "tasks": [task(1), task(2, status="completed")]})
    project.write(".nexus/state/decisions.json", {"decisions": [{"id": 1, "summary": "Two"}]})
    assert tool(project, "context") == {
        "branch": "_default",
        "activeMode": "team",
        "goal": "G",
        "tasksSummary": {"total": 2, "completed": 1, "pending": 1},
        "decisions": ["One", "Two"],
    }
    project.write(TASKS, "{")
    assert tool(project, "context") == {"branch": "_default", "activeMode": "team", "decisions": ["Two"]}


@pytest.mark.parametrize(
    ("name", "file"), [("plan_status", PLAN), ("task_list", TASKS), ("history_search", HISTORY)]
)
def test_a_damaged_file_is_an_error_and_never_an_empty_result(project, name, file):
    project.write(file, '{"a": [')
    assert tool(project, name) == {"error": f"{project.root / file} is cut short at line 1"}


@pytest.mark.parametrize("filename", ["a.md", "deep/er/보고서.md", "x/../a.md", "n" * 255, "notes.tmp.1"])
def test_artifact_write_writes_and_overwrites(project, filename):
    tool(project, "artifact_write", filename=filename, content="old")
    path = (project.root / ".nexus/state/artifacts" / filename).resolve()
    assert tool(project, "artifact_write", filename=filename, content="새\r\n") == {
        "success": True,
        "path": str(path),
    }
    assert [(each.path, each.path.read_bytes()) for each in project.workspace.artifacts.all()] == [
        (path, "새\r\n".encode())
    ]


@pytest.mark.parametrize(
    "filename",
    ["../plan.json", "a/../../x", "ABSOLUTE", "out/x", "link", "", ".", "a/", "a\0b", "dir", "n" * 256],
)
def test_artifact_write_cannot_leave_its_folder(project, tmp_path, filename):
    folder = project.fill(plan=plan()).write(".nexus/state/artifacts/dir/kept", "").parents[1]
    (outside := tmp_path / "outside").mkdir()
    (folder / "out").symlink_to(outside)
    (folder / "link").symlink_to(project.root / PLAN)
    before = project.files()
    result = tool(
        project, "artifact_write", filename=filename.replace("ABSOLUTE", str(outside / "x")), content="x"
    )
    assert "unexpected" not in result["error"]
    assert project.files() == before and not list(outside.iterdir())


def test_artifact_write_refuses_a_folder_that_is_itself_a_link(project):
    project.fill(plan=plan()).write("src/main.py", "code")
    (project.root / ".nexus/state/artifacts").symlink_to(project.root / "src")
    assert "link" in tool(project, "artifact_write", filename="main.py", content="x")["error"]
    assert project.bytes("src/main.py") == b"code"


def _loosened(value):
    """Numbers as strings, and null for fields that are absent."""
    if isinstance(value, dict):
        absent = dict.fromkeys(
            ["deps", "owner", "decision", "how_agents", "result", "goal", "research_summary"]
        )
        return {**absent, **{key: _loosened(item) for key, item in value.items() if item != []}}
    return (
        [*map(_loosened, value)] if isinstance(value, list) else str(value) if type(value) is int else value
    )


SAVED = {
    "bom": lambda value: "\ufeff" + as_json(value),
    "utf-16": lambda value: as_json(value).encode("utf-16"),
    "crlf": lambda value: as_json(value).replace("\n", "\r\n"),
    "one line": json.dumps,
    "loose": lambda value: as_json(_loosened(value)),
}
SESSION = [
    ("plan_status", {}),
    ("task_list", {}),
    ("context", {}),
    ("plan_decide", {"issue_id": 2, "decision": "D"}),
    ("plan_update", {"action": "add", "title": "N"}),
    ("task_update", {"id": 1, "status": "completed"}),
    ("task_add", {"title": "T", "context": "C", "decisions": ["D"]}),
    ("task_list", {}),
    ("task_close", {}),
    ("plan_start", {"topic": "T", "issues": [], "research_summary": "R"}),
    ("history_search", {}),
]


@pytest.mark.parametrize("saved", SAVED)
def test_files_as_editors_save_them_read_like_clean_ones(project, saved):
    def session(encode):
        files = {
            PLAN: plan(),
            TASKS: {"tasks": [task(1), task(2, [1], plan_issue=1)]},
            HISTORY: {"cycles": [cycle(4)]},
        }
        for name, value in files.items():
            project.write(name, encode(value))
        return [tool(project, name, **arguments) for name, arguments in SESSION]

    clean = session(as_json)
    assert not any("error" in result for result in clean)
    assert session(SAVED[saved]) == clean

import json
import re
from pathlib import Path

import pytest

from tests.support.tools import our_server, tool
from tests.support.work import EXTERNAL

AGENT = {"kind": "agent", "instruction": "Look around."}


@pytest.fixture
def filled(work, project):
    work.agent("")
    work.ok("project", "create", name="Shop", workspaceRoot=str(project.root))
    work.ok("project", "create_milestone", projectId="p1", title="Beta")
    work.ok("note", "create", markdown="# Plan\nFirst")
    work.ok("automation", "create", name="Audit", action=AGENT)
    work.ok("local_app", "create", name="Board", idea="Open work")
    work.ok("task", "add_context", taskId=work.new(), targetKind="url", targetId="x")
    work.start(work.new(), EXTERNAL)
    return work


def test_every_example_of_the_manual_works_over_mcp(project):
    manual = tool(project, "tool_manual")["manual"]
    with our_server(project.root) as server:
        results = [
            server.call("xopc_use", **json.loads(each))
            for each in re.findall(r"```json\n(.*?)```", manual, re.DOTALL)
        ]
    assert [each["ok"] for each in results] == [True] * 5


def test_the_manual_names_every_command(project):
    from nexus_tui.tools.work.table import MODE_NAMES
    from nexus_tui.tools.work.use import MODES

    parts = dict(
        re.findall(r"## Mode `(\w+)`\n(.*?)(?=\n## )", tool(project, "tool_manual")["manual"], re.DOTALL)
    )
    assert list(parts) == list(MODES) == MODE_NAMES
    assert [
        (mode, name) for mode, (verbs, _) in MODES.items() for name in verbs if f"`{name}`" not in parts[mode]
    ] == []


@pytest.mark.parametrize(
    ("mode", "command", "args"),
    [
        ("task", "create", {"objective": "A", "createMode": "start"}),
        ("task", "update_dependencies", {"taskId": "t1", "expectedVersion": 1, "dependsOnTaskIds": ["t2"]}),
        ("task", "remove_context", {"taskId": "t1", "edgeId": "e1"}),
        ("task", "command", {"taskId": "t1", "expectedVersion": 1, "type": "start"}),
        ("task_run", "cancel", {"runId": "r1", "expectedVersion": 1}),
        ("project", "create", {"name": "Other"}),
        ("project", "update", {"projectId": "p1", "health": "at_risk"}),
        ("project", "resolve_workspace", {"workspacePath": "..", "autoCreate": True}),
        ("project", "create_milestone", {"projectId": "p1", "title": "GA"}),
        ("project", "update_milestone", {"projectId": "p1", "milestoneId": "m1", "status": "active"}),
        ("project", "create_update", {"projectId": "p1", "health": "on_track", "summary": "Fine"}),
        ("note", "create", {"title": "A"}),
        ("note", "append", {"noteId": "n1", "content": "More"}),
        ("note", "update", {"noteId": "n1", "markdown": "New"}),
        ("automation", "create", {"name": "A", "action": AGENT}),
        ("automation", "update", {"automationId": "a1", "patch": {"name": "B"}}),
        *[("automation", each, {"automationId": "a1"}) for each in ("run", "pause", "resume", "delete")],
        ("local_app", "create", {"name": "A", "idea": "B"}),
    ],
)
def test_a_dry_run_changes_nothing_where_the_real_one_does(filled, mode, command, args):
    def everything():
        return filled.dump(), sorted(filled.home.data.rglob("*"))

    before = everything()
    rehearsed = filled.ok(mode, command, dry=True, **args)
    assert (rehearsed["dryRun"], "open" in rehearsed, everything()) == (True, False, before)
    filled.ok(mode, command, **args)
    assert everything() != before


@pytest.mark.parametrize(
    "call",
    [
        "project delete",
        "project delete_milestone",
        "project update_update",
        "note delete",
        "task delete",
        "task update",
        "task_run retry",
        "task_run heartbeat",
        "task_run transition",
        "local_app activate",
        "settings set",
        "workflow run",
    ],
)
def test_what_is_out_of_bounds_is_refused_with_a_reason(work, call):
    result = work.use(*call.split())
    assert (result["reason"], call.split()[0] in result["error"]) == ("unsupported", True)


def test_a_patch_keeps_what_it_leaves_out_and_clears_what_it_empties(work):
    made = work.ok(
        "project", "create", name="A", outcome="O", successCriteria=["S"], targetAt=5, scope={"x": 1}
    )["project"]
    changed = work.ok("project", "update", projectId="p1", successCriteria=[], targetAt=None)["project"]
    assert (changed["outcome"], changed["scope"], changed["successCriteria"], "targetAt" in changed) == (
        "O",
        {"x": 1},
        [],
        False,
    )
    assert (
        work.use("project", "update", projectId="p1", expectedVersion=made["version"], name="B")["project"]
        == changed
    )
    for bad in ({"nam": "B"}, {"name": None}, {"status": "gone"}, {"version": 9}):
        assert work.use("project", "update", projectId="p1", **bad)["reason"] == "invalid_input"


def test_an_update_sets_the_health_and_milestones_keep_their_order(filled):
    for health in ("at_risk", "on_track"):
        result = filled.ok("project", "create_update", projectId="p1", health=health, summary=health)
        assert result["project"]["health"] == health
    assert [
        each["summary"] for each in filled.ok("project", "list_updates", projectId="p1", limit=1)["items"]
    ] == ["on_track"]
    filled.ok("project", "create_milestone", projectId="p1", title="Alpha", sortOrder=-1)
    assert [each["title"] for each in filled.ok("project", "list_milestones", projectId="p1")["items"]] == [
        "Alpha",
        "Beta",
    ]
    assert (
        filled.use("project", "update_milestone", projectId="p2", milestoneId="m1")["reason"] == "not_found"
    )
    assert (
        filled.get(filled.new(milestoneId="m1"))["task"]["projectId"]
        == filled.get("t1")["task"]["projectId"]
        == "p1"
    )


def test_a_subfolder_or_another_worktree_resolves_to_the_project(work, project, tmp_path):
    project.git("init", "-q")
    project.write("web/a.txt", "")
    project.commit()
    project.git("worktree", "add", "-q", str(tmp_path / "side"))
    assert work.use("project", "resolve_workspace", workspacePath=str(project.root))["reason"] == "not_found"
    made = work.ok("project", "resolve_workspace", workspacePath=str(tmp_path / "side/web"), autoCreate=True)[
        "match"
    ]
    assert (made["created"], made["project"]["workspaceRoot"]) == (True, str(project.root))
    for path in (project.root / "web", tmp_path / "side", tmp_path / "side/web/new"):
        assert (
            work.ok("project", "resolve_workspace", workspacePath=str(path))["match"]["project"]["id"] == "p1"
        )
    assert (
        work.use("project", "resolve_workspace", workspacePath=f"{project.root}ping")["reason"] == "not_found"
    )
    assert work.use("project", "create", name="Twin", workspaceRoot=".")["project"]["id"] == "p1"


def test_a_notes_every_text_is_kept_and_can_be_restored(filled):
    appended = filled.ok("note", "append", noteId="n1", heading="요약", content="    code")["note"]
    assert (appended["title"], appended["markdown"]) == ("Plan", "# Plan\nFirst\n\n## 요약\n\n    code")
    filled.ok("note", "update", noteId="n1", markdown="")
    assert [each["version"] for each in filled.ok("note", "get", noteId="n1")["revisions"]] == [2, 1]
    assert filled.ok("note", "get", noteId="n1", version=1)["note"]["markdown"] == "# Plan\nFirst"
    assert (
        filled.ok("note", "update", noteId="n1", restoreVersion=2)["note"]["markdown"] == appended["markdown"]
    )


def test_notes_are_found_in_any_script_but_not_in_the_trash(work):
    for text in ("결제화면을 고친다", "ΟΔΟΣ 100%", "ｆｕｌｌ width"):
        work.ok("note", "create", markdown=text, tags=["할일"])
    work.ok("note", "update", noteId="n3", status="trashed")

    def found(**filters):
        return [each["id"] for each in work.ok("note", "list", **filters)["items"]]

    assert (found(search="화면"), found(search="οδος %"), found(search="full"), found(tag="할일")) == (
        ["n1"],
        ["n2"],
        [],
        ["n2", "n1"],
    )
    assert found(search="full", status="trashed") == ["n3"]


def test_a_preview_writes_nothing_and_asks_the_model_only_without_markdown(filled, judge):
    before = filled.dump()
    assert "needs a model" in filled.use("note", "preview_edit", noteId="n1", instruction="Shorten")["error"]
    filled.configure(judge.settings())
    judge.script = ["```markdown\nShort\n```"]
    patches = [
        filled.ok("note", "preview_edit", noteId="n1", instruction="Shorten", **more)["patch"]
        for more in ({"markdown": "Mine"}, {})
    ]
    assert [each["operations"] for each in patches] == [
        [{"type": "replaceRange", "from": 0, "to": 12, "markdown": text}] for text in ("Mine", "Short")
    ]
    assert (len(judge.requests), filled.dump()) == (1, before)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ('source = "tasks"\r\n[filter]\r\nphase = "ready"', None),
        ('source = "shell"', "no source shell"),
        ('columns = ["colour"]', "no column colour"),
        ('run = "rm -rf"', "run is not a parameter"),
        ("source = [", "not valid TOML"),
    ],
)
def test_a_panels_file_is_validated(filled, content, says):
    result = filled.ok("local_app", "validate", localAppId="app1")
    assert (result["validation"], result["app"]["status"]) == ({"status": "healthy", "issues": []}, "draft")
    Path(result["app"]["path"]).write_text(content, "utf-8-sig")
    validation = filled.ok("local_app", "validate", id="app1")["validation"]
    assert (validation["status"], [says in each["message"] for each in validation["issues"]]) == (
        ("failed", [True]) if says else ("healthy", [])
    )


def test_settings_open_only_points(work):
    assert work.ok("settings", "open", section="judge")["open"] == "nexus-tui open settings:judge"
    assert work.use("settings", "open", section="../x")["reason"] == "not_found"
    assert not work.home.data.exists()

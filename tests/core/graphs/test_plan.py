"""What a graph run would do. Nothing is started here."""

import json

import pytest

from nexus_tui.cli.main import main
from nexus_tui.core.base.errors import Error
from nexus_tui.core.graphs.plan import GraphRequest
from nexus_tui.core.graphs.step import look
from nexus_tui.core.sources.candidates import Candidates
from tests.support.project import task

TWO_SECTIONS = "## 1. Form\n- [ ] 1.1 Draw it\n## 2. Done\n- [x] 2.1 Think\n## 3. Wiring\n- [ ] 3.1 Wire it\n"


def planned(night, *refs, **options):
    entries = night.graphs.plan(GraphRequest(refs, **options)).graph.entries
    ref_of = {each.key: each.ref for each in entries}
    return [(each.ref, each.reason or [ref_of[key] for key in each.needs]) for each in entries]


def add_change(project, name, tasks, metadata=""):
    project.write(f"openspec/changes/{name}/tasks.md", tasks)
    project.write(f"openspec/changes/{name}/.openspec.yaml", f"schema: spec-driven\n{metadata}")


def test_loops_dangling_ids_and_other_peoples_tasks_are_named_and_skipped(night, project):
    project.fill(
        tasks=[
            task(1, [2]),
            task(2, [3]),
            task(3, status="completed"),
            task(4, [5]),
            task(5, [4]),
            task(6, [99]),
            task(7, [6]),
            task(8, status="in_progress"),
            task(9, status="blocked"),
        ]
    )
    night.new(dependsOnTaskIds=[night.new()])
    assert planned(night) == [
        ("nexus:2", []),
        ("nexus:1", ["nexus:2"]),
        ("nexus:4", "It is in a loop: 4 → 5 → 4"),
        ("nexus:5", "It is in a loop: 5 → 4 → 5"),
        ("nexus:6", "It needs task 99, which does not exist"),
        ("nexus:7", "It needs task 6, which cannot start"),
        ("nexus:8", "Someone else is working on it"),
        ("nexus:9", "Its status is blocked"),
        ("task:t1", []),
        ("task:t2", ["task:t1"]),
    ]
    assert planned(night, "nexus:1", "nexus:8") == [
        ("nexus:1", "It needs task 2, which is not part of this graph run"),
        ("nexus:8", []),
    ]


def test_a_change_goes_section_by_section_and_after_the_changes_that_it_depends_on(night, project):
    add_change(project, "login", TWO_SECTIONS)
    add_change(project, "audit", "- [ ] Log it\n", "depends_on: [login, archived-long-ago]\n")
    whole = [
        ("change:login#1", []),
        ("change:login#3", ["change:login#1"]),
        ("change:audit", ["change:login#1", "change:login#3"]),
    ]
    assert planned(night, "change:audit", "change:login") == planned(night) == whole
    assert planned(night, "change:login#3", "change:login#1.1") == [
        ("change:login#3", []),
        ("change:login#1.1", []),
    ]


def test_the_agent_is_the_tasks_owner_unless_the_user_names_one(night, project):
    night.agent("", "tester")
    project.fill(tasks=[task(1, owner="tester"), task(2, owner={"role": "nobody"})])
    assert [each.agent for each in night.graphs.plan(GraphRequest()).graph.entries] == ["tester", "main"]
    assert [each.agent for each in night.graphs.plan(GraphRequest(agent="main")).graph.entries] == [
        "main",
        "main",
    ]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (GraphRequest(("nexus:9",)), "There is no nexus:9"),
        (GraphRequest(("issue:1",)), "issue:1 cannot be run"),
        (GraphRequest(("change:nope",)), "There is no open change"),
        (GraphRequest(accept="check"), "Accepting by the check needs one"),
        (GraphRequest(accept="judge"), "No judge is set up"),
        (GraphRequest(agent="nobody"), "no agent nobody"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_starts(make_night, project, asked, message):
    night = make_night(check=None)
    add_change(project.fill(tasks=[task(1)]), "login", TWO_SECTIONS)
    with pytest.raises(Error, match=message):
        night.graphs.plan(asked)


def test_an_agent_cannot_start_a_graph_run(night, project, monkeypatch):
    project.fill(tasks=[task(1)])
    monkeypatch.setenv("NEXUS_TUI_RUN", "r1")
    for attempt in (lambda: night.graphs.plan(GraphRequest()), night.graphs.resume):
        with pytest.raises(Error, match="inside a run"):
            attempt()


def test_the_users_agent_is_offered_as_the_judge(night, project):
    project.fill(tasks=[task(1, acceptance="It works"), task(2)])
    night.workspace.save_settings(
        ("judge",), {"provider": "agent", "agent": night.graphs.plan(GraphRequest()).judge_offer}
    )
    plan = night.graphs.plan(GraphRequest())
    assert (plan.graph.accept, plan.judge_offer) == ("judge", None)
    assert plan.warnings == ("With no criteria to judge, task 2 will wait for your review.",)


def test_a_dry_run_shows_the_plan_and_writes_nothing(night, project, capsys):
    project.fill(tasks=[task(1), task(2, [1])])
    before, words = project.files(), ["run", "--all", "--dry-run", "--root", str(project.root)]
    assert main([*words, "--accept", "check", "--budget", "5", "--jobs", "2", "--attempts", "4"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "2 tasks:",
        "  nexus:1  Job 1",
        "  nexus:2  Job 2 (after nexus:1)",
        "",
        "Agents    main",
        "At once   2, each in its own worktree",
        "Check     true",
        "Accepts   whatever passes the check",
        "Lands on  main",
        "Limits    4 attempts a task, $5.00",
        "",
        "The agent main reports no cost, so the budget cannot stop it. Set a time limit too.",
    ]
    assert main([*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["tasks"][1]["needs"] == ["nexus:1"]
    assert (project.files(), night.home.database.exists()) == (before, False)


def test_a_draft_is_named_and_skipped_and_a_packages_change_is_found(night, project):
    project.write("openspec/changes/idea/proposal.md", "## Why\nIt might be nice.\n")
    project.write("web/openspec/changes/login/tasks.md", TWO_SECTIONS)
    idea, *login = planned(night, "change:idea", "change:web:login")
    assert idea[0] == "change:idea" and "idea" in idea[1]
    assert login == [("change:web:login#1", []), ("change:web:login#3", ["change:web:login#1"])]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 1, "Say what to run"),
        (["1", "--all"], 1, "either references or --all"),
        (["--pause"], 1, "No graph run is going"),
        (["--resume", "--detach"], 1, "no graph run to carry on"),
        (["--all", "--for", "8"], 2, "such as 90m"),
        (["--all", "--budget", "nan"], 2, "not an amount"),
        (["--all", "--jobs", "0"], 2, "from 1 to 1000"),
    ],
)
def test_a_mistaken_command_line_says_why_and_leaves_no_database(
    night, project, capsys, words, status, message
):
    with pytest.raises(SystemExit) as ended:
        raise SystemExit(main(["run", "--root", str(project.root), *words]))
    assert (ended.value.code, night.home.database.exists()) == (status, False)
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("afterwards", [[task(1, status="completed"), task(2, [1])], [task(2)]])
def test_a_task_with_settings_that_is_finished_or_removed_by_hand_holds_nothing_up(
    night, project, afterwards
):
    workspace = project.fill(tasks=[task(1, status="in_progress"), task(2, [1])]).workspace
    workspace.sources.nexus.record_for(workspace.tasks.get(1), None)
    graph = night.graphs.plan(GraphRequest(())).graph
    assert [each.state for each in graph.entries] == ["waiting", "blocked"]
    project.fill(tasks=afterwards)
    workspace.follow_up()
    seen = workspace.work.read(lambda tx: look(tx, graph, Candidates(tx, workspace.sources)))
    assert [each.ref for each in seen.graph.entries] == ["nexus:2"] and seen.decision.start

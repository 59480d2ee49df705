import pytest

from nexus_tui.core import user_writes
from nexus_tui.core.base.errors import BadFile, Conflict, Error, InvalidInput
from nexus_tui.core.nexus.tasks import NewTask
from nexus_tui.core.plan_drafts import edits
from nexus_tui.core.plan_drafts.draft import Existing
from tests.support.night import Night
from tests.support.planner import EXPIRY, drafted, keep_draft, outline
from tests.support.project import PLAN, TASKS, issue, plan, task
from tests.support.work import eventually, start_linked_run

PARTS = outline(drafted("a"), drafted("b", "a"))


def accept(project, draft):
    return user_writes.perform(
        project.workspace, "accepted", lambda: project.workspace.plan_drafts.accept(draft)
    )


def undo(project):
    """As a later process would."""
    workspace = project.open()
    user_writes.undo(workspace, workspace.journal.latest())


def graph(project):
    return {each.id: each.deps for each in project.workspace.tasks.current().tasks}


def to_split(project, number):
    old = project.workspace.tasks.get(number)
    return project.workspace.plan_drafts.from_task(Existing(ref=old.ref, key=old.key, title=old.title))


def test_a_draft_becomes_a_plan_and_one_undo_brings_the_draft_back(project):
    draft = keep_draft(project.workspace)
    assert project.files() == {}
    assert accept(project, draft) == (["nexus:1", "nexus:2", "nexus:3", "nexus:4"], ["issue:1"])
    made, (store, _, expiry, _) = project.workspace.plans.current(), project.workspace.tasks.current().tasks
    assert (made.topic, made.issues[0].options) == ("Gift cards", ("Never", "After a year"))
    assert graph(project) == {1: (), 2: (1,), 3: (1,), 4: (2, 3)}
    assert (store.acceptance, store.context, expiry.plan_issue) == ("- store works", "Beside the orders.", 1)
    with pytest.raises(Conflict, match="accepted or discarded"):
        accept(project, draft)
    undo(project)
    assert not project.has(PLAN) and not project.has(TASKS)
    assert project.workspace.plan_drafts.latest() == draft


def test_an_open_plan_is_added_to(project):
    before = project.fill(plan=plan(), tasks=[task("1"), task(2, [4])]).files()
    answer = outline(
        drafted("a", "nexus:1", question="issue:2"), drafted("b", question="q"), questions=[EXPIRY]
    )
    accept(project, keep_draft(project.workspace, answer))
    added = [(each["id"], each.get("deps"), each["plan_issue"]) for each in project.json(TASKS)["tasks"][2:]]
    assert added == [(5, ["1"], 2), (6, None, 3)] and project.json(PLAN)["topic"] == "Sign-in"
    undo(project)
    assert project.files() == before


@pytest.mark.parametrize(
    "since",
    [
        lambda workspace: workspace.tasks.set_status(1, "in_progress"),
        lambda workspace: workspace.plans.decide(1, "Never"),
        lambda workspace: workspace.tasks.add(NewTask("Another", deps=[2])),
    ],
)
def test_an_undo_that_cannot_be_whole_changes_nothing(project, since):
    accept(project, keep_draft(project.workspace))
    since(project.workspace)
    before = project.files()
    with pytest.raises(Conflict):
        undo(project)
    assert project.files() == before


def test_a_failure_half_way_leaves_the_plan_as_it_was(project, short_wait):
    project.fill(plan=plan(), tasks=[task(1)]).write(f"{TASKS}.lock", "")
    before, draft = project.files(), keep_draft(project.workspace)
    with pytest.raises(Error, match="locked"):
        accept(project, draft)
    assert project.files() == before and project.workspace.plan_drafts.latest() == draft


def test_nothing_is_accepted_that_is_not_as_it_was_seen(project, monkeypatch):
    drafts = project.fill(tasks=[task(1)]).workspace.plan_drafts
    seen = keep_draft(project.workspace, outline(drafted("a", "nexus:1"), drafted("b")))
    edited = drafts.edit(seen, lambda draft: edits.drop(draft, draft.tasks[1])).value
    with pytest.raises(Conflict, match="has changed"):
        drafts.accept(seen)
    project.fill(tasks=[task(1, created_at="2026-04-01T10:00:00.000Z")])
    with pytest.raises(Conflict, match="has left the plan"):
        drafts.accept(edited)
    project.write(TASKS, "{")
    with pytest.raises(BadFile):
        drafts.accept(edited)
    monkeypatch.setenv("NEXUS_TUI_RUN", "r1")
    with pytest.raises(InvalidInput, match="inside a run"):
        drafts.accept(edited)
    assert not project.has(PLAN)


def test_the_parts_of_a_failed_task_take_its_place(project, work):
    address = "https://github.com/a/b/issues/7"
    tasks = [task(1, status="completed"), task(2, [1], plan_issue=1, github_issue=address), task(3, [2, 1])]
    project.fill(plan=plan(issue(1, status="decided", decision="Yes")), tasks=tasks)
    run = start_linked_run(work, 2)
    with pytest.raises(Conflict, match="being worked on"):
        to_split(project, 2)
    work.report(run, "Too much at once", error="Out of context")
    project.workspace.follow_up()
    before, draft = project.json(TASKS), to_split(project, 2)
    assert "Out of context" in draft.idea and "nexus:3" not in draft.existing
    accept(project, keep_draft(project.workspace, PARTS, draft))
    assert graph(project) == {1: (), 3: (1, 4, 5), 4: (1,), 5: (4,)}
    assert {(each.plan_issue, each.github_issue) for each in project.workspace.tasks.current().tasks[2:]} == {
        (1, address)
    }
    assert work.get("t1")["task"]["resolution"] == "cancelled"
    undo(project)
    assert project.json(TASKS) == before and work.get("t1")["task"]["phase"] == "active"


def test_a_task_outside_the_plan_is_split_where_it_is(project, work):
    first = work.new("First")
    large = work.new("Large", dependsOnTaskIds=[first], constraints=["No new packages"])
    last = work.new("Last", dependsOnTaskIds=[large])
    draft = project.workspace.plan_drafts.from_task(Existing(ref=f"task:{large}", key=large, title="Large"))
    assert accept(project, keep_draft(project.workspace, PARTS, draft)).tasks == ["task:t4", "task:t5"]
    needs = [work.get(each)["task"]["dependsOnTaskIds"] for each in ("t4", "t5", last)]
    assert needs == [[first], ["t4"], ["t4", "t5"]] and project.files() == {}
    assert work.get("t5")["task"]["contract"]["constraints"] == ["No new packages"]
    undo(project)
    assert [each["phase"] for each in work.ok("task", "list")["items"]] == ["backlog"] * 3
    assert work.get(last)["task"]["dependsOnTaskIds"] == [large]


@pytest.mark.slow
def test_a_split_keeps_unlanded_code_and_its_undo_brings_that_back(project):
    night = Night(project.fill(tasks=[task(1), task(2, [1])]))
    try:
        night.cli("run", "nexus:1", "--accept", "review")
        before = project.json(TASKS)
        accept(project, keep_draft(project.workspace, PARTS, to_split(project, 1)))
        project.workspace.follow_up()
        assert graph(project) == {2: (3, 4), 3: (), 4: (3,)} and project.workspace.work.unfinished() == []
        undo(project)
        assert project.json(TASKS) == before
        project.cli("accept", "nexus:1")
        assert night.commits == ["Job 1"]
    finally:
        night.stop()


@pytest.mark.slow
def test_a_graph_run_goes_on_with_the_parts_of_a_task(project):
    night = Night(project.fill(tasks=[task(1), task(2, [1]), task(3, [2])]))
    night.script(1, "touch one; await split")

    def states():
        return {each.name: each.state for each in night.graphs.current().entries}

    try:
        night.cli("run", "nexus:1", "nexus:2", "nexus:3", "--accept", "check", "--jobs", "1", "--detach")
        eventually(lambda: night.started)
        night.graphs.pause()
        accept(project, keep_draft(project.workspace, PARTS, to_split(project, 2)))
        eventually(lambda: sorted(states()) == ["1", "3", "4", "5"])
        undo(project)
        eventually(lambda: sorted(states()) == ["1", "2", "3"])
        accept(project, keep_draft(project.workspace, PARTS, to_split(project, 2)))
        eventually(lambda: sorted(states()) == ["1", "3", "4", "5"])
        assert "blocked" not in states().values()
    finally:
        night.stop()


def test_the_parts_of_a_task_of_the_plan_keep_what_the_user_set_on_it(project, work):
    workspace = project.fill(tasks=[task(1)]).workspace
    limits = {
        "constraints": ["No new packages"],
        "approvalRequired": ["Deploy"],
        "acceptancePolicy": "manual",
    }
    record = workspace.sources.nexus.record_for(workspace.tasks.get(1), None).value
    workspace.work.edit_task(record, limits | {"priority": "high"}, None)
    accept(project, keep_draft(workspace, PARTS, to_split(project, 1)))
    for ref in ("nexus:2", "nexus:3"):
        part = workspace.work.find(ref)
        assert part.dormant and part.task.priority == "high"
        assert work.get(part.task.id)["task"]["contract"].items() >= limits.items()
    undo(project)
    assert [(each["id"], each["phase"]) for each in work.ok("task", "list")["items"]] == [("t1", "ready")]

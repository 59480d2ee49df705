"""The rules for sharing the files with other programs, across all services."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from nexus_tui.core import user_writes
from nexus_tui.core.base.disk import writes
from nexus_tui.core.base.errors import BadFile, Conflict, InvalidInput, NotFound, ReadOnly, WriteFailed
from nexus_tui.core.nexus.cycles import SeenCycle
from nexus_tui.core.nexus.models import Owner
from nexus_tui.core.nexus.plans import SeenIssue
from nexus_tui.core.nexus.tasks import NewTask
from tests.support import corpus
from tests.support.project import HISTORY, PLAN, TASKS, THEN, as_json, cycle, issue, plan, task

WRITES = {
    "decide": (lambda w: w.plans.decide(1, "Yes"), [PLAN]),
    "reopen": (lambda w: w.plans.reopen(1), [PLAN]),
    "add issue": (lambda w: w.plans.add("More"), [PLAN]),
    "rename": (lambda w: w.plans.rename(1, "Other"), [PLAN]),
    "remove": (lambda w: w.plans.remove(1), [PLAN]),
    "add task": (lambda w: w.tasks.add(NewTask("More")), [TASKS]),
    "status": (lambda w: w.tasks.set_status(1, "completed"), [TASKS]),
    "start": (lambda w: w.cycles.start_plan("Next", ["A"], "R"), [PLAN, HISTORY]),
    "close": (lambda w: w.cycles.close(), [PLAN, TASKS, HISTORY]),
}


@pytest.fixture
def busy(project):
    return project.fill(
        plan=plan(issue(1, status="decided", decision="No"), issue(2)), tasks=[task(1)], cycles=[cycle(1)]
    )


@pytest.mark.parametrize("content", ['{"cycles": [', "", '{"entries": []}', "[]"])
@pytest.mark.parametrize(
    ("name", "file"), [(name, file) for name, (_, files) in WRITES.items() for file in files]
)
def test_a_damaged_or_foreign_file_is_named_and_nothing_changes(busy, name, file, content):
    busy.write(file, content)
    before = busy.files()
    with pytest.raises(BadFile, match=file):
        WRITES[name][0](busy.workspace)
    assert busy.files() == before


@pytest.mark.parametrize("name", WRITES)
def test_a_readonly_workspace_refuses_every_write(busy, name):
    before = busy.files()
    with pytest.raises(ReadOnly):
        WRITES[name][0](busy.open(readonly=True))
    assert busy.files() == before


@pytest.mark.parametrize("name", WRITES)
def test_undo_restores_every_byte_even_after_a_restart(busy, name):
    before = busy.files()
    user_writes.perform(busy.workspace, name, lambda: WRITES[name][0](busy.workspace))
    assert busy.files() != before
    later = busy.open()
    user_writes.undo(later, later.journal.latest())
    assert busy.files() == before
    assert later.journal.latest() is None


@pytest.mark.parametrize(
    ("name", "meanwhile"),
    [
        ("decide", lambda w: w.plans.decide(1, "Theirs")),
        ("decide", lambda w: w.cycles.close()),
        ("decide", lambda w: w.cycles.start_plan("Next", ["Question 1"], "R")),
        ("add issue", lambda w: w.plans.decide(3, "Theirs")),
        ("remove", lambda w: (w.plans.remove(2), w.plans.add("Takes id 1"))),
        ("status", lambda w: w.tasks.set_status(1, "in_progress")),
        ("add task", lambda w: w.tasks.add(NewTask("Dependent", deps=[2]))),
        ("start", lambda w: w.plans.decide(1, "Theirs")),
        ("close", lambda w: w.tasks.add(NewTask("New cycle"))),
        ("close", lambda w: w.cycles.close()),
    ],
)
def test_undo_refuses_once_someone_has_changed_the_thing(busy, name, meanwhile):
    user_writes.perform(busy.workspace, name, lambda: WRITES[name][0](busy.workspace))
    meanwhile(busy.open())
    before = busy.files()
    with pytest.raises(Conflict):
        user_writes.undo(busy.workspace, busy.workspace.journal.latest())
    assert busy.files() == before


def test_undo_keeps_what_others_did_to_other_things(busy):
    user_writes.perform(busy.workspace, "decided", lambda: busy.workspace.plans.decide(2, "Mine"))
    busy.open().plans.rename(1, "Theirs")
    user_writes.undo(busy.workspace, busy.workspace.journal.latest())
    assert [(each["title"], each["status"]) for each in busy.json(PLAN)["issues"]] == [
        ("Theirs", "decided"),
        ("Question 2", "pending"),
    ]


@pytest.mark.parametrize("name", ["add task", "start", "close"])
def test_undoing_the_first_write_removes_the_files_it_made(project, name):
    user_writes.perform(project.workspace, name, lambda: WRITES[name][0](project.workspace))
    user_writes.undo(project.workspace, project.workspace.journal.latest())
    assert list(project.files()) == [".nexus/.gitignore"]


def test_unknown_keys_their_order_and_the_mode_are_kept(project):
    raw = {
        "zeta": {"한": 1},
        "issues": ["stray", {"extra": "\ud83d", "status": "pending", "id": "1"}],
        "id": 4,
    }
    project.write(PLAN, raw).chmod(0o640)
    project.workspace.plans.decide(1, "예")
    raw["issues"][1] |= {"status": "decided", "decision": "예"}
    assert project.bytes(PLAN) == as_json(raw).encode(errors="backslashreplace")
    assert (project.root / PLAN).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("others", "owner", "written"),
    [
        (
            [],
            Owner("dev", "a", "fresh"),
            {"deps": [], "owner": "dev", "owner_agent_id": "a", "owner_reuse_policy": "fresh"},
        ),
        ([task(1, owner="dev")], Owner(), {"deps": []}),
        ([task(1, owner={"role": "x"})], Owner(), {"owner": {"role": "unassigned"}}),
        (
            [task(1, owner={"role": "x"})],
            Owner("dev", "a", "resume"),
            {"owner": {"role": "dev", "agent_id": "a", "resume_tier": "persistent"}},
        ),
    ],
)
def test_a_new_task_is_written_in_the_dialect_of_the_others(project, others, owner, written):
    project.fill(tasks=others).workspace.tasks.add(NewTask("New", owner=owner), caller="0.12")
    added = project.json(TASKS)["tasks"][-1]
    assert {key: value for key, value in added.items() if key.startswith(("owner", "deps"))} == written


@pytest.mark.parametrize(
    ("files", "caller", "owner"),
    [
        ({}, None, {"role": "unassigned"}),
        ({"tasks": [task(1)]}, None, {"role": "unassigned"}),
        ({}, "0.12", None),
        ({"plan": plan(), "cycles": [cycle(1)]}, "0.12", None),
        ({"plan": plan(issue(1, analysis=[]))}, "0.12", {"role": "unassigned"}),
        ({"cycles": [cycle(1, tasks=[task(1, owner={"role": "x"})])]}, "0.12", {"role": "unassigned"}),
        ({"cycles": [cycle(1, tasks=[task(1, owner={"role": "x"})]), cycle(2)]}, "0.12", None),
        (
            {"cycles": [{"schema_version": "1.0", "completed_at": THEN, "tasks": []}]},
            "0.12",
            {"role": "unassigned"},
        ),
        ({"tasks": [task(1, owner="dev")]}, "0.21", {"role": "unassigned"}),
    ],
)
def test_a_first_task_has_an_owner_object_unless_only_the_old_server_is_in_use(project, files, caller, owner):
    project.fill(**files).workspace.tasks.add(NewTask("New"), caller=caller)
    assert project.json(TASKS)["tasks"][-1].get("owner") == owner


def test_creating_the_folder_keeps_the_state_out_of_git(project):
    project.git("init", "-q")
    project.workspace.tasks.add(NewTask("One"))
    assert project.git("status", "--short", "-uall") == "?? .nexus/.gitignore"


def test_a_request_that_fails_creates_nothing(project):
    with pytest.raises(NotFound, match="No active plan session"):
        project.workspace.plans.decide(1, "Yes")
    assert not project.has(".nexus")


@pytest.mark.parametrize("link", [".nexus", ".nexus/state", TASKS])
def test_no_write_leaves_the_project_through_a_link(project, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (project.root / link).parent.mkdir(parents=True, exist_ok=True)
    (project.root / link).symlink_to(outside / "file" if link == TASKS else outside)
    with pytest.raises(InvalidInput, match="leads outside"):
        project.workspace.tasks.add(NewTask("One"))
    assert not list(outside.iterdir())


def test_writers_at_once_lose_no_task(project):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda number: project.open().tasks.add(NewTask(f"T{number}")), range(48)))
    assert [each["id"] for each in project.json(TASKS)["tasks"]] == list(range(1, 49))


def test_a_plan_replaced_without_the_lock_is_not_overwritten(busy, monkeypatch):
    theirs = plan(id=2, topic="Theirs")
    monkeypatch.setattr(os, "fsync", lambda _: busy.write(PLAN, theirs))
    with pytest.raises(Conflict, match="at the same moment"):
        busy.workspace.plans.decide(2, "Mine")
    assert busy.json(PLAN) == theirs


def test_a_write_that_does_not_survive_is_reported(busy, monkeypatch):
    monkeypatch.setattr(writes, "sync_folder", lambda _: (busy.root / PLAN).unlink())
    with pytest.raises(WriteFailed, match="may be lost"):
        busy.workspace.plans.decide(2, "Mine")


def test_a_close_does_not_delete_a_plan_that_was_started_meanwhile(busy, monkeypatch):
    theirs = plan(id=2, topic="Theirs")
    monkeypatch.setattr(writes, "sync_folder", lambda _: busy.write(PLAN, theirs))
    assert busy.workspace.cycles.close().value.deleted == ("tasks.json",)
    assert busy.json(PLAN) == theirs


@pytest.mark.parametrize(
    ("meanwhile", "message"),
    [
        (lambda w: w.cycles.start_plan("Next", ["Question 1", "Question 2"], "R"), "replaced by a new plan"),
        (lambda w: w.plans.decide(2, "Theirs"), "decided meanwhile: Theirs"),
        (lambda w: w.plans.remove(2), "was removed"),
        (lambda w: (w.plans.remove(2), w.plans.add("Another")), "now reads “Another”"),
    ],
)
def test_a_decision_lands_only_on_the_issue_that_was_seen(busy, meanwhile, message):
    seen = busy.workspace.plans.current()
    meanwhile(busy.workspace)
    before = busy.files()
    with pytest.raises(Conflict, match=message):
        busy.workspace.plans.decide(SeenIssue(seen, seen.issues[1]), "Mine")
    assert busy.files() == before


def test_a_status_lands_only_on_the_task_that_was_seen(busy):
    (seen,) = busy.workspace.tasks.current().tasks
    busy.workspace.cycles.close()
    busy.workspace.tasks.add(NewTask("Job 1"))
    with pytest.raises(Conflict, match="no longer the one"):
        busy.workspace.tasks.set_status(seen, "completed")


def test_a_close_archives_only_what_was_previewed(busy):
    seen = SeenCycle(busy.workspace.plans.current(), busy.workspace.tasks.current())
    busy.workspace.tasks.add(NewTask("Unseen"))
    with pytest.raises(Conflict, match="changed just now"):
        busy.workspace.cycles.close(seen=seen)


@pytest.mark.parametrize("left", [[PLAN, TASKS], [TASKS], [PLAN]])
def test_repeating_an_interrupted_close_archives_nothing_twice(busy, left):
    before = busy.files()
    busy.workspace.cycles.close()
    after = busy.files()
    for name in left:
        busy.write(name, before[name])
    assert busy.workspace.cycles.close().value.total_cycles == 2
    assert busy.files() == after


@pytest.mark.parametrize("history", corpus.each("nexus/*/history.json"))
def test_a_close_changes_no_byte_of_a_real_history(busy, history):
    old = history.read_bytes()
    busy.write(HISTORY, old)
    user_writes.perform(busy.workspace, "closed", busy.workspace.cycles.close)
    new, cut = busy.bytes(HISTORY), old.rindex(b"\n  ]")
    assert new.startswith(old[:cut]) and new.endswith(old[cut:])
    assert new.decode() == as_json(busy.json(HISTORY))
    user_writes.undo(busy.workspace, busy.workspace.journal.latest())
    assert busy.bytes(HISTORY) == old

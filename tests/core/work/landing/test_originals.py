"""Runs in worktrees on Nexus tasks and OpenSpec changes: one writer for the trackers, and ticks by meaning."""

import time

import pytest

from nexus_tui.cli.main import main
from nexus_tui.core.nexus.tasks import NewTask
from nexus_tui.core.sources.openspec import briefs
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.table import call
from tests.support.landing import edit

CHANGE = "openspec/changes/add-cart"
TASKS = f"{CHANGE}/tasks.md"
BOXES = "## 1. Cart\n- [ ] 1.1 Model\n- [ ] 1.2 View\n- [ ] 1.3 Tests\n"
DOCUMENTS = {
    "openspec/config.yaml": "schema: spec-driven\n",
    f"{CHANGE}/proposal.md": "## Why\n",
    TASKS: BOXES,
}


def start_box(shop, number, script):
    box = next(each for each in shop.workspace.changes.folder("add-cart").tasks if each.number == number)
    return shop.run_linked(
        shop.workspace.sources.changes.original(
            "add-cart", lambda change: briefs.implement_checkbox(change, box)
        ),
        script,
    )


def start_change(shop, script):
    return shop.run_linked(shop.workspace.sources.changes.original("add-cart", briefs.implement), script)


def start_nexus_task(shop, script):
    added = shop.workspace.tasks.add(NewTask("Add a cart", "Why")).value
    return shop.run_linked(shop.workspace.sources.nexus.original(added, None), script)


def tick(number):
    return f"sed 's/\\[ \\] {number}/[x] {number}/' {TASKS} > .t && mv .t {TASKS}"


def ticked(shop):
    return [line.split()[2] for line in shop.read(TASKS).splitlines() if "[x]" in line]


def test_ticks_on_neighbouring_lines_land_without_a_conflict(shop):
    shop.commit(DOCUMENTS)
    first, second = start_box(shop, "1.1", f"touch a; {tick('1.1')}"), start_box(shop, "1.2", "touch b")
    assert (shop.changed(first), ticked(shop)) == ({"a": "added"}, [])
    assert (shop.accept(first).state, shop.accept(second).state) == ("landed", "landed")
    assert (ticked(shop), shop.status()) == (["1.1", "1.2"], [])


@pytest.mark.parametrize("ignored", [False, True])
def test_an_uncommitted_change_is_copied_in_and_is_no_part_of_the_diff(shop, ignored):
    shop.write({**DOCUMENTS, ".git/info/exclude": "openspec/\n" * ignored})
    task = start_change(
        shop, f"echo more >> {CHANGE}/proposal.md; test -f openspec/config.yaml; touch a; {tick('1.2')}"
    )
    assert f"{shop.result(task).worktree}/{CHANGE}" in shop.prompt.read_text()
    assert f"{shop.path}/{CHANGE}" not in shop.prompt.read_text()
    assert (shop.changed(task), shop.result(task).left_out) == ({"a": "added"}, (f"{CHANGE}/proposal.md",))
    shop.commit({"b": ""})
    shop.accept(task)
    assert (ticked(shop), shop.git("ls-files", "openspec"), shop.kept(task, "more")) == (["1.2"], "", True)
    shop.undo()
    assert shop.read(TASKS) == BOXES


def test_an_agent_that_ticks_nothing_has_every_box_ticked(shop):
    shop.commit(DOCUMENTS)
    shop.accept(start_change(shop, "touch a"))
    assert (ticked(shop), shop.status()) == (["1.1", "1.2", "1.3"], [])


def test_in_place_too_only_the_agents_ticks_stand(shop):
    shop.configure(runs="")
    shop.commit(DOCUMENTS)
    shop.accept(start_change(shop, tick("1.3")))
    assert ticked(shop) == ["1.3"]


def test_a_tick_finds_its_box_in_a_task_file_that_the_user_is_editing(shop):
    shop.commit(DOCUMENTS)
    task = start_change(shop, f"touch a; {tick('1.2')}")
    mine = BOXES.replace("## 1. Cart\n", "## 1. Cart\n- [ ] 1.0 Mine\n").replace("\n", "\r\n")
    shop.write({TASKS: mine})
    assert shop.accept(task).state == "landed"
    assert (shop.path / TASKS).read_bytes().decode() == mine.replace("[ ] 1.2", "[x] 1.2")


def test_ticks_survive_a_conflict_and_can_be_taken_back_by_the_agent(shop):
    shop.commit(DOCUMENTS)
    task = start_change(shop, f"{edit(2, 'agent')}; {tick('1.1')}; {tick('1.2')}")
    shop.commit({"cart.py": "user\n"})
    shop.accept(task)
    shop.go_on(f"echo both > cart.py; sed 's/\\[x\\] 1.2/[ ] 1.2/' {TASKS} > .t && mv .t {TASKS}")
    shop.accept(task)
    assert ticked(shop) == ["1.1"]


ARCHIVED = f"openspec/changes/archive/{time.strftime('%Y-%m-%d')}-add-cart"
ARCHIVE = f"mkdir -p openspec/changes/archive && mv {CHANGE} {ARCHIVED}"


def ticked_in_the_archive(shop):
    return [line.split()[2] for line in shop.read(f"{ARCHIVED}/tasks.md").splitlines() if "[x]" in line]


@pytest.mark.parametrize("where", ["worktree", "uncommitted", "in place"])
@pytest.mark.parametrize(("script", "boxes"), [("true", ["1.1", "1.2", "1.3"]), (tick("1.2"), ["1.2"])])
def test_the_ticks_follow_a_change_that_its_agent_archives(shop, where, script, boxes):
    if where == "in place":
        shop.configure(runs="")
    (shop.write if where == "uncommitted" else shop.commit)(DOCUMENTS)
    task = start_change(shop, f"{script}; {ARCHIVE}")
    shop.workspace.sources.close_outlived()
    shop.accept(task)
    assert ticked_in_the_archive(shop) == boxes
    assert not (shop.path / CHANGE).exists()
    if where == "uncommitted":
        shop.undo()
        assert {path: shop.read(path) for path in DOCUMENTS} == DOCUMENTS


def test_an_uncommitted_change_that_the_user_has_edited_stays_beside_its_archive(shop):
    shop.write(DOCUMENTS)
    task = start_change(shop, ARCHIVE)
    shop.write({f"{CHANGE}/notes.md": "Mine"})
    shop.accept(task)
    assert ticked(shop) == ticked_in_the_archive(shop) and shop.read(f"{CHANGE}/notes.md") == "Mine"


@pytest.mark.parametrize("order", [1, -1])
def test_the_ticks_of_other_tasks_follow_it_too(shop, order):
    shop.commit(DOCUMENTS)
    tasks = start_box(shop, "1.1", f"{tick('1.1')}; {ARCHIVE}"), start_box(shop, "1.2", "touch b")
    assert [shop.accept(each).state for each in tasks[::order]] == ["landed", "landed"]
    assert (ticked_in_the_archive(shop), shop.status()) == (["1.1", "1.2"], [])


def test_only_a_landing_completes_a_nexus_task(shop):
    shop.commit({".nexus/history.json": '{"cycles": []}'})
    tracker = '"$NEXUS_PROJECT_ROOT/.nexus/state/tasks.json"'
    task = start_nexus_task(
        shop,
        f"touch a; mkdir .nexus/state; echo x > .nexus/state/plan.json; echo x > .nexus/history.json\n"
        f"sed s/in_progress/completed/ {tracker} > .t; mv .t {tracker}",
    )
    assert (shop.changed(task), shop.workspace.tasks.get(1).status) == ({"a": "added"}, "in_progress")
    answer = call(shop.workspace, "task_update", {"id": 1, "status": "completed"}).result
    assert (answer["task"]["status"], "has not landed" in answer["warning"]) == ("in_progress", True)
    shop.accept(task)
    assert shop.workspace.tasks.get(1).status == "completed"
    shop.undo()
    assert shop.workspace.tasks.get(1).status == "in_progress"
    shop.landing.discard(task)
    shop.serve()
    assert shop.workspace.tasks.get(1).status == "pending"


def test_closing_a_cycle_and_archiving_mention_what_has_not_landed(shop):
    shop.commit(DOCUMENTS)
    start_nexus_task(shop, "touch a"), start_box(shop, "1.1", "touch b")
    closed = call(shop.workspace, "task_close", {}).result
    assert closed["warning"] == "1 task has work that has not landed: nexus:1."
    asked = {"change": "add-cart", "yes": True, "no_validate": True}
    archived = call(shop.workspace, "openspec_archive", asked).result["archive"]
    assert "1 task has work that has not landed: change:add-cart#1.1." in archived["warnings"]


@pytest.mark.parametrize("told", [True, False])
def test_in_a_worktree_openspec_tools_act_there_and_nexus_tools_in_the_workspace(shop, monkeypatch, told):
    shop.commit(DOCUMENTS)
    folder = shop.landing.worktree(start_change(shop, "true"))
    monkeypatch.chdir(folder)
    if told:
        monkeypatch.setenv("NEXUS_PROJECT_ROOT", str(shop.path))
    inside = Workspace.open()
    call(inside, "openspec_new_change", {"name": "add-tax"})
    monkeypatch.setenv("NEXUS_TUI_RUN", "r1")
    assert main(["--root", str(shop.path), "openspec", "status", "--change", "add-tax"]) == 0
    call(inside, "task_add", {"title": "Found on the way", "context": "Why"})
    assert [(each / "openspec/changes/add-tax").exists() for each in (folder, shop.path)] == [True, False]
    assert [(each / ".nexus/state/tasks.json").exists() for each in (folder, shop.path)] == [False, True]

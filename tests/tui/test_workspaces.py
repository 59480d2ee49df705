import asyncio
import json
import shutil
import subprocess

import pytest

from nexus_tui.core.base import git
from nexus_tui.core.watch import fleet_watcher, watcher
from tests.support.dashboard import dashboard
from tests.support.openspec import change, fill
from tests.support.project import PLAN, TASKS, Project, issue, plan, task
from tests.support.terminal import NEXUS_TUI
from tests.support.work import EXTERNAL, WorkDriver


@pytest.fixture(autouse=True)
def repository(project, monkeypatch):
    monkeypatch.setattr(fleet_watcher, "_ROUND_SECONDS", 0.05)
    project.git("init", "-q")
    fill(project, change("broken", "No deltas.", tasks="- [ ] 1.1 Do\n"))
    project.commit()
    project.fill(plan=plan(issue(1, "Here?")))


def worktree(project, name, *issues):
    other = Project(project.root.with_name(name))
    project.git("worktree", "add", "-q", str(other.root))
    return other.fill(plan=plan(*issues)) if issues else other


async def test_each_row_names_its_place_and_a_key_lands_there(project):
    billing = worktree(project, "billing", issue(1, "There?"))
    async with dashboard(project.workspace) as ui:
        await ui.sees("There? billing")
        await ui.until(lambda: any(each.snapshot.complete for each in ui.browser.scene.others))
        await ui.sees("1 for you")
        assert "Here? shop" in ui.prose and ui.prose.count("Invalid") == 1 and "Now(3)" in ui.prose
        await ui.press("j")
        assert "d decide" in ui.footer and "close" not in ui.footer
        await ui.press("d", *"Yes", "enter")
        assert (billing.json(PLAN)["issues"][0]["decision"], project.json(PLAN)["issues"][0]["status"]) == (
            "Yes",
            "pending",
        )
        assert ui.screen.startswith("shop") and "in billing you decided" in ui.prose
        await ui.press("u")
        assert billing.json(PLAN)["issues"][0]["status"] == "pending"


async def test_a_dialog_on_another_worktree_follows_that_one(project):
    billing = worktree(project, "billing", issue(1, "There?"))
    async with dashboard(project.workspace) as ui:
        await ui.sees("There?")
        await ui.press("j", "d", *"Yes")
        project.workspace.plans.decide(1, "No")
        billing.workspace.plans.add_position(1, "architect", "Think twice")
        await ui.sees("Think twice")
        assert "Not written" not in ui.prose
        billing.workspace.plans.decide(1, "Theirs")
        await ui.sees("Not written")


async def test_a_run_in_another_worktree_is_answered_and_opened(project):
    work = WorkDriver(worktree(project, "billing").workspace)
    work.start(work.new("Bill them"), EXTERNAL)
    for question in ("Which currency?", "Which day?"):
        work.do("t1", "add_wait", wait={"kind": "input", "reason": question})
    async with dashboard(project.workspace) as ui:
        await ui.sees("Which currency?")
        await ui.press("g", "a", *"Won", "enter", "g", "enter")
        assert ui.screen.startswith("billing") and "TASK t1" in ui.prose and "Which day?" in ui.prose


async def test_w_switches_and_worktrees_that_come_and_go_are_followed(project):
    async with dashboard(project.workspace, view="tasks") as ui:
        await ui.press("w")
        assert "only workspace" in ui.prose
        docs = worktree(project, "docs").fill(tasks=[task(1, title="Write")])
        await ui.until(lambda: any(each.snapshot.board.tasks for each in ui.browser.scene.others))
        await ui.press("w", "enter", "space")
        assert ui.screen.startswith("docs") and docs.json(TASKS)["tasks"][0]["status"] == "in_progress"
        shutil.rmtree(docs.root)
        await ui.sees("The workspace docs is gone")
        assert ui.screen.startswith("shop") and not docs.root.exists()


async def test_a_crowd_across_workspaces_opens_as_one_list(project):
    worktree(project, "billing", *(issue(n) for n in range(1, 9)))
    async with dashboard(project.workspace) as ui:
        await ui.sees("4 more")
        await ui.press(*"jjjjj", "enter", "G")
        assert "Question 8" in ui.cursor and "billing" in ui.cursor


def test_status_gathers_worktrees_roots_and_configured_projects(project, work, tmp_path):
    worktree(project, "billing", issue(1))
    named, listed, bound = (
        Project(tmp_path / name).fill(plan=plan(issue(1))) for name in ("named", "listed", "bound")
    )
    work.configure(f'[workspaces."{listed.root}"]')
    work.ok("project", "create", name="Bound", workspaceRoot=str(bound.root))

    def places(*more):
        found = json.loads(
            project.cli("--root", ".", "status", "--json", "--root", str(named.root), *more).stdout
        )
        return [each["root"].rpartition("/")[2] for each in found["needs_you"] if each["kind"] == "decide"]

    assert (places(), places("--here")) == (["shop", "billing", "named", "listed", "bound"], ["shop"])
    work.configure('[dashboard]\ngather = "none"')
    assert places() == ["shop", "named"]
    assert "takes one --root" in project.cli("doctor", "--root", ".", "--root", "..").stderr


def test_status_streams_each_change_and_tells_what_is_new_once(project):
    with subprocess.Popen(
        [*NEXUS_TUI, "status", "--watch", "--json"], cwd=project.root, stdout=subprocess.PIPE
    ) as process:

        def line():
            found = json.loads(process.stdout.readline())
            return found["count"], [each["title"] for each in found["new"]]

        try:
            assert line() == (2, [])
            project.fill(plan=plan(issue(1, "Here?"), issue(2, "And?")))
            assert line() == (3, ["And?"])
            project.workspace.plans.decide(2, "So")
            assert line() == (2, [])
        finally:
            process.terminate()


async def test_d_on_a_folded_row_takes_the_first_of_that_row_and_the_dialog_names_its_place(project):
    billing = worktree(project, "billing", *(issue(n) for n in range(1, 9)))
    async with dashboard(project.workspace) as ui:
        await ui.sees("4 more")
        await ui.press(*"jjjjj")
        await ui.press("d", *"Yes")
        assert "in billing" in ui.prose
        await ui.press("enter", ":", *"question 8", "enter")
        assert ui.screen.startswith("billing") and "Question 8" in ui.cursor
    assert [each["id"] for each in billing.json(PLAN)["issues"] if each["status"] == "decided"] == [5]
    assert project.json(PLAN)["issues"][0]["status"] == "pending"


async def test_a_write_does_not_bring_back_a_removed_worktree_and_its_text_is_kept(project):
    docs = worktree(project, "docs")
    async with dashboard(project.workspace, view="tasks") as ui:
        await ui.until(lambda: ui.browser.scene.others)
        await ui.press("w", "enter", "n", *"My words")
        project.git("worktree", "remove", "--force", str(docs.root))
        await ui.press("enter")
        assert "The workspace docs is gone" in ui.prose
        await ui.press("escape")
        await ui.until(lambda: ui.screen.startswith("shop"))
        await ui.press("2")
        assert "My words" in ui.prose and not docs.root.exists()


async def test_a_need_from_a_file_that_no_longer_parses_is_marked_stale(project):
    billing = worktree(project, "billing", issue(1, "There?"))
    async with dashboard(project.workspace) as ui:
        await ui.sees("There?")
        billing.write(PLAN, "{bad")
        await ui.sees("There? billing stale")


def finish(project, name):
    fill(project, change(name, tasks="- [x] 1.1 Done"))


async def test_a_draft_outlives_its_worktree(project):
    billing = worktree(project, "billing", issue(1, "There?"))
    async with dashboard(project.workspace) as ui:
        await ui.sees("There?")
        await ui.press("j", "y")
        assert "Copied issue:1, in billing" in ui.prose
        await ui.press("d", *"Unsent", "escape", "2")
        shutil.rmtree(billing.root)
        await ui.sees("UNSENT TEXT")
    assert [draft.text for draft in project.open().drafts.all.values()] == ["Unsent"]


async def test_a_worktree_counts_its_workers_but_not_the_needs_that_it_shares(project):
    worktree(project, "billing").fill(tasks=[task(1, status="in_progress")])
    async with dashboard(project.workspace) as ui:
        await ui.until(lambda: any(each.snapshot.complete for each in ui.browser.scene.others))
        await ui.sees("billing billing 1 working 0/1")


def test_a_change_that_is_archived_here_is_not_ready_in_a_worktree_that_lags(project):
    for name in ("one", "two"):
        finish(project, name)
    project.commit()
    worktree(project, "billing")
    assert project.cli("openspec", "archive", "one", "--yes").returncode == 0
    needs = json.loads(project.cli("status", "--json").stdout)["needs_you"]
    assert [each["ref"] for each in needs if each["kind"] == "finished"] == ["change:two"]


async def test_a_crowd_of_finished_changes_opens_as_a_list_to_archive_from(project):
    for name in "abcd":
        finish(project, name)
    async with dashboard(project.workspace) as ui:
        await ui.press("G", "c")
        assert "Archive 4 changes?" in ui.screen
        await ui.press("escape")
        assert "4 changes can be archived" in ui.cursor
        await ui.press("enter", "c", "y")
        assert not project.has("openspec/changes/a")
        await ui.press("5", "/", *"finished")
        assert "broken" not in ui.screen and "1/1" in ui.cursor


def test_a_worktree_is_left_alone_until_git_has_filled_it(project):
    billing = project.root.with_name("billing")
    project.git("worktree", "add", "-q", "--no-checkout", "--lock", str(billing))
    assert git.worktrees(project.root) == [project.root]
    project.git("-C", str(billing), "reset", "-q", "--hard")
    assert git.worktrees(project.root) == [project.root, billing]


async def test_specs_are_not_read_in_the_middle_of_a_checkout(project, monkeypatch):
    monkeypatch.setattr(git.layout, "_CHECKOUT_SECONDS", 60)
    monkeypatch.setattr(watcher, "_CHECKOUT_LOOKS", 3000)
    async with dashboard(project.workspace) as ui:
        answers, ask = [], git.is_checking_out
        monkeypatch.setattr(git, "is_checking_out", lambda root: answers.append(ask(root)) or answers[-1])
        lock = project.write(".git/index.lock", "")
        project.write("openspec/changes/broken/proposal.md", "Touched.")
        await ui.until(lambda: any(answers))
        project.write("openspec/changes/half/proposal.md", "The rest is on its way.")
        project.fill(plan=plan(issue(1, "Later?")))
        await ui.sees("Later?")
        await asyncio.sleep(0.3)
        assert "half" not in ui.screen
        lock.unlink()
        await ui.sees("half")


def test_open_tasks_of_a_removed_worktree_are_named_in_doctor(project):
    billing = worktree(project, "billing")
    work = WorkDriver(billing.workspace)
    work.do(work.new(), "close", resolution="done")
    work.new()
    shutil.rmtree(billing.root)
    found = json.loads(project.cli("doctor", "--json").stdout)["status"]
    assert [each["message"] for each in found if each["code"] == "work_stranded"] == [
        f"{billing.root} is gone, but has open tasks: t2"
    ]


async def test_the_keys_that_make_or_close_something_act_in_the_rows_worktree(project):
    billing = worktree(project, "billing", issue(1, "There?"))
    before = project.bytes(PLAN)
    async with dashboard(project.workspace) as ui:
        await ui.sees("There? billing")
        await ui.press("j", "n", *"More?", "enter", "t", *"Ship", "enter")
        assert [each["title"] for each in billing.json(PLAN)["issues"]] == ["There?", "More?"]
        assert WorkDriver(billing.workspace).get("t1")["task"]["workspace"] == str(billing.root)
        await ui.press("N", *"Taxes", "tab", *"Which?", "enter")
        assert billing.json(PLAN)["topic"] == "Taxes" and "Which?" in ui.cursor
        await ui.press("c", "y")
        assert not billing.has(PLAN) and ui.screen.startswith("shop")
    assert project.bytes(PLAN) == before

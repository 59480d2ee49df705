"""The screen follows the files, and stays still under the user's hands."""

import os
import shutil

import pytest

from nexus_tui.core.nexus.tasks import NewTask
from nexus_tui.core.watch import watcher
from tests.support.dashboard import dashboard
from tests.support.openspec import ADDED, requirement
from tests.support.project import HISTORY, PLAN, issue, plan, task


@pytest.fixture(autouse=True)
def no_safety_net(monkeypatch):
    """Events alone must do the job here."""
    monkeypatch.setattr(watcher, "SAFETY_SECONDS", 3600)


async def test_folders_that_appear_go_and_come_back_are_followed(project):
    async with dashboard(project.workspace) as ui:
        for round_ in ("first", "second", "third"):
            shutil.rmtree(project.root / ".nexus", ignore_errors=True)
            shutil.rmtree(project.root / "openspec", ignore_errors=True)
            for step in ("a", "b"):
                project.fill(plan=plan(issue(1, f"{round_}-{step}")))
                project.write("openspec/changes/new/specs/deep/er/spec.md", ADDED + requirement(step))
                project.write("openspec/changes/new/tasks.md", "- [x] one" if step == "b" else "- [ ] one")
                await ui.sees(f"{round_}-{step}")
                await (ui.sees if step == "b" else ui.loses)("new can be archived")
        shutil.rmtree(project.root / ".nexus")
        await ui.loses("third")


async def test_a_git_checkout_swaps_everything(project):
    project.git("init", "-q", "-b", "empty")
    project.commit()
    for branch in ("one", "two"):
        project.git("checkout", "-q", "-b", branch, "empty")
        project.fill(plan=plan(issue(1, f"On {branch}"))).write(
            f"openspec/changes/c-{branch}/tasks.md", "- [x] a"
        )
        project.commit()
    async with dashboard(project.workspace) as ui:
        for branch in ("one", "empty", "two", "one"):
            project.git("checkout", "-q", branch)
            await ui.sees(f"shop {branch}")
            for text in ("Nothing yet",) if branch == "empty" else (f"On {branch}", f"c-{branch}"):
                await ui.sees(text)
        project.open().plans.rename(1, "Still listening")
        await ui.sees("Still listening")


async def test_a_name_that_is_not_utf8_does_not_deafen_the_watcher(project):
    async with dashboard(project.fill(plan=plan()).workspace, view="plan") as ui:
        try:
            project.write(os.fsdecode(b".nexus/state/artifacts/\xff/caf\xe9.md"), "x")
            project.write(os.fsdecode(b".nexus/state/\xfe"), "x")
        except OSError:
            pytest.skip("this file system refuses such names")
        await ui.sees("caf\ufffd.md")
        project.open().plans.rename(1, "Heard")
        await ui.sees("Heard")


async def test_without_file_events_it_polls_and_says_so(project, monkeypatch):
    def exhausted(*paths, **options):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr("watchfiles.watch", exhausted)
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.05)
    async with dashboard(project.workspace) as ui:
        await ui.sees("! polling")
        project.fill(plan=plan())
        await ui.sees("Question 1")


async def test_a_refresh_keeps_the_cursor_its_height_and_the_filter(project):
    tasks = [task(n) for n in range(10, 70)]
    async with dashboard(project.fill(tasks=tasks).workspace, view="tasks") as ui:
        await ui.press("/", *"job", "enter", *"j" * 30, "k", "k")
        row, height = ui.cursor, ui.screen.splitlines().index(ui.cursor)
        project.fill(tasks=[task(1), task(2), *tasks])
        await ui.sees("0/62 done")
        assert ui.screen.splitlines()[height] == row and "/job" in ui.screen


async def test_a_new_need_shows_although_now_is_scrolled(project):
    tasks = [task(n, status="in_progress" if n % 2 else "pending") for n in range(1, 30)]
    project.fill(plan=plan(issue(1), issue(2)), tasks=tasks)
    async with dashboard(project.workspace) as ui:
        await ui.press("G")
        row = ui.cursor
        project.write(HISTORY, "<<<<<<< HEAD\n")
        await ui.sees("↑ ✗ URGENT")
        assert ui.cursor == row
        await ui.click("URGENT")
        assert "URGENT" in ui.cursor


async def test_a_change_in_progress_does_not_jump_up_the_list(project):
    for age, name in enumerate(("newer", "older"), 1):
        project.write(f"openspec/changes/{name}/tasks.md", "- [ ] a\n- [ ] b")
        project.age(f"openspec/changes/{name}/tasks.md", age * 3600)
    async with dashboard(project.workspace, view="specs") as ui:
        project.write("openspec/changes/older/tasks.md", "- [x] a\n- [ ] b")
        await ui.sees("1/2")
        assert ui.screen.index("newer") < ui.screen.index("older")
        await ui.press("r")
        assert ui.screen.index("older") < ui.screen.index("newer")


async def test_an_open_document_is_live_and_keeps_its_place(project):
    body = "\n\n".join(f"line {n}" for n in range(100))
    project.workspace.artifacts.write("a.md", body)
    async with dashboard(project.workspace, view="plan") as ui:
        await ui.press("enter")
        await ui.press(*"j" * 40)
        project.workspace.artifacts.write("a.md", body.replace("line 22", "edited"))
        await ui.sees("edited")
        assert ui.screen.splitlines()[3].strip() == "line 20"


async def test_a_truncated_plan_shows_the_last_good_one_as_stale(project):
    async with dashboard(project.fill(plan=plan()).workspace, view="plan") as ui:
        whole = project.bytes(PLAN)
        project.write(PLAN, whole[:60])
        await ui.sees("STALE plan.json is cut short")
        assert "Question 2" in ui.screen and "✗ stale" in ui.screen
        await ui.press("7")
        assert "ERRORS" in ui.screen and "plan_damaged" in ui.screen
        project.write(PLAN, whole)
        await ui.sees("No findings")


async def test_news_gathers_until_it_is_marked_as_seen(project):
    async with dashboard(project.workspace) as ui:
        project.open().tasks.add(NewTask("Fresh"))
        await ui.sees("1 added: Fresh")
        await ui.press("m")
        assert "SINCE YOU LOOKED" not in ui.screen

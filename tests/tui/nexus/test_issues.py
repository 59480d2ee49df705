import asyncio
import gc
import os
import threading
import time
import weakref

import pytest

from tests.support.dashboard import WIDE, dashboard
from tests.support.patience import PATIENCE_SECONDS
from tests.support.project import HISTORY, PLAN, TASKS, issue, plan, task


def decisions(project):
    return [each.get("decision") for each in project.json(PLAN)["issues"]]


async def test_text_typed_straight_after_d_is_a_decision_and_not_commands(project):
    async with dashboard(project.fill(plan=plan()).workspace) as ui:
        await ui.press("d", *"xyq cy!", "backspace", "ctrl+j", *"둘째", "enter", "d", *"two", "enter")
        assert decisions(project) == ["xyq cy\n둘째", "two"]
        assert "you decided issue 2" in ui.screen
        await ui.press("u")
        assert decisions(project) == ["xyq cy\n둘째", None]
        assert "Undone: you decided issue 2" in ui.screen


async def test_a_pasted_text_with_line_breaks_does_not_submit(project):
    async with dashboard(project.fill(plan=plan()).workspace) as ui:
        await ui.press("d", "enter")
        assert "The decision cannot be empty" in ui.screen
        await ui.paste("one\r\ntwo\x1b")
        assert decisions(project) == [None, None]
        await ui.press("enter")
        assert decisions(project) == ["one\ntwo\ufffd", None]


async def test_positions_arrive_beside_the_text_box(project):
    async with dashboard(project.fill(plan=plan()).workspace, WIDE) as ui:
        await ui.press("d", *"Mine")
        project.open().plans.add_position(1, "architect", "Use a cookie")
        await ui.sees("architect Use a cookie")
        assert "Mine" in ui.screen.splitlines()[1][60:]
        await ui.press("enter")
        assert project.json(PLAN)["issues"][0]["analysis"][0]["summary"] == "Use a cookie"
        assert decisions(project) == ["Mine", None]


@pytest.mark.parametrize("watching", [True, False])
@pytest.mark.parametrize(
    ("meanwhile", "message"),
    [
        (lambda w: w.cycles.start_plan("Next", ["Question 1"], "R"), "replaced by a new plan"),
        (lambda w: w.plans.decide(1, "Theirs"), "decided meanwhile: Theirs"),
        (lambda w: w.cycles.close(), "Plan 1 was closed"),
    ],
)
async def test_an_overtaken_decision_is_not_written_and_its_text_is_kept(
    project, meanwhile, message, watching
):
    async with dashboard(project.fill(plan=plan()).workspace) as ui:
        await ui.press("d", *"Precious")
        if not watching:
            ui.app.watcher.stop()
        meanwhile(project.open())
        before = project.files()
        if watching:
            await ui.sees(message)
        await ui.press("enter", "enter")
        assert message in ui.prose and "Precious" in ui.screen
        assert project.files() == before
        await ui.press("escape", "2", "g", "j")
        assert "Precious" in ui.screen


async def test_a_draft_survives_escape_and_a_restart_and_ends_when_sent(project):
    async with dashboard(project.fill(plan=plan()).workspace) as ui:
        await ui.press("d", *"Half", "escape")
        assert "Unsent: Half" in ui.screen
        await ui.press("d", *" way")
    async with dashboard(project.open()) as ui:
        await ui.press("d", *"!", "enter")
    assert decisions(project) == ["Half way!", None]
    assert project.open().drafts.all == {}


async def test_a_draft_whose_issue_is_gone_can_be_copied_and_discarded(project):
    async with dashboard(project.fill(plan=plan()).workspace, view="plan") as ui:
        await ui.press("d", *"Orphan", "escape")
        project.open().cycles.close()
        await ui.sees("UNSENT TEXT")
        await ui.press("y", "x", "y")
        assert ui.app.clipboard == "Orphan"
    assert project.open().drafts.all == {}


async def test_deciding_again_shows_the_old_decision_first(project):
    project.fill(plan=plan(issue(1, status="decided", decision="Earlier")))
    async with dashboard(project.workspace, view="plan") as ui:
        await ui.press("j", "d")
        assert "Decision: Earlier" in ui.screen and "Replacing" in ui.screen
        await ui.press("escape", "o")
        assert project.json(PLAN)["issues"] == [issue(1)]


async def test_issues_are_added_renamed_and_removed(project):
    async with dashboard(project.fill(plan=plan()).workspace, view="plan") as ui:
        await ui.press("n", *"Third", "enter", "R", *"?", "enter", "g", "j", "x")
        assert "Remove issue 1?" in ui.screen
        await ui.press("escape", "j", "x", "y")
        assert project.json(PLAN)["issues"] == [issue(1), issue(3, "Third?")]


async def test_a_new_plan_says_what_it_archives(project):
    async with dashboard(project.fill(plan=plan()).workspace) as ui:
        await ui.press("N")
        assert "moves plan 1, “Sign-in” (0 of 2 issues decided), to History" in ui.prose
        await ui.press(*"Next", "tab", "A", "ctrl+j", "B", "tab", *"Known", "enter")
    started = project.json(PLAN)
    assert (started["id"], started["topic"], started["research_summary"]) == (2, "Next", "Known")
    assert started["issues"] == [issue(1, "A"), issue(2, "B")]
    assert project.json(HISTORY)["cycles"][0]["plan"] == plan()


async def test_a_busy_lock_keeps_the_dialog_and_the_text(project, short_wait):
    async with dashboard(project.fill(plan=plan()).workspace) as ui:
        lock = project.write(f"{PLAN}.lock", "")
        await ui.press("d", *"Yes", "enter")
        assert ".nexus/state/plan.json is locked" in ui.prose
        lock.unlink()
        await ui.press("enter")
        assert decisions(project) == ["Yes", None]


async def test_ctrl_e_writes_the_text_in_the_editor(project, monkeypatch):
    monkeypatch.setenv("EDITOR", 'sh -c \'echo " and more" >> "$0"\'')
    async with dashboard(project.fill(plan=plan()).workspace) as ui:
        await ui.press("d", *"Some", "ctrl+e", "!", "enter")
    assert decisions(project) == ["Some and more!", None]


async def test_closed_text_boxes_are_not_kept_in_memory(project):
    async with dashboard(project.fill(plan=plan()).workspace) as ui:
        await ui.press("d")
        box = weakref.ref(ui.app.focused)
        await ui.press("escape", "d", "escape")
        gc.collect()
        assert box() is None


async def test_a_decision_that_the_watcher_reports_first_leaves_the_next_key_to_the_next_issue(
    project, monkeypatch
):
    async with dashboard(project.fill(plan=plan()).workspace) as ui:
        followed, journal = threading.Event(), project.workspace.journal
        record = journal.record
        monkeypatch.setattr(
            journal, "record", lambda *step: followed.wait(PATIENCE_SECONDS) and record(*step)
        )
        keys = asyncio.create_task(ui.press("d", *"one", "enter", "d", *"two", "enter"))
        await ui.until(lambda: ui.browser.scene.snapshot.plan.issues[0].decision)
        followed.set()
        await keys
    assert decisions(project) == ["one", "two"]


@pytest.mark.parametrize("first", [(), ("u",), ("o",)])
@pytest.mark.parametrize(("keys", "decision"), [(("right", "!"), "Use it!"), (("N", "o"), "No")])
async def test_an_earlier_decision_can_be_edited_or_typed_over(project, first, keys, decision):
    async with dashboard(project.fill(plan=plan()).workspace, view="plan") as ui:
        await ui.press("d", *"Use it", "enter", *first, "d", *keys, "enter")
    assert decisions(project) == [decision, None]


@pytest.mark.parametrize("keys", [("space", "space", "u", "u"), ("c", "y", "u")])
async def test_an_undo_brings_back_how_long_a_task_has_been_at_work(project, keys):
    project.fill(tasks=[task(1, status="in_progress")])
    os.utime(project.root / TASKS, (time.time() - 7300,) * 2)
    async with dashboard(project.workspace, view="tasks") as ui:
        await ui.press(*keys, "4")
        assert "quiet 2h" in ui.prose


async def test_a_filter_goes_to_the_first_row_that_shows_the_word(project):
    project.fill(tasks=[task(1, context="stash"), task(2, title="Stash it"), task(3, context="stash")])
    async with dashboard(project.workspace, view="tasks") as ui:
        await ui.press("G", "/", *"stash")
        assert "Stash it" in ui.cursor


async def test_a_withdrawn_decision_is_not_taken_for_a_newer_one(project):
    async with dashboard(project.fill(plan=plan()).workspace, view="plan") as ui:
        await ui.press("d", *"Mine", "escape")
        project.open().plans.decide(1, "Theirs")
        await ui.sees("Theirs")
        await ui.press("o", "d")
        assert "text restored" in ui.screen and "has changed" not in ui.prose

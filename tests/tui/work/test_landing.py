"""Reviewing a run's code and landing it, by keystroke, in a real repository."""

import asyncio
import json

import pytest

from tests.support.dashboard import WIDE, dashboard
from tests.support.landing import CART, Shop, edit
from tests.support.project import TASKS, as_json, task
from tests.support.terminal import NEXUS_TUI, Terminal

pytestmark = pytest.mark.slow

CHANGE = f"{edit(3, 'three')}; rm README.md; mkdir tests; echo ok > tests/test_cart.py"
CHANGE_FILES = {
    "changes/add-tax/proposal.md": "## Why\n\nPrices are shown without tax, and the law says that they must not be.\n"
    "\n## What Changes\n\n- Add tax\n",
    "changes/add-tax/tasks.md": "- [ ] 1.1 Add it\n",
    "changes/add-tax/specs/cart/spec.md": "## ADDED Requirements\n\n### Requirement: Tax\nThe cart SHALL add tax.\n\n"
    "#### Scenario: One item\n- **WHEN** it is added\n- **THEN** tax shows\n",
}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    return Shop(tmp_path, monkeypatch)


def with_tasks(shop, *tasks):
    shop.write({TASKS: as_json({"tasks": tasks})})


async def land(shop):
    await asyncio.to_thread(shop.serve)


async def test_s_asks_once_where_agents_work_and_the_task_keeps_one_name(shop):
    shop.configure(runs="", check="true")
    with_tasks(shop, task(5, title="Total the cart"), task(6, title="Add tax"))
    async with dashboard(shop.workspace, view="tasks") as ui:
        await ui.press("s")
        assert "Where should agents work?" in ui.prose and "lands on main" in ui.prose
        await ui.press("enter", "j", "s")
        assert 'isolation = "worktree"' in shop.home.config_file.read_text() and "Where" not in ui.prose
        await asyncio.to_thread(shop.go_on, CHANGE)
        await ui.press("1")
        await ui.sees("Review 6 Add tax ✓ 3 files +2 −2")
        await ui.press("g", "a")
        assert "D README.md deleted +0 −1" in ui.prose and "A tests/test_cart.py test +1 −0" in ui.prose
        await ui.press("y")
        await ui.sees("5 Total the cart to land")
        await land(shop)
        await ui.sees("✓ 5 Total the cart landed")
        for view in "134":
            await ui.press(view)
            rows = [
                row
                for row in ui.screen.partition("━")[0].partition("ACTIVITY")[0].splitlines()
                if "5" in row and "Total the" in row
            ]
            assert len(rows) == 1 and "t1" not in ui.screen and "r1" not in ui.screen
    assert shop.subjects() == ["Total the cart", "Start"]
    assert json.loads(shop.read(TASKS))["tasks"][0]["status"] == "completed"


async def test_comments_go_back_to_the_agent_with_their_lines_and_the_checks_output(shop):
    shop.configure(check="echo the total is wrong; grep -q THREE cart.py")
    shop.run(edit(3, "three"))
    async with dashboard(shop.workspace) as ui:
        assert "✗ check 1 file +1 −1" in ui.cursor
        await ui.press("D", "]", "j", "c", *"Shout it", "enter", "b")
        assert "cart.py:3 Shout it" in ui.prose
        await ui.press("enter")
        await asyncio.to_thread(shop.go_on, edit(3, "THREE"))
        prompt = " ".join(shop.prompt.read_text().split())
        assert "1. cart.py:3 > three Shout it" in prompt and "the total is wrong" in prompt
        await ui.sees("✓ 1 file")
        await ui.press("D", "s")
        assert "3 - three ┃ Shout it (sent) 3 + THREE" in ui.prose


async def test_accepting_over_a_failed_check_takes_another_key(shop):
    shop.configure(check="false")
    name = shop.run(edit(3, "three"))
    async with dashboard(shop.workspace) as ui:
        await ui.press("a", "y", "y", "enter")
        assert "Its check has failed" in ui.prose and not shop.result(name).accepted
        await ui.press("!")
        await land(shop)
    assert shop.subjects()[0] == "Change the cart"


async def test_a_dropped_file_does_not_land_and_u_brings_it_back(shop):
    name = shop.run(CHANGE)
    async with dashboard(shop.workspace) as ui:
        await ui.press("a", "d")
        assert "README.md" not in shop.changed(name) and "2 files" in ui.prose
        await ui.press("escape", "u")
        assert "README.md" in shop.changed(name)
        await ui.press("a", "enter", "d")
        await ui.loses("D README.md")
        await ui.press("escape", "y")
        await land(shop)
    assert shop.read("README.md") == "# Shop\n" and "three" in shop.read("cart.py")


async def test_edits_in_the_editor_or_a_shell_are_checked_and_shown(shop, monkeypatch):
    shop.configure(check="test -e NOTES")
    monkeypatch.setenv("SHELL", str(shop.script("shell", "echo mine > NOTES")))
    monkeypatch.setenv("EDITOR", str(shop.script("editor", 'echo more >> "$2"')))
    name = shop.run(edit(3, "three"))
    async with dashboard(shop.workspace) as ui:
        await ui.press("$")
        await asyncio.to_thread(shop.go_on)
        await ui.sees("✓ 2 files +2 −1")
        await ui.press("enter")
        assert "Attempt 2 · recheck" in ui.prose and "Attempt 1 · main" in ui.prose
        await ui.press("escape", "D", "]", "e")
        await ui.sees("2 + more")
    assert shop.result(name).edited and shop.status() == []


async def test_a_landing_waits_for_the_users_edits_and_names_them(shop):
    shop.run(edit(3, "three"))
    shop.write({"cart.py": CART + "mine\n"})
    async with dashboard(shop.workspace) as ui:
        await ui.press("a", "y")
        await land(shop)
        await ui.sees("! Waits t1 Change the cart for your edits: cart.py")
        await ui.press("a")
        assert "In the way cart.py" in ui.prose
        shop.commit({"cart.py": CART + "mine\n"})
        await ui.press("y")
        await land(shop)
        await ui.sees("landed")
    assert shop.read("cart.py") == CART.replace("line 3\n", "three\n") + "mine\n"


async def test_u_undoes_a_discard_and_a_landing_and_else_offers_a_revert(shop):
    name = shop.run(edit(3, "three"))
    async with dashboard(shop.workspace) as ui:
        await ui.press("x", "y")
        assert shop.result(name).state == "discarded"
        await ui.press("u", "g", "a", "y")
        await land(shop)
        await ui.press("u")
        assert shop.subjects() == ["Start"]
        await ui.press("g", "a", "y")
        await land(shop)
        shop.commit({"other": "x"}, "Mine")
        await ui.press("u")
        assert "main has moved on" in ui.prose
        await ui.press("y")
        await land(shop)
        await ui.sees("Review t1")
    assert shop.read("cart.py") == CART and shop.subjects()[1:3] == ["Mine", "Change the cart"]


async def test_discarded_work_is_brought_back_from_its_row(shop):
    name = shop.run(edit(3, "three"))
    async with dashboard(shop.workspace, WIDE, view="runs") as ui:
        await ui.press("x", "y")
        assert "U bring back" in ui.footer
        await ui.press("U")
    assert shop.result(name).state == "open"


async def test_a_landing_that_was_not_the_last_step_is_taken_back_from_its_row(shop):
    shop.accept(shop.run(edit(3, "three")))
    async with dashboard(shop.workspace, view="runs") as ui:
        assert "By the agent main" in ui.prose and "Landed on main" in ui.prose
        await ui.press("U", "y")
    assert shop.subjects() == ["Start"]


async def test_the_diff_follows_an_agent_at_work(shop, monkeypatch):
    monkeypatch.setattr("nexus_tui.tui.viewer.dialog._POLL_SECONDS", 0.1)
    gate = shop.path.parent / "gate"
    hold = f"until test -e {gate}$n; do sleep 0.05; done"
    async with dashboard(shop.workspace) as ui:
        script = f"for n in 1 2; do echo step$n >> new.py; {hold}; done"
        running = asyncio.create_task(asyncio.to_thread(shop.run, script))
        try:
            await ui.sees("D diff")
            await ui.press("D")
            await ui.sees("1 + step1")
            assert "send back" not in ui.footer
            gate.with_name("gate1").touch()
            await ui.sees("2 + step2")
        finally:
            for name in ("gate1", "gate2"):
                gate.with_name(name).touch()
            await running
        await ui.sees("send back")


async def test_the_diff_of_a_run_in_place_is_labelled(shop):
    shop.configure(runs='isolation = "none"')
    shop.run(edit(3, "three"))
    async with dashboard(shop.workspace) as ui:
        await ui.press("D")
        assert "it may hold others' edits" in ui.prose and "3 + three" in ui.prose
        await ui.press("a", "y")
        await ui.press("4")
        assert "✓ t1 Change the cart" in ui.cursor and "accepted" in ui.cursor


async def test_closing_the_cycle_mentions_work_that_has_not_landed(shop):
    with_tasks(shop, task(5, title="Total the cart"))
    async with dashboard(shop.workspace, view="tasks") as ui:
        await ui.press("s")
        await asyncio.to_thread(shop.go_on, CHANGE)
        await ui.sees("review")
        await ui.press("c")
        assert "WORK THAT HAS NOT LANDED, AND IS KEPT • 5 Total the cart" in ui.prose


async def test_archiving_a_change_mentions_work_that_has_not_landed(shop):
    shop.commit({f"openspec/{name}": text for name, text in CHANGE_FILES.items()})
    async with dashboard(shop.workspace, view="specs") as ui:
        await ui.press("s")
        await asyncio.to_thread(shop.go_on, CHANGE)
        await ui.sees("Run review")
        await ui.press("c")
        assert "1 task has work that has not landed: change:add-tax" in ui.prose


def test_quitting_mentions_work_that_has_not_landed(shop):
    shop.run(CHANGE)
    with Terminal(*NEXUS_TUI, cwd=shop.path) as terminal:
        terminal.sees("Review t1")
        terminal.type("q")
        terminal.sees("1 task has work that has not landed: task:t1")


async def test_a_wide_review_shows_a_long_path_whole(shop):
    path = f"{'shop/' * 14}cart.py"
    shop.run(f"mkdir -p {'shop/' * 14}; echo ok > {path}")
    async with dashboard(shop.workspace, size=(120, 36)) as ui:
        await ui.press("a")
        assert "─ REVIEW" in ui.screen and f"A {path}" in ui.screen


async def test_a_message_is_edited_and_landed_work_is_followed_up_and_reverted_with_that(shop):
    shop.configure(check="true")
    shop.run(edit(3, "three"), "Total")
    async with dashboard(shop.workspace) as ui:
        await ui.press("a", "m", *" it up", "enter", "y")
        await land(shop)
        await ui.sees("landed")
        await ui.press("4", "D", "c", *"Say why", "enter", "b")
        assert "Lands on main" in ui.prose and "Say why" in ui.prose
        await ui.press("enter")
        await asyncio.to_thread(shop.go_on, "touch why")
        await asyncio.to_thread(shop.accept, "t2")
        assert shop.subjects() == ["Follow up on: Total", "Total it up", "Start"]
        await ui.press("/", *"t1", "enter", "U")
        assert "THESE BUILD ON IT t2 Follow up on: Total" in ui.prose
        await ui.press("y")
    assert shop.git("diff", "HEAD~3") == ""

"""What works in every view."""

import pytest
from textual import events

from nexus_tui.core.base.clock import to_iso
from nexus_tui.core.base.tabs import TAB_NAMES
from nexus_tui.tui.editor import editor_command
from tests.support.dashboard import dashboard
from tests.support.project import PLAN, cycle, plan, task

SPEC = (
    "# auth\n\n## Purpose\nWhy this capability exists, in enough words to be valid.\n\n## Requirements\n"
    + "".join(f"\n### Requirement: Rule {n}\nIt SHALL do thing{n}.\n#### Scenario: S\nx\n" for n in range(80))
)


@pytest.fixture
def full(project):
    project.write("openspec/specs/auth/spec.md", SPEC)
    project.write("openspec/changes/add-login/proposal.md", "## Why\nBecause of <name>.")
    project.write("openspec/changes/add-login/tasks.md", "## Work\n- [x] 1.1 First\n- [ ] 1.2 Second\n")
    project.write(".nexus/state/artifacts/notes.md", "# Findings\nAll **good**.")
    archived = cycle(2, "결제 화면", tasks=[task(1, status="completed"), task(2, [1], risk="a rare needle")])
    return project.fill(plan=plan(), tasks=[task(n) for n in range(1, 61)], cycles=[cycle(1), archived])


@pytest.mark.parametrize(
    ("view", "line"),
    list(
        zip(
            TAB_NAMES,
            [
                "Nothing yet",
                "No plan",
                "No tasks",
                "No runs",
                "No openspec/",
                "Finished plans",
                "No findings",
                "No projects",
            ],
            strict=True,
        )
    ),
)
async def test_an_empty_view_says_how_to_fill_it_and_looking_writes_nothing(project, view, line):
    async with dashboard(project.workspace, view=view) as ui:
        await ui.press(*"jkGgJKhlfzyYedocxR", "enter", "space", "escape")
        assert line in ui.screen and ui.footer.endswith("? help")
    assert list(project.root.iterdir()) == []


async def test_keys_move_through_views_and_rows(full):
    async with dashboard(full.workspace) as ui:
        await ui.press("[", "]", "]", "]", "G")
        assert "[3 Tasks]" in ui.screen and "Job 60" in ui.cursor
        await ui.press("pageup", "up", "k", "down")
        assert "Job 46" in ui.cursor
        await ui.press("1", "3")
        assert "Job 46" in ui.cursor
        await ui.press("g", "pagedown", "escape", "escape")
        assert "Job 14" in ui.cursor and ui.app.return_code is None
        await ui.press("r")
        assert "Up to date" in ui.screen
        ui.app.post_message(events.Key("q", "q"))
        await ui.until(lambda: ui.app.return_code == 0)


async def test_the_filter_narrows_and_escape_clears_it(full):
    async with dashboard(full.workspace, view="tasks") as ui:
        await ui.press("/", *"job 5x", "backspace", *"7", "enter")
        assert "Job 57" in ui.cursor and "Job 56" not in ui.screen
        await ui.press("/", "q")
        assert "Nothing matches" in ui.screen
        await ui.press("escape")
        assert "Job 57" in ui.cursor and "Job 56" in ui.screen


async def test_history_is_searched_in_any_script_and_a_cycle_opens(full):
    async with dashboard(full.workspace, view="history") as ui:
        await ui.press("/", *"결제 NEEDLE", "enter")
        assert "1 of 2 closed plans" in ui.screen and "task 2 Job 2 a rare needle" in ui.prose
        await ui.press("enter", "G")
        assert "Question 2" in ui.screen and "left pending ← 1" in ui.cursor
        await ui.press("h", "space", "escape")
        assert "1 of 2 closed plans" in ui.screen and not ui.browser.selection.shown.journal.recent


async def test_documents_open_at_their_line_and_can_be_searched(full):
    async with dashboard(full.workspace, view="specs") as ui:
        assert "1/2" in ui.cursor and "Because of <name>." in ui.screen
        await ui.press("enter", "G", "y")
        assert ui.app.clipboard == "change:add-login#1.2"
        await ui.press("escape", "G", "enter", "/", *"rule 40", "enter", "enter")
        assert "Requirement: Rule 40" in ui.screen.splitlines()[3]
        await ui.press("/", *"thing7", "enter", "n")
        assert "thing71" in ui.screen.splitlines()[3]
        await ui.press("G")
        assert "thing79" in ui.screen
        await ui.press("g", "j")
        assert "Purpose" in ui.screen and "Rule 79" not in ui.screen


async def test_the_preview_scrolls_and_an_artifact_is_readable(full):
    async with dashboard(full.workspace, view="specs") as ui:
        await ui.press("G")
        await ui.press("J", "J")
        assert "Purpose" not in ui.screen
        await ui.press("K", "K")
        assert "Purpose" in ui.screen
        await ui.press("2", "G", "enter", "Y")
        assert "All good." in ui.screen and ui.app.clipboard == "# Findings\nAll **good**."


async def test_the_palette_runs_actions_and_finds_objects(full):
    async with dashboard(full.workspace) as ui:
        await ui.press(":", *"add-log", "enter")
        assert "[5 Specs]" in ui.screen and "add-login" in ui.cursor
        await ui.press("ctrl+p", *"nexus:42", "enter")
        assert "Job 42" in ui.cursor
        await ui.press(":", *"close plan", "enter")
        assert "Close this plan?" in ui.screen


async def test_the_help_is_searchable(full):
    async with dashboard(full.workspace) as ui:
        await ui.press("?", *"reopen")
        assert "o Reopen the issue" in ui.prose and "Decide" not in ui.screen
        await ui.press("escape")
        assert "NEEDS YOU" in ui.screen


async def test_e_opens_the_file_at_the_line(full, monkeypatch, tmp_path):
    monkeypatch.setenv("EDITOR", f"sh -c 'echo \"$0 $1\" > {tmp_path}/called'")
    async with dashboard(full.workspace) as ui:
        await ui.press("j", "e", "y")
        assert (tmp_path / "called").read_text() == f"+10 {full.root / PLAN}\n"
        assert ui.app.clipboard == "issue:2"
        monkeypatch.setenv("EDITOR", "no-such-editor")
        await ui.press("e")
        assert "Cannot run no-such-editor" in ui.screen


@pytest.mark.parametrize(
    ("editor", "command"), [("code -w", "code -w --goto /a:3"), ("/bin/hx", "/bin/hx /a:3")]
)
def test_editors_get_the_line_in_their_own_way(monkeypatch, editor, command):
    monkeypatch.setenv("VISUAL", editor)
    assert editor_command("/a", 3) == command.split()


async def test_the_mouse_switches_selects_scrolls_and_opens(full):
    async with dashboard(full.workspace) as ui:
        await ui.click("3 Tasks")
        await ui.click("Job 4")
        assert "Job 4" in ui.cursor
        await ui.pilot._post_mouse_events([events.MouseScrollDown], offset=(10, 5))
        await ui.sees("Task 7")
        await ui.click("Job 2", times=2)
        assert "Task 2" in ui.screen.splitlines()[2]
        await ui.click("help")
        assert "type to search" in ui.screen


async def test_readonly_hides_and_refuses_every_write(full):
    before = full.files()
    async with dashboard(full.open(readonly=True)) as ui:
        assert "read-only" in ui.screen and "decide" not in ui.footer
        await ui.press(*"dnRxcNeu", "3", "space")
        assert "Read-only" in ui.screen
        await ui.press(":", *"add a task")
        assert "Nothing matches" in ui.screen
    assert full.files() == before and not full.workspace.home.data.exists()


async def test_ascii_draws_nothing_else(project):
    project.fill(
        plan=plan(), tasks=[task(1, [3], "in_progress"), task(2, [1]), task(3, [1, 2], title="Long " * 40)]
    )
    project.write("openspec/changes/a/tasks.md", "- [x] one\n- [ ] two")
    async with dashboard(project.workspace, (120, 36), ascii=True) as ui:
        for keys in (*"1234567", "1d", ["escape", "c"], ["escape", "?", *"symbols"]):
            await ui.press(*keys)
            assert ui.screen.isascii(), ui.screen


async def test_themes_switch_and_no_color_draws_no_colour(full, monkeypatch):
    def colours(ui):
        styles = (segment.style for strip in ui.strips for segment in strip if segment.style)
        return {each.name for style in styles for each in (style.color, style.bgcolor) if each}

    async with dashboard(full.workspace, theme="light") as ui:
        assert "#fcfcfa" in colours(ui)
        await ui.press("T")
        assert "#15181e" in colours(ui) and "#fcfcfa" not in colours(ui)
    monkeypatch.setenv("NO_COLOR", "1")
    async with dashboard(full.open(), (120, 36)) as ui:
        assert colours(ui) == {"default"} and "Question 1" in ui.cursor
        await ui.press("d", "a")
        assert colours(ui) == {"default"}


async def test_it_stays_usable_at_40_by_12(full):
    async with dashboard(full.workspace, (40, 12)) as ui:
        assert "Question 1" in ui.cursor and ui.footer.endswith("? help")
        await ui.press("d", *"Yes")
        assert "Question 1" in ui.screen and "Yes" in ui.screen
        await ui.press("enter", "3", "n", *["tab"] * 4, *"dev")
        assert "Owner dev" in ui.prose


async def test_runs_show_results_and_both_forms_of_tracker(project):
    now = project.workspace.clock()
    failed = {"outcome": "failure", "summary": "Tests broke"}
    project.fill(
        tasks=[
            task(1, status="in_progress", owner={"role": "eng"}),
            task(2, status="completed", result=failed),
        ]
    )
    fresh = {"agent_name": "scout", "status": "running", "started_at": to_iso(now - 120)}
    old = {"agent_type": "ghost", "status": "running", "started_at": to_iso(now - 9 * 86400)}
    project.write(".nexus/state/claude-nexus/agent-tracker.json", [fresh])
    project.write(".nexus/state/opencode-nexus/agent-tracker.json", {"invocations": [old]})
    async with dashboard(project.workspace) as ui:
        assert "Failed 2 Job 2" in ui.prose and "Tests broke" in ui.screen
        await ui.press("4")
        for words in ("1 Job 1 eng", "scout running 2m", "Job 2 failure", "ghost stale 9d"):
            assert words in ui.prose


async def test_an_empty_tab_stays_out_of_the_bar_and_its_digit_still_reaches_it(project):
    async with dashboard(project.workspace) as ui:

        def tabs():
            return ui.screen.splitlines()[1]

        assert tabs() == "[1 Now]"
        await ui.press("n", *"Ship", "enter")
        assert "3 Tasks" in tabs() and "Plan" not in tabs() and "cycle" not in ui.screen
        await ui.press("]")
        assert "[3 Tasks]" in tabs()
        await ui.press("5")
        assert "[5 Specs]" in tabs()
        await ui.press("1")
        assert "Specs" not in tabs()


async def test_the_help_opens_on_the_keys_of_the_row(full):
    async with dashboard(full.workspace) as ui:
        assert "Question 1" in ui.cursor and "close" not in ui.footer
        await ui.press("?")
        assert "HERE" in ui.screen.splitlines()[2] and "Decide the issue" in ui.cursor


@pytest.mark.parametrize(
    ("key", "places"),
    [("D", "on a task, on a change, on a graph run and on a pull request."), ("W", "on a task.")],
)
async def test_a_key_that_does_nothing_names_each_of_its_places_once(full, key, places):
    async with dashboard(full.workspace) as ui:
        await ui.press(key)
        assert f"{key} does nothing here. It works {places}" in ui.prose

"""Editing the filter, keys that do not apply, and the keys that the terminal itself has a say in."""

import shlex

import psutil
import pytest

from nexus_tui.tui.inputs import Input, edit_query
from tests.support.dashboard import dashboard
from tests.support.project import PLAN, cycle, issue, plan, task
from tests.support.terminal import NEXUS_TUI, Terminal


@pytest.mark.parametrize(
    ("keys", "result"),
    [
        ("left left X", "one tXwo"),
        ("home X end Y", "Xone twoY"),
        ("ctrl+left backspace", "onetwo"),
        ("home ctrl+right ctrl+k", "one "),
        ("home left delete", "ne two"),
        ("left ctrl+w", "one o"),
        ("right left ctrl+u", "o"),
    ],
)
def test_a_search_text_is_edited_at_its_cursor(keys, result):
    parts = ("one two", "")
    for key in keys.split():
        parts = edit_query(*parts, Input(key, key if len(key) == 1 else ""))
    assert "".join(parts) == result


async def test_the_filter_and_the_palette_show_their_cursor(project):
    async with dashboard(project.fill(tasks=[task(12), task(32)]).workspace, view="tasks") as ui:
        await ui.press(*"/2", "left", "3")
        assert "/3▏2" in ui.screen and "Job 12" not in ui.screen
        await ui.press("escape", *":Jb", "left", "o")
        assert "/ Jo▏b" in ui.screen and "Job 12" in ui.screen


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ("2o", "This issue is still open."),
        ("2F", "F does nothing here. It works on a finding."),
        ("3s", "This task is already done."),
        ("3h", "This task waits for no other."),
        ("1a", "No run is waiting for you."),
    ],
)
async def test_a_key_that_does_not_apply_says_why(project, keys, says):
    project.fill(plan=plan(), tasks=[task(1, status="completed")])
    async with dashboard(project.workspace) as ui:
        await ui.press(*keys)
        assert says in ui.prose


async def test_escape_with_a_key_close_behind_it_never_writes(project):
    project.fill(plan=plan(issue(1, status="decided", decision="So")))
    async with dashboard(project.workspace, view="plan") as ui:
        await ui.press("j", "alt+o", "enter", "alt+k")
        assert "Sign-in" in ui.cursor and project.json(PLAN)["issues"][0]["status"] == "decided"


@pytest.mark.parametrize(
    ("word", "row"), [("needle", "Job 3"), ("cookie", "Question 2"), ("topic", "Topic 1")]
)
async def test_enter_on_a_match_in_the_history_lands_on_that_match(project, word, row):
    tasks = [task(1), task(2), task(3, status="completed", risk="a needle")]
    closed = cycle(1, tasks=tasks, plan=plan(issue(1), issue(2, decision="A cookie"), topic="Topic 1"))
    async with dashboard(project.fill(cycles=[closed, cycle(2, "Other")]).workspace, view="history") as ui:
        await ui.press("/", *word, "enter", "G", "enter")
        assert "CLOSED PLAN 1" in ui.screen and row in ui.cursor


def test_ctrl_z_suspends_under_a_shell_and_fg_brings_it_back(project):
    project.fill(plan=plan())
    command = shlex.join([*NEXUS_TUI, "--root", str(project.root)])
    # Opening the terminal makes it the shell's controlling one, which job control needs.
    shell = 'exec <"$(tty)"; set -m; sh -c "$0; true"; echo "stopped $?"; read line; fg; echo over'
    with Terminal("bash", "-c", shell, command) as terminal:
        try:
            terminal.sees("Question 1")
            terminal.type("?\x1a")
            terminal.sees("stopped 148")
            assert terminal.echoes
            mark = len(terminal.output)
            terminal.type("\n")
            terminal.emits("type to search", mark)
        finally:
            for child in psutil.Process(terminal.process.pid).children(recursive=True):
                child.kill()


async def test_the_footer_of_a_finished_plan_starts_with_the_key_that_closes_it(project):
    project.fill(tasks=[task(1, status="completed")])
    async with dashboard(project.workspace) as ui:
        assert "Close" in ui.cursor and ui.footer.startswith("c close plan")

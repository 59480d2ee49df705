import sys

import pytest

from tests.support.dashboard import dashboard
from tests.support.drift import BASE, REBASED, STALE, THEIRS, archive, modifying, with_lid
from tests.support.openspec import MODIFIED, change, fill, requirement

DELTA, CLASH = "openspec/changes/tune/specs/kiln/spec.md", BASE.replace("80", "70")


def behind(project, **texts):
    fill(project, with_lid(BASE))
    for name, text in texts.items():
        fill(project, modifying(name, text))
    archive(fill(project, modifying("cooler", THEIRS)), "cooler")
    return project


def editor(project, monkeypatch, code):
    script = project.write("editor.py", f"import sys, pathlib\npath = pathlib.Path(sys.argv[-1])\n{code}\n")
    monkeypatch.setenv("EDITOR", f"{sys.executable} {script}")


@pytest.mark.parametrize("keys", ["b", "a", "cb", "7b"], ids=["now", "first need", "archive", "doctor"])
async def test_a_change_that_is_behind_is_rebased_and_the_rebase_undone(project, keys):
    before = behind(project, tune=STALE).bytes(DELTA)
    async with dashboard(project.workspace) as ui:
        assert "! Behind tune needs a rebase" in ui.cursor
        await ui.press(*keys)
        assert "Rebase tune?" in ui.screen and "[-80-]{+60+}" in ui.prose
        await ui.press("y", "1")
        assert REBASED in project.bytes(DELTA).decode() and "tune can be archived" in ui.screen
        await ui.press("u")
        assert project.bytes(DELTA) == before


@pytest.mark.parametrize(("key", "text"), [("c", CLASH), ("s", THEIRS)])
async def test_a_conflict_is_settled_by_choosing_a_side(project, key, text):
    before = behind(project, tune=CLASH).bytes(DELTA)
    async with dashboard(project.workspace) as ui:
        await ui.press("b", "y", "enter")
        assert "Conflict 1 of 1" in ui.screen and "[-60-]{+70+}" in ui.prose
        await ui.press(key)
        assert project.bytes(DELTA) == before
        await ui.press("y")
        assert text in project.bytes(DELTA).decode() and "tune can be archived" in ui.screen


async def test_an_edited_resolution_must_lose_its_markers_and_outlives_a_cancel(project, monkeypatch):
    behind(project, tune=CLASH)
    async with dashboard(project.workspace) as ui:
        editor(project, monkeypatch, "path.write_text(path.read_text().replace('70', '65'))")
        await ui.press("b", "e")
        assert "still has conflict markers" in ui.prose
        await ui.press("escape")
        editor(
            project,
            monkeypatch,
            "lines = path.read_text().split('\\n'); path.write_text(f'{lines[0]}\\n{lines[2]}')",
        )
        await ui.press("b", "e", "y")
    assert project.bytes(DELTA).decode().endswith(MODIFIED + requirement("Lid", BASE.replace("80", "65")))
    assert not project.workspace.drafts.all


async def test_a_conflict_is_handed_to_an_agent(project, work):
    behind(project, tune=CLASH).write(
        project.workspace.home.config_file, '[agents.main]\ncommand = ["true"]\n'
    )
    async with dashboard(project.open()) as ui:
        await ui.press("b", "a")
        await ui.until(lambda: ui.browser.scene.snapshot.durable.board.tasks)
        (node,) = ui.browser.scene.snapshot.durable.board.tasks
    assert node.state.task.origin.works_in_place
    objective = node.state.task.contract.objective
    assert node.title == "Rebase tune" and node.state.run and CLASH in objective and THEIRS in objective


async def test_many_are_rebased_with_one_preview_and_one_undo(project):
    behind(project, one=STALE, two=STALE, three=STALE, tune=CLASH)
    before = fill(project, change("fine")).files()
    async with dashboard(project.workspace) as ui:
        assert "4 changes need a rebase" in ui.cursor
        await ui.press("b")
        assert "Rebase 3 changes?" in ui.screen and "tune  1 conflict" in ui.screen
        await ui.press("y")
        assert sum(REBASED in data.decode() for data in project.files().values()) == 3
        await ui.press("u")
        assert project.files() == before

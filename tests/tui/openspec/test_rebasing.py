import json
import sys

import pytest

from tests.support.dashboard import dashboard
from tests.support.drift import APART, BASE, THEIRS, TOGETHER, archive, modifying, with_lid
from tests.support.openspec import MODIFIED, PROPOSAL, change, fill, requirement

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
    before = behind(project, tune=APART).bytes(DELTA)
    async with dashboard(project.workspace) as ui:
        assert "! Behind tune needs a rebase" in ui.cursor
        await ui.press(*keys)
        assert "Rebase tune?" in ui.screen and "[-80-]{+60+}" in ui.prose and TOGETHER in ui.prose
        await ui.press("y", "1")
        assert TOGETHER in project.bytes(DELTA).decode() and "tune can be archived" in ui.screen
        await ui.press("u")
        assert project.bytes(DELTA) == before


@pytest.mark.parametrize(("key", "text"), [("c", CLASH), ("s", THEIRS)])
async def test_a_conflict_is_settled_by_choosing_a_side(project, key, text):
    before = behind(project, tune=CLASH).bytes(DELTA)
    async with dashboard(project.workspace) as ui:
        await ui.press("b", "y", "enter")
        assert "Question 1 of 1" in ui.screen and "[-60-]{+70+}" in ui.prose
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


AGENT = """import json, re, sys
prompt = sys.stdin.read()
assert "Potters have asked" in prompt
(first, *_), text = re.findall(r"^\\[(\\w{6})\\]", prompt, re.M), "It SHALL lock the lid above 65 C."
print("Well.", json.dumps({"answers": [{"id": first, "choice": "text", "text": text, "reason": "Halfway"}]}))
"""


async def test_an_agent_answers_what_it_can_and_the_result_is_previewed(project):
    behind(project).write(DELTA, MODIFIED + requirement("Lid", CLASH, ["Other"]))
    fill(project, {"changes/tune/.openspec.yaml": "schema: spec-driven\ncreated: 2026-03-02"})
    project.write("openspec/changes/tune/proposal.md", PROPOSAL)
    command = json.dumps([sys.executable, "-c", AGENT])
    project.write(project.workspace.home.config_file, f"[agents.main]\ncommand = {command}\n")
    before = project.files()
    async with dashboard(project.open()) as ui:
        await ui.press("b", "a")
        await ui.sees("The agent left this one to you")
        await ui.press("s", "u", "c")
        assert "a new text. The agent: Halfway" in ui.prose and project.files() == before
        await ui.press("y")
    assert requirement("Lid", BASE.replace("80", "65"), ["Other"]).strip() in project.bytes(DELTA).decode()


async def test_many_are_rebased_with_one_preview_and_one_undo(project):
    behind(project, one=BASE, two=BASE, three=BASE, tune=CLASH, read=APART)
    before = fill(project, change("fine")).files()
    async with dashboard(project.workspace) as ui:
        assert "5 changes need a rebase" in ui.cursor
        await ui.press("b")
        assert "Rebase 3 changes?" in ui.screen and "tune  1 question" in ui.screen
        await ui.press("y")
        assert all(THEIRS in project.bytes(DELTA.replace("tune", each)).decode() for each in ("one", "two"))
        await ui.press("u")
        assert project.files() == before

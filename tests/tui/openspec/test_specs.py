import pytest

from nexus_tui.core.openspec.registry import registry_path
from nexus_tui.tui.present.lines import plain
from nexus_tui.tui.present.word_diff import word_diff
from tests.support.dashboard import WIDE, dashboard
from tests.support.openspec import ADDED, BASE, MODIFIED, change, fill, requirement


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("Lock the lid above 80 C.", "Lock the lid above 60 C.", ["~ Lock the lid above [-80-]{+60+} C."]),
        (
            "It SHALL run the old fan now",
            "It SHALL run a new fan now",
            ["~ It SHALL run [-the old-]{+a new+} fan now"],
        ),
        ("系统必须锁定盖子", "系统必须打开盖子", ["~ 系统必须[-锁定-]{+打开+}盖子"]),
        ("sa\nme\n- alpha beta", "sa me\n- gamma", ["  sa me", "- - alpha beta", "+ - gamma"]),
        ("", "new", ["+ new"]),
    ],
)
def test_differences_are_shown_by_the_word_without_needing_colour(old, new, lines):
    assert [plain((*para.lead, *para.spans)) for para in word_diff(old, new)] == lines


async def test_d_shows_a_live_diff_against_the_current_spec(project):
    fill(project, change("tune", MODIFIED + requirement("Lid", "It SHALL lock.")))
    async with dashboard(project.workspace, view="specs") as ui:
        assert "✓✓○✓" in ui.cursor and "1/1" in ui.cursor
        await ui.press("D")
        assert "~ It SHALL [-work-]{+lock+}." in ui.screen
        project.write("openspec/specs/kiln/spec.md", BASE["specs/kiln/spec.md"].replace("work.", "rest.", 1))
        await ui.sees("[-rest-]{+lock+}")


async def test_dependent_changes_draw_as_a_graph_and_rivals_are_marked(project):
    needs = {"changes/second/.openspec.yaml": "schema: spec-driven\ndependsOn: [first]"}
    fill(project, change("first") | change("alone", ADDED + requirement("Horn")) | change("second") | needs)
    async with dashboard(project.workspace, view="specs") as ui:
        rows = [row[2:14].rstrip() for row in ui.screen.splitlines()[3:6]]
        assert rows == ["& ○ first", "& ◇ second", "  alone"]


async def test_an_invalid_change_leads_to_its_line(project, monkeypatch, tmp_path):
    monkeypatch.setenv("EDITOR", f"sh -c 'echo $0 $1 > {tmp_path}/called'")
    fill(project, change("tune", ADDED + requirement("Bell", scenarios=[])))
    async with dashboard(project.workspace) as ui:
        assert "Invalid tune: ADDED “Bell” has no scenario" in ui.cursor
        await ui.press("e")
    assert (
        tmp_path / "called"
    ).read_text() == f"+3 {project.root}/openspec/changes/tune/specs/kiln/spec.md\n"


async def test_the_archive_is_browsed_and_the_palette_finds_a_requirement(project):
    fill(project, change("archive/2026-01-01-old", tasks="- [x] 1.1 Long ago"))
    async with dashboard(project.workspace, view="specs") as ui:
        await ui.press("enter", "enter", "G")
        assert "Long ago" in ui.cursor
        await ui.press(":", *"fan kiln", "enter")
        assert "Fan" in ui.cursor and "Requirement: Fan" in ui.screen


async def test_referenced_stores_are_live_and_a_missing_one_is_reported(project):
    entry = f"{{backend: {{type: git, local_path: {project.root.parent}/team}}}}"
    project.write(registry_path(), f"version: 1\nstores:\n  team: {entry}")
    project.write("../team/.openspec-store/store.yaml", "version: 1\nid: team")
    project.write("../team/openspec/config.yaml", "")
    fill(project, {"config.yaml": "references: [team, absent]"})
    async with dashboard(project.workspace, WIDE, view="specs") as ui:
        assert "store “absent” is not registered" in ui.screen
        project.write("../team/openspec/specs/billing/spec.md", BASE["specs/kiln/spec.md"])
        await ui.sees("SPECS in team")


async def test_a_change_is_ticked_archived_and_brought_back(project):
    before = fill(
        project, change("tune", MODIFIED + requirement("Lid", "It SHALL lock."), "- [ ] 1.1 Do\n")
    ).files()
    async with dashboard(project.workspace, view="specs") as ui:
        await ui.press("c")
        assert "1 TASK NOT DONE" in ui.screen and "[-work-]{+lock+}" in ui.screen
        await ui.press("escape", "enter", "G", "space", "1")
        assert "tune can be archived" in ui.cursor
        await ui.press("c", "y")
        assert b"lock" in project.bytes("openspec/specs/kiln/spec.md") and "you archived tune" in ui.screen
        await ui.press("u", "u")
    assert project.files() == before


async def test_a_tick_lands_only_on_the_line_that_was_on_screen(project):
    async with dashboard(fill(project, change("tune", tasks="- [ ] Mine\n")).workspace, view="specs") as ui:
        await ui.press("enter", "G")
        ui.app.watcher.stop()
        moved = project.write("openspec/changes/tune/tasks.md", "- [ ] Theirs\n- [ ] Mine\n")
        await ui.press("space")
        assert "no longer the task that was on screen" in ui.prose and "x" not in moved.read_text()


async def test_n_makes_a_change_even_with_no_root(project):
    async with dashboard(project.workspace, view="specs") as ui:
        await ui.press("n", *"Add login", "enter")
        assert "add-login" in ui.cursor
        await ui.press("u")
    assert list(project.files()) == ["openspec/config.yaml"]


async def test_an_archive_preview_ends_when_its_spec_changes(project):
    async with dashboard(
        fill(project, change("tune", MODIFIED + requirement("Lid", "It SHALL lock."))).workspace
    ) as ui:
        await ui.press("c")
        before = project.write(
            "openspec/specs/kiln/spec.md", BASE["specs/kiln/spec.md"].replace("work.", "rest.")
        ).read_bytes()
        await ui.sees("edited meanwhile")
        await ui.press("y")
        assert project.bytes("openspec/specs/kiln/spec.md") == before


async def test_drift_is_shown_and_takes_a_key_of_its_own(project):
    fill(project, change("tune", MODIFIED + requirement("Lid", "It SHALL work well."))).git("init", "-q")
    project.commit()
    project.write("openspec/specs/kiln/spec.md", BASE["specs/kiln/spec.md"].replace("SHALL", "MUST", 1))
    async with dashboard(project.workspace) as ui:
        await ui.press("c", "y", "enter")
        assert "DRIFT IN LID" in ui.screen and "[-SHALL-]{+MUST+}" in ui.screen
        await ui.press("!")
        assert not project.has("openspec/changes/tune")

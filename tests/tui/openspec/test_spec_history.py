from tests.support.dashboard import dashboard
from tests.support.drift import BASE, THEIRS, archive, modifying, with_lid
from tests.support.openspec import change, fill

OLD = change("archive/2026-03-01-quiet-fan") | {
    "changes/archive/2026-03-01-quiet-fan/proposal.md": "# Quiet\n\n## Why\nThe neighbours\ncomplained.\n"
}


async def test_archived_changes_are_in_history_and_found_by_their_reason(project):
    fill(project, OLD | change("archive/2026-03-02-bell") | change("tune"))
    async with dashboard(project.workspace, view="history") as ui:
        assert "2 archived changes" in ui.screen and "2026-03-02 bell" in ui.cursor
        await ui.press("/", *"neighbours", "enter")
        assert "1 of 2 archived changes" in ui.screen and "quiet-fan" in ui.cursor
        await ui.press("enter")
        await ui.sees("1.1 Do")
        await ui.press("5", "/", *"complained", "enter")
        assert "ARCHIVED" in ui.screen and "quiet-fan" in ui.cursor


async def test_the_palette_and_a_reference_find_an_archived_change(project):
    fill(project, OLD | change("archive/2026-03-02-bell")).workspace.observer.refresh()
    async with dashboard(project.workspace, ref="change:quiet-fan") as ui:
        await ui.until(lambda: "quiet-fan" in ui.cursor)
        await ui.press(":", *"03-02-bell", "enter")
        assert "2026-03-02 bell" in ui.cursor


async def test_the_history_of_a_requirement_shows_each_edit_with_its_reason(project):
    archive(fill(project, with_lid(BASE) | modifying("cooler", THEIRS)), "cooler")
    project.workspace.observer.refresh()
    async with dashboard(project.workspace, ref="spec:kiln") as ui:
        await ui.press("enter", "j", "H")
        assert "cooler" in ui.cursor and "Potters have asked" in ui.prose and "[-80-]{+60+}" in ui.prose
        await ui.press("escape", "j", "H")
        assert "No archived change or commit shows an edit" in ui.screen


async def test_stale_changes_are_one_row_in_now(project):
    for name in ("dusty", "dustier", "fresh"):
        fill(project, change(name, tasks="- [ ] Do\n"))
    for name in project.files():
        project.age(name, 0 if "fresh" in name else 40 * 86400)
    async with dashboard(project.workspace) as ui:
        assert "2 stale changes" in ui.screen and "dusty" not in ui.screen.partition("━")[0]
        await ui.press("G", "enter")
        listed = ui.screen.partition("━")[0]
        assert "dusty" in listed and "dustier" in listed and "fresh" not in listed

from tests.support.dashboard import dashboard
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

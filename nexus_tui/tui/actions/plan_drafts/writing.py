"""What the commands on a draft plan share: showing it, and changing it as the user saw it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nexus_tui.core.plan_drafts.draft import PlanDraft
from nexus_tui.core.plan_drafts.store import same_draft
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.plan_drafts import DraftHead
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, write_without_undo
from nexus_tui.tui.views.drafts.review import DraftView, find_draft


def still_as_seen(seen: PlanDraft, scene: Scene) -> PlanDraft:
    return same_draft(seen, find_draft(scene, seen.id))


def show_review(ui: Ui, target: Target[Any], draft: PlanDraft) -> None:
    """With the cursor on its first row."""
    if not target.on_screen:
        ui.browser.switch(target.workspace.root)
    view = ui.browser.view
    if not (isinstance(view, DraftView) and view.draft_id == draft.id):
        ui.browser.enter(view := DraftView(draft.id))
    ui.browser.stop_reading()
    view.reveal(DraftHead(draft).key, ui.browser.scene)


def leave_review(ui: Ui) -> None:
    if isinstance(ui.browser.view, DraftView):
        ui.browser.stop_reading()
        ui.browser.nav.leave()
        ui.browser.catch_up()


async def store(ui: Ui, target: Target[Any], write: Callable[[], object]) -> None:
    """For a write that is no step of undo."""
    target.workspace.must_exist()
    await write_without_undo(ui, target, write, "state")


async def change(
    ui: Ui, target: Target[Any], seen: PlanDraft, label: str, edit: Callable[[PlanDraft], PlanDraft]
) -> PlanDraft:
    return await ui.write(target, label, partial(target.workspace.plan_drafts.edit, seen, edit), "draft")

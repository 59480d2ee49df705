"""Mending a finding."""

import asyncio
from dataclasses import replace

from nexus_tui.core import user_writes
from nexus_tui.core.base.errors import Conflict
from nexus_tui.tui.commands.areas.cycles import FIX
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.present.lines import Span
from nexus_tui.tui.present.pages import Page, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import FindingSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles


@handles(FIX)
async def fix(ui: Ui, target: Target[FindingSubject]) -> None:
    subject = target.subject
    workspace = target.workspace
    repair = await asyncio.to_thread(user_writes.plan_repair, workspace, subject.finding)
    page = Page(
        "Fix this?",
        paras=(
            text(subject.finding.message),
            *section("The fix", [text(Span(f"{repair.summary}.", "strong"))]),
            *section("Backup", "The files are copied to your own data folder first."),
        ),
    )

    def preview(scene: Scene) -> Page:
        if replace(subject.finding, line=None) not in (replace(each, line=None) for each in scene.findings):
            raise Conflict("The finding is gone or has changed")
        return page

    async def act(_: Scene) -> None:
        with ui.own_write():
            backup = await asyncio.to_thread(user_writes.repair, workspace, repair)
            await asyncio.to_thread(workspace.observer.refresh)
        ui.say(f"Fixed. The backup is in {backup}", "good")

    await ui.open(Confirm(target, "fix", preview, act))

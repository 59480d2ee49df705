"""Has a change verified, and takes comments on its documents for an agent to revise them by."""

import asyncio
from functools import partial

from nexus_tui.core.base.diffs.patches import Documents
from nexus_tui.core.base.errors import Error
from nexus_tui.core.openspec.live.models import Change
from nexus_tui.core.sources.openspec import briefs
from nexus_tui.core.user.comments import as_note
from nexus_tui.tui.actions.work.originals import brief_original
from nexus_tui.tui.actions.work.runs import start_from
from nexus_tui.tui.commands import in_viewer
from nexus_tui.tui.commands.areas.changes import COMMENT, VERIFY
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.openspec.specs import ChangeSubject, is_own
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.viewer.opening import open_viewer
from nexus_tui.tui.viewer.spec import Content, Reading, ViewerKey, ViewerSpec


@handles(VERIFY)
async def verify(ui: Ui, target: Target[ChangeSubject]) -> None:
    async def started() -> None:
        if target.workspace.config.judge is None:
            ui.say("No judge is set up, so the agent's evidence will come to you for review.", "warn")

    await start_from(
        ui, target, brief_original(target.workspace, target.subject.change, briefs.verify), started
    )


@handles(COMMENT)
async def comment(ui: Ui, target: Target[ChangeSubject]) -> None:
    workspace, change = target.workspace, target.subject.change
    comments = workspace.comments(change.ref)

    def current(scene: Scene) -> Change | None:
        return scene.snapshot.openspec.change_at(change.path)

    def load(_: str | None) -> Content:
        if (now := current(target.scene)) is None:
            raise Error(f"{change.name} was archived or removed")
        return Content(Documents({each.name: workspace.read_document(each.path) for each in now.documents}))

    async def send(_: Reading) -> None:
        if not (unsent := await asyncio.to_thread(comments.unsent)):
            raise Error("There is no comment to send. Press c on a line to write one.")
        if node := ChangeSubject(change).running_task(target.scene):
            raise Error(
                f"An agent is still working on {node.title}. Your comments are kept until it has finished."
            )
        asked = [f"{each.place}: {each.text}" for each in unsent]
        brief = partial(briefs.revise, note=as_note(unsent), asked=asked)
        sent = partial(asyncio.to_thread, comments.mark_sent, unsent)
        await start_from(ui, target, brief_original(workspace, change, brief), sent)

    sending = ViewerKey(in_viewer.SEND_BACK, "send", send, leaves=True)
    row = ui.browser.view.cursor.row
    place = (
        row.subject.place(ui.browser.scene)
        if row and row.subject and ui.browser.view.about(target.scene)
        else None
    )
    spec = ViewerSpec(
        change.label,
        comments,
        load,
        stamp=lambda scene: (now := current(scene)) and now.documents,
        keys=lambda scene: [sending] if is_own(change, scene) and not scene.readonly else [],
        file_on_disk=lambda name: change.path / name,
        start=next((each.name for each in change.documents if place and each.path == place.file), ""),
    )
    await open_viewer(ui, target, spec)

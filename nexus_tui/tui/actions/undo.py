"""Undoing the user's last write."""

import asyncio

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.journal import PartlyUndone, Step
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.present.pages import Page, text


async def undo(desk: Desk) -> None:
    desk.places.visited = desk.places.last_written
    journal = desk.workspace.journal
    step = await asyncio.to_thread(journal.latest)
    if step is None:
        desk.say("Nothing to undo.")
    elif journal.recent:
        await _undo(desk, step)
    else:
        # The status line names only this run's steps, so an older one is named here first.
        page = Page("Undo this?", paras=(text(f"{desk.scene.age(step.at)} ago you {step.label}."),))
        await desk.app.push_screen(Confirm(desk, "undo", lambda _: page, lambda _: _undo(desk, step)))


async def _undo(desk: Desk, step: Step) -> None:
    try:
        with desk.own_write():
            await asyncio.to_thread(desk.workspace.undo, step)
    except PartlyUndone as partly:
        desk.say(f"{partly}, so the rest stay: you {step.label}.", "bad")
    except Conflict as conflict:
        # The obstacle may go away, so a step is given up only when the user insists.
        if desk.workspace.journal.refuse(step):
            desk.say(f"Skipped, not undone: you {step.label}.", "warn")
        else:
            again = desk.scene.offer("{} again skips it.", "undo")
            desk.say(f"{conflict}, so this cannot be undone: you {step.label}. {again}", "bad")
    else:
        desk.say(f"Undone: you {step.label}.", "good")

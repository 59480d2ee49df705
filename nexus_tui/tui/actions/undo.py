"""Undoing the user's last write."""

import asyncio

from nexus_tui.core import user_writes
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.user.journal import PartlyUndone, Step
from nexus_tui.core.work.store.errors import OnlyRevert
from nexus_tui.tui.actions.work.landing import offer_revert
from nexus_tui.tui.commands.areas.general import UNDO
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles


@handles(UNDO)
async def undo(ui: Ui, target: Target) -> None:
    target = target.moved_to(target.selection.last_written)
    journal = target.workspace.journal
    step = await asyncio.to_thread(journal.latest)
    if step is None:
        ui.say("Nothing to undo.")
    elif journal.recent:
        await _undo(ui, target, step)
    else:
        # A step from an earlier session is not named on screen, so the user is asked first.
        page = Page("Undo this?", paras=(text(f"{target.scene.age(step.at)} ago you {step.label}."),))
        await ui.open(Confirm(target, "undo", page, lambda _: _undo(ui, target, step), leaves=True))


async def _undo(ui: Ui, target: Target, step: Step) -> None:
    try:
        with ui.own_write():
            await asyncio.to_thread(user_writes.undo, target.workspace, step)
    except PartlyUndone as partly:
        ui.say(f"{partly}, so the rest stay: you {step.label}.", "bad")
    except OnlyRevert as late:
        # Whatever the user answers, the next `u` goes on to the step before. `U` on the task offers this again.
        target.workspace.journal.drop(step)
        await offer_revert(ui, target, late)
    except Conflict as conflict:
        # The conflict may go away, so the step is dropped only if the user presses the key a second time.
        if target.workspace.journal.refuse(step):
            ui.say(f"Skipped, not undone: you {step.label}.", "warn")
        else:
            again = target.scene.offer("{} again skips it.", "undo")
            ui.say(f"{conflict}, so this cannot be undone: you {step.label}. {again}", "bad")
    else:
        ui.say(f"Undone: you {step.label}.", "good")

"""Sending a run's agent a message, and taking its conversation over in the terminal."""

import asyncio
from functools import partial

from nexus_tui.tui.actions.work.durable import task_now, task_of
from nexus_tui.tui.commands.areas.steering import SEND_MESSAGE, TAKE_OVER
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.editor import run_in_terminal
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.work import Runnable, live_paras
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles


@handles(SEND_MESSAGE)
async def send_message(ui: Ui, target: Target[Runnable]) -> None:
    node, steering = task_of(target), target.workspace.work.steering

    async def submit(values: dict[str, str]) -> None:
        send = partial(steering.send_message, node.id, values["message"])
        await ui.write(target, "sent the agent a message", send, "work")
        ui.say("Sent. It shows in the output once the agent has been given it.")

    def context(scene: Scene) -> Page:
        return Page(node.title, paras=tuple(live_paras(scene, task_now(scene, node))[-20:]))

    field = Field("message", required=True, hint="what the agent should know or do")
    draft = f"message:{node.id}@{node.state.task.created_at}"
    await ui.open(
        Form(target, FormSpec("Tell the agent", "send", draft, (field,), context, submit, node.title))
    )


@handles(TAKE_OVER)
async def take_over(ui: Ui, target: Target[Runnable]) -> None:
    node, steering = task_of(target), target.workspace.work.steering
    with ui.own_write():
        handover = await asyncio.to_thread(steering.take_over, node.id)
    status = run_in_terminal(ui, handover.words, handover.folder, environment=handover.environment)
    ended = f"The agent ended with status {status}. " if status else ""
    if not handover.paused:
        ui.say(f"{ended}Have the result checked again from its review if you changed anything.")
        return

    async def hand_back(_: Scene) -> None:
        await ui.write(target, "handed the work back", partial(steering.hand_back, node.id), "work")

    effect = f"{ended}It finishes the task by itself, and the result is reviewed as usual. Otherwise it stays paused."
    page = Page("Hand the work back to the agent?", paras=(text(node.title), text(dim(effect))))
    await ui.open(Confirm(target, "hand back", page, hand_back))

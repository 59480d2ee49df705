"""The commands that move a durable task through its phases, make it wait, or hand it to an agent."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import get_args

from nexus_tui.core.base.clock import MOMENT_HINT, read_moment
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.store.models import Resolution, WaitKind
from nexus_tui.core.work.tasks import requests
from nexus_tui.tui.actions.work.durable import command, task_now, task_of
from nexus_tui.tui.commands.areas.durable import (
    ADD_WAIT,
    CLOSE_TASK,
    DELEGATE,
    NEXT_PHASE,
    REOPEN_TASK,
    REQUEST_REVIEW,
)
from nexus_tui.tui.commands.areas.runs import PAUSE_RUN
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.work import DurableTaskSubject, Runnable, subject_of
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.list.rows import Row, hint

_STEPS: dict[str, tuple[requests.Command, str]] = {
    "backlog": (requests.MarkReady(), "marked {} ready"),
    "active": (requests.RequestReview(), "sent {} to review"),
    "closed": (requests.Reopen(), "reopened {}"),
}
_RESOLUTIONS = {"done": "Done", "cancelled": "Cancelled", "duplicate": "A duplicate", "wont_do": "Won't do"}


@handles(NEXT_PHASE, REOPEN_TASK, REQUEST_REVIEW)
async def advance(ui: Ui, target: Target[DurableTaskSubject]) -> None:
    """A task that is ready or in review has no single next phase, so the user chooses how to close it."""
    node = task_of(target)
    if step := _STEPS.get(node.state.task.phase):
        await command(ui, target, node, step[0], step[1].format(node.id))
    else:
        await close_as(ui, target, node)


@handles(CLOSE_TASK)
async def close(ui: Ui, target: Target[DurableTaskSubject]) -> None:
    node = task_of(target)
    await close_as(ui, target, node)


async def close_as(ui: Ui, target: Target, node: TaskNode) -> None:
    def row(resolution: Resolution) -> Row:
        label = f"closed {node.id}: {_RESOLUTIONS[resolution].lower()}"
        close = partial(command, ui, target, node, requests.Close(resolution=resolution), label)
        origin = node.state.task.origin
        effect = f"completes {origin.ref}" if origin and resolution == "done" else ""
        return Row(line(_RESOLUTIONS[resolution]), line(dim(effect)), Choice(resolution, close))

    # After a failure, Enter alone must not call it done and start whatever waits for it.
    failed = node.state.operational_state == "failed"
    ways = sorted(get_args(Resolution), key=lambda each: failed and each == "done")
    rows = [*map(row, ways), *([hint("Its run will be cancelled.")] if node.working else [])]
    await ui.open(Picker(target, f"Close {node.id}: {node.title}", "as what?", lambda _: rows))


@handles(PAUSE_RUN)
async def pause(ui: Ui, target: Target[Runnable]) -> None:
    node = task_of(target)
    wait = requests.NewWait(kind="paused", reason="The user paused the run.", condition={})
    await command(ui, target, node, requests.AddWait(wait=wait), f"paused {node.id}")


@handles(ADD_WAIT)
async def add_wait(ui: Ui, target: Target[DurableTaskSubject]) -> None:
    async def submit(node: TaskNode, values: dict[str, str]) -> None:
        until = {"at": int(read_moment(values["until"], target.scene.now) * 1000)} if values["until"] else {}
        kind = values["kind"] or ("schedule" if until else "external")
        wait = requests.NewWait.parse({"kind": kind, "reason": values["reason"], "condition": until})
        await command(ui, target, node, requests.AddWait(wait=wait), f"made {node.id} wait")

    kinds = ", ".join(kind for kind in get_args(WaitKind) if kind not in ("schedule", "dependency"))
    fields = (Field("reason", required=True), Field("until", hint=MOMENT_HINT), Field("kind", hint=kinds))
    await ask_about(ui, target, "Make it wait", "wait", fields, submit)


@handles(DELEGATE)
async def delegate(ui: Ui, target: Target[DurableTaskSubject]) -> None:
    node = task_of(target)
    rows = [
        Row(
            line(name),
            line(dim(agent.preset or agent.command[0])),
            Choice(
                name,
                partial(
                    command, ui, target, node, requests.Delegate(agent_id=name), f"gave {node.id} to {name}"
                ),
            ),
        )
        for name, agent in target.workspace.config.agents.items()
    ]
    listed = rows or [hint("No agent is configured. Starting a run offers those on PATH.")]
    await ui.open(Picker(target, f"Who should do {node.id}?", "an agent", lambda _: listed))


async def ask_about(
    ui: Ui,
    target: Target[Runnable],
    caption: str,
    verb: str,
    fields: tuple[Field, ...],
    submit: Callable[[TaskNode, dict[str, str]], Awaitable[None]],
) -> None:
    """A form beside the page of the task under the cursor. `submit` gets that task as it then is."""
    node = task_of(target)

    def context(scene: Scene) -> Page:
        return subject_of(task_now(scene, node), scene).page(scene)

    key = f"{verb}:{node.id}@{node.state.task.created_at}"
    spec = FormSpec(
        caption,
        verb,
        key,
        fields,
        context,
        lambda values: submit(task_now(target.scene, node), values),
        f"{node.id}: {caption}",
    )
    await ui.open(Form(target, spec))

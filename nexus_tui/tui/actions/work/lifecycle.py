"""The commands that move a durable task through its phases, make it wait, or hand it to an agent."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import get_args

from nexus_tui.core.base.clock import MOMENT_HINT, read_moment
from nexus_tui.core.needs.attention import original_of
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.store.models import Resolution, WaitKind
from nexus_tui.core.work.tasks import requests
from nexus_tui.tui.actions.batch import Job
from nexus_tui.tui.actions.work.durable import command, on_record, task_now, task_of
from nexus_tui.tui.commands.areas.runs import PAUSE_RUN
from nexus_tui.tui.commands.areas.tasks import ADD_WAIT, DELEGATE, REQUEST_REVIEW
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.graph import name_of
from nexus_tui.tui.subjects.tasks import AnyTask, TaskSubject
from nexus_tui.tui.subjects.work import DurableTaskSubject, Runnable, subject_of
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.list.rows import Row, hint

_STEPS: dict[str, tuple[requests.Command, str]] = {
    "backlog": (requests.MarkReady(), "marked task {} ready"),
    "active": (requests.RequestReview(), "sent task {} to review"),
    "closed": (requests.Reopen(), "reopened task {}"),
}
_RESOLUTIONS = {"done": "Done", "cancelled": "Cancelled", "duplicate": "A duplicate", "wont_do": "Won't do"}


@handles(REQUEST_REVIEW)
async def request_review(ui: Ui, target: Target[AnyTask]) -> None:
    await next_phase(ui, target, task_of(target))


async def next_phase(ui: Ui, target: Target, node: TaskNode) -> None:
    """A task that is ready or in review has no single next phase, so the user chooses how to close it."""
    if step := _STEPS.get(node.state.task.phase):
        await command(ui, target, node, step[0], step[1].format(node.name))
    else:
        await close_as(ui, target, node)


def next_phase_job(target: Target, subject: DurableTaskSubject) -> Job | str:
    """For one of several marked tasks. Otherwise, why it is left out."""
    task = subject.task.state.task
    if task.phase == "review":
        return "Its result still waits for your review."
    asked = _STEPS[task.phase][0] if task.phase in _STEPS else requests.Close(resolution="done")
    after = {"ready": "done", "active": "review"}.get(task.phase, "ready")
    return Job(
        subject.heading, partial(target.workspace.work.command, task.id, task.version, asked), f"→ {after}"
    )


async def close_as(ui: Ui, target: Target, node: TaskNode) -> None:
    def row(resolution: Resolution) -> Row:
        label = f"closed task {node.name}: {_RESOLUTIONS[resolution].lower()}"
        close = partial(command, ui, target, node, requests.Close(resolution=resolution), label)
        in_plan = original_of(target.scene.snapshot, node)
        effect = "it stays in the plan" if in_plan and resolution != "done" else ""
        return Row(line(_RESOLUTIONS[resolution]), line(dim(effect)), Choice(resolution, close))

    # After a failure, Enter alone must not call it done and start whatever waits for it.
    failed = node.state.operational_state == "failed"
    ways = sorted(get_args(Resolution), key=lambda each: failed and each == "done")
    rows = [*map(row, ways), *([hint("Its run will be cancelled.")] if node.working else [])]
    await ui.open(Picker(target, f"Close {node.name}: {node.title}", "as what?", lambda _: rows))


@handles(PAUSE_RUN)
async def pause(ui: Ui, target: Target[Runnable]) -> None:
    node = task_of(target)
    wait = requests.NewWait(kind="paused", reason="The user paused the run.", condition={})
    await command(ui, target, node, requests.AddWait(wait=wait), f"paused task {node.name}")


@handles(ADD_WAIT)
async def add_wait(ui: Ui, target: Target[AnyTask]) -> None:
    async def submit(values: dict[str, str]) -> None:
        until = {"at": int(read_moment(values["until"], target.scene.now) * 1000)} if values["until"] else {}
        kind = values["kind"] or ("schedule" if until else "external")
        wait = requests.NewWait.parse({"kind": kind, "reason": values["reason"], "condition": until})
        await _command_record(ui, target, requests.AddWait(wait=wait), "made task {} wait")

    kinds = ", ".join(kind for kind in get_args(WaitKind) if kind not in ("schedule", "dependency"))
    fields = (
        Field("reason", required=True),
        Field("until", hint=MOMENT_HINT),
        Field("kind", hint=kinds, folded=True),
    )
    await ask_about(ui, target, "Make it wait", "wait", fields, submit)


@handles(DELEGATE)
async def delegate(ui: Ui, target: Target[AnyTask]) -> None:
    def row(name: str, program: str) -> Row:
        give = partial(
            _command_record, ui, target, requests.Delegate(agent_id=name), "chose the agent of task {}"
        )
        return Row(line(name), line(dim(program)), Choice(name, give))

    agents = target.workspace.config.agents
    rows = [row(name, agent.preset or agent.command[0]) for name, agent in agents.items()]
    listed = rows or [
        hint("No agent is set up yet." + target.scene.offer(" {} sets one up and starts it.", "run.start"))
    ]
    await ui.open(
        Picker(target, f"Who should do task {name_of(target.subject.task)}?", "an agent", lambda _: listed)
    )


async def _command_record(ui: Ui, target: Target[AnyTask], asked: requests.Command, label: str) -> None:
    label = label.format(name_of(target.subject.task))
    await on_record(ui, target, label, lambda work, task: work.command(task.id, task.version, asked))


async def ask_about(
    ui: Ui,
    target: Target[AnyTask],
    caption: str,
    verb: str,
    fields: tuple[Field, ...],
    submit: Callable[[dict[str, str]], Awaitable[None]],
) -> None:
    """A form beside the page of the task under the cursor."""
    subject = target.subject

    def context(scene: Scene) -> Page:
        if isinstance(subject, TaskSubject):
            return subject.as_it_is(scene).page(scene)
        return subject_of(task_now(scene, subject.task), scene).page(scene)

    key = (
        subject.task.key
        if isinstance(subject, TaskSubject)
        else f"{subject.task.id}@{subject.task.state.task.created_at}"
    )
    about = f"{name_of(subject.task)}: {caption}"
    await ui.open(Form(target, FormSpec(caption, verb, f"{verb}:{key}", fields, context, submit, about)))

"""`a`: answers a question, decides an approval, or takes up a failure."""

from collections.abc import Awaitable
from dataclasses import replace
from functools import partial

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.store.logs import log_path
from nexus_tui.core.work.store.models import Wait, WaitKind
from nexus_tui.core.work.tasks.requests import ResolveWait
from nexus_tui.tui.actions.work.code import send_back
from nexus_tui.tui.actions.work.durable import command, task_now, task_of
from nexus_tui.tui.actions.work.landing import confirm_discard
from nexus_tui.tui.actions.work.lifecycle import close_as
from nexus_tui.tui.actions.work.review import show_diff
from nexus_tui.tui.actions.work.runs import start_again
from nexus_tui.tui.commands.areas.runs import ANSWER, APPROVE, RESUME, RETRY
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.present import receipts
from nexus_tui.tui.present.lines import Para, dim, line
from nexus_tui.tui.present.pages import Page, section
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.results import result_page
from nexus_tui.tui.subjects.work import Runnable, is_endable
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles


@handles(ANSWER)
async def answer(ui: Ui, target: Target[Runnable]) -> None:
    await ui.open(_question(ui, target, task_of(target)))


@handles(APPROVE)
async def approve(ui: Ui, target: Target[Runnable]) -> None:
    await ui.open(_approval(ui, target, task_of(target)))


@handles(RETRY)
async def retry(ui: Ui, target: Target[Runnable]) -> None:
    await ui.open(_failure(ui, target, task_of(target)))


@handles(RESUME)
async def resume(ui: Ui, target: Target[Runnable]) -> None:
    await ui.open(_resume(ui, target, task_of(target)))


def _asked(target: Target, node: TaskNode, kind: WaitKind) -> Wait:
    """The wait that the row stands for, or else the task's first of this kind."""
    waits = [wait for wait in node.state.waits if wait.kind == kind]
    return next((wait for wait in waits if target.need and wait.id == target.need.source_id), waits[0])


def _still_waiting(scene: Scene, node: TaskNode, wait: Wait) -> TaskNode:
    now = task_now(scene, node)
    if wait.id not in (each.id for each in now.state.waits):
        raise Conflict(f"Task {node.name} no longer waits for this")
    return now


def _wait_page(node: TaskNode, wait: Wait, scene: Scene) -> Page:
    now, work = _still_waiting(scene, node, wait), scene.snapshot.work
    output = work.output.get(wait.run_id or "", "") if work else ""
    paras = (
        *receipts.wait_paras(scene, wait)[1 if wait.kind == "approval" else 2 :],
        *receipts.advice_paras(wait),
        *receipts.criteria_paras(now.state),
        *section("The agent's last output", receipts.output_paras(output, 20)),
        *section("The task", now.state.task.contract.objective if not output else None),
    )
    return Page(node.title, line(dim(node.name)), paras)


def _wait_form(
    ui: Ui, target: Target, node: TaskNode, wait: Wait, caption: str, verb: str, field: Field
) -> Form:
    async def submit(values: dict[str, str]) -> None:
        resolution = {"answer": values[field.name]} if values[field.name] else {}
        label = f"{'answered' if wait.kind == 'input' else 'resumed'} {node.name}"
        await command(
            ui,
            target,
            task_now(target.scene, node),
            ResolveWait(wait_id=wait.id, resolution=resolution),
            label,
        )

    context, about = partial(_wait_page, node, wait), f"{node.name}: {wait.question}"
    return Form(
        target, FormSpec(caption, verb, f"wait:{wait.id}@{wait.created_at}", (field,), context, submit, about)
    )


def _question(ui: Ui, target: Target, node: TaskNode) -> Form:
    wait = _asked(target, node, "input")
    return _wait_form(ui, target, node, wait, "Your answer", "send", Field("answer", required=True))


def _resume(ui: Ui, target: Target, node: TaskNode) -> Form:
    wait = next(wait for wait in node.state.waits if is_endable(node, wait))
    return _wait_form(
        ui, target, node, wait, "End this wait", "resume", Field("note", hint="a note for the agent, or none")
    )


def _approval(ui: Ui, target: Target, node: TaskNode) -> Confirm:
    wait = _asked(target, node, "approval")

    async def decide(approved: bool, scene: Scene) -> None:
        asked = ResolveWait(wait_id=wait.id, resolution={"approved": approved})
        await command(
            ui,
            target,
            task_now(scene, node),
            asked,
            f"{'approved' if approved else 'refused'} “{wait.question}”",
        )

    refuse = Option("x", "refuse", partial(decide, False))
    return Confirm(
        target, "approve", partial(_wait_page, node, wait), partial(decide, True), options=(refuse,)
    )


def _failure(ui: Ui, target: Target, node: TaskNode) -> Confirm:
    def preview(scene: Scene) -> Page:
        page, run = result_page(node, scene), node.state.run
        log = log_path(scene.snapshot.home.logs, run) if run and run.turns else None
        return replace(page, paras=(*page.paras, *section("Output", [Para()] if log else [])), document=log)

    def again(scene: Scene) -> Awaitable[None]:
        return start_again(ui, target, task_now(scene, node))

    result = node.state.result
    close = Option("x", "close", lambda scene: close_as(ui, target, task_now(scene, node)))
    discard = Option("x", "discard", lambda scene: confirm_discard(ui, target, task_now(scene, node)))
    options = (
        Option("b", "with a note", lambda _: send_back(ui, target, node)),
        discard if result and result.unlanded else close,
        *([Option("D", "diff", lambda _: show_diff(ui, target, node))] if result and result.files else []),
    )
    return Confirm(target, "run again", preview, again, options=options)

"""`a`: answers a question, decides an approval, reviews a result, or takes up a failure."""

from dataclasses import replace
from functools import partial

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.work.judge import outcomes
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.store.logs import log_path
from nexus_tui.core.work.store.models import Wait, WaitKind
from nexus_tui.core.work.tasks.requests import Close, ResolveWait
from nexus_tui.tui.actions.work.durable import command, task_now, task_of, write_work
from nexus_tui.tui.actions.work.lifecycle import close_as
from nexus_tui.tui.actions.work.runs import start_again, with_agent
from nexus_tui.tui.commands.areas.runs import ANSWER, APPROVE, RESUME, RETRY, REVIEW
from nexus_tui.tui.commands.handlers import handles
from nexus_tui.tui.commands.target import Target
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.dialogs.picker import Choice
from nexus_tui.tui.dialogs.review import Review
from nexus_tui.tui.present import receipts
from nexus_tui.tui.present.lines import Para, Span, dim, line
from nexus_tui.tui.present.pages import Page, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.work import Runnable, is_endable
from nexus_tui.tui.ui import Ui
from nexus_tui.tui.views.rows import Row, heading


@handles(ANSWER)
async def answer(ui: Ui, target: Target[Runnable]) -> None:
    await ui.open(_question(ui, target, task_of(target)))


@handles(APPROVE)
async def approve(ui: Ui, target: Target[Runnable]) -> None:
    await ui.open(_approval(ui, target, task_of(target)))


@handles(REVIEW)
async def review(ui: Ui, target: Target[Runnable]) -> None:
    await ui.open(_review(ui, target, task_of(target)))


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
        raise Conflict(f"Task {node.id} no longer waits for this")
    return now


def _wait_page(node: TaskNode, wait: Wait, scene: Scene) -> Page:
    now, work = _still_waiting(scene, node, wait), scene.snapshot.work
    output = work.output.get(wait.run_id or "", "") if work else ""
    paras = (
        *receipts.wait_paras(scene, wait)[1 if wait.kind == "approval" else 2 :],
        *receipts.advice_paras(wait),
        *receipts.criteria_paras(now.state),
        *section("The agent's last output", receipts.output_paras(output, 20)),
        *section("Objective", now.state.task.contract.objective if not output else None),
    )
    return Page(node.title, line(dim(node.id)), paras)


def _wait_form(
    ui: Ui, target: Target, node: TaskNode, wait: Wait, caption: str, verb: str, field: Field
) -> Form:
    async def submit(values: dict[str, str]) -> None:
        resolution = {"answer": values[field.name]} if values[field.name] else {}
        label = f"{'answered' if wait.kind == 'input' else 'resumed'} {node.id}"
        await command(
            ui,
            target,
            task_now(target.scene, node),
            ResolveWait(wait_id=wait.id, resolution=resolution),
            label,
        )

    context, about = partial(_wait_page, node, wait), f"{node.id}: {wait.question}"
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


def _same_result(node: TaskNode, scene: Scene) -> TaskNode:
    now = task_now(scene, node)
    seen, current = (
        (each.task.contract.version, each.task.phase, each.run and each.run.id)
        for each in (node.state, now.state)
    )
    if seen != current:
        raise Conflict(f"Task {node.id} has moved on meanwhile")
    return now


def _result_page(node: TaskNode, scene: Scene) -> Page:
    state = _same_result(node, scene).state
    if state.receipt is None:
        return Page(
            node.title, paras=(text(dim("No run has finished.")), text(state.task.contract.objective))
        )
    badge = (dim(f"{state.receipt.run_id}: "), receipts.run_status(scene, state.attempts[0]))
    revised = state.attempts[0].run.contract_version != state.task.contract.version
    warning = [text(Span("The task was revised after this run began.", "warn"))] if revised else []
    return Page(node.title, badge, (*warning, *receipts.receipt_paras(state.receipt)))


def _send_back(ui: Ui, target: Target, node: TaskNode, label: str) -> Option:
    async def submit(values: dict[str, str]) -> None:
        await start_again(ui, target, _same_result(node, target.scene), values["note"])

    fields = (Field("note", required=True, hint="what should be done differently"),)
    key = f"back:{node.id}@{node.state.task.created_at}"
    spec = FormSpec(
        "Send it back", "run again", key, fields, partial(_result_page, node), submit, f"{node.id}: a note"
    )

    async def show() -> None:
        await ui.open(Form(target, spec))

    return Option("b", label, lambda _: show() if node.state.run else with_agent(ui, target, show))


def _review(ui: Ui, target: Target, node: TaskNode) -> Review:
    def rows(scene: Scene) -> list[Row]:
        marks = receipts.criteria_marks((scene.snapshot.durable.board.find(node.id) or node).state)
        badge = f"{sum(bool(by) for *_, by in marks)} of {len(marks)} met" if marks else "no criteria"
        listed = (Row(line(mark, " ", each), line(dim(by)), Choice(each)) for each, mark, by in marks)
        return [heading(f"REVIEW {node.id}", Span(badge, "dim")), *listed]

    async def tick(criterion: str, scene: Scene) -> None:
        task = task_now(scene, node).state.task
        met = all(criterion not in each.verifies for each in task.evidence or ())
        label = f"{'ticked' if met else 'unticked'} “{criterion}”"
        await write_work(
            ui, target, label, lambda tx: outcomes.confirm(tx, task.id, task.version, criterion, met)
        )

    async def accept(scene: Scene) -> None:
        await command(ui, target, task_now(scene, node), Close(resolution="done"), f"accepted {node.id}")

    async def judge_again(scene: Scene) -> None:
        version = task_now(scene, node).state.task.version
        await write_work(
            ui,
            target,
            f"asked the judge about {node.id}",
            lambda tx: outcomes.judge_again(tx, node.id, version),
        )

    judge = (
        (Option("r", "rejudge", judge_again),) if target.workspace.config.judge and node.state.receipt else ()
    )
    options = (*(() if node.working else (_send_back(ui, target, node, "send back"),)), *judge)
    return Review(target, "accept", partial(_result_page, node), accept, options=options).with_rows(
        rows, tick
    )


def _failure(ui: Ui, target: Target, node: TaskNode) -> Confirm:
    def preview(scene: Scene) -> Page:
        page, run = _result_page(node, scene), node.state.run
        log = log_path(scene.snapshot.home.logs, run) if run and run.turns else None
        return replace(page, paras=(*page.paras, *section("Output", [Para()] if log else [])), document=log)

    options = (
        _send_back(ui, target, node, "with a note"),
        Option("x", "close", lambda scene: close_as(ui, target, task_now(scene, node))),
    )
    return Confirm(
        target,
        "run again",
        preview,
        lambda scene: start_again(ui, target, task_now(scene, node)),
        options=options,
    )

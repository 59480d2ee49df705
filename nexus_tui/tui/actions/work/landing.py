"""What the user can do about a landing: clear its way, discard the work, or take either back."""

from functools import partial

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.store.errors import OnlyRevert
from nexus_tui.core.work.store.results import Result
from nexus_tui.tui.actions.work.durable import task_of
from nexus_tui.tui.commands.areas.results import DISCARD, TAKE_BACK, UNBLOCK
from nexus_tui.tui.commands.handlers import handles
from nexus_tui.tui.commands.target import Target
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.present import results
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.results import same_result
from nexus_tui.tui.subjects.work import Runnable
from nexus_tui.tui.ui import Ui


def _result_of(node: TaskNode) -> Result:
    assert node.state.result
    return node.state.result


@handles(UNBLOCK)
async def unblock(ui: Ui, target: Target[Runnable]) -> None:
    node, landing = task_of(target), target.workspace.work.landing
    branch = target.scene.snapshot.branch

    def preview(scene: Scene) -> Page:
        now = scene.snapshot.durable.board.find(node.id)
        if now is None or not _result_of(now).accepted:
            raise Conflict(f"Task {node.name} {'has landed' if now and now.done else 'no longer waits'}")
        result = _result_of(now)
        return Page(
            f"{node.name} {node.title}",
            paras=(*results.state_paras(scene, result), *results.files_paras(result)),
        )

    async def retry(onto: str | None, _: Scene) -> None:
        label = f"accepted {node.name}" + (f" for {onto}" if onto else "")
        await ui.write(target, label, partial(landing.accept, node.id, onto=onto), "work")

    options = [Option("b", "back to review", lambda _: _take_back(ui, target, node))]
    if branch and branch != _result_of(node).branch:
        options.append(Option("m", f"land on {branch}", partial(retry, branch)))
    await ui.open(Confirm(target, "try now", preview, partial(retry, None), options=tuple(options)))


@handles(DISCARD)
async def discard(ui: Ui, target: Target[Runnable]) -> None:
    await confirm_discard(ui, target, task_of(target))


async def confirm_discard(ui: Ui, target: Target, node: TaskNode) -> None:
    def preview(scene: Scene) -> Page:
        result = _result_of(same_result(node, scene))
        fate = "can be started afresh" if node.state.task.origin else "is closed as cancelled"
        effect = f"Nothing of it lands, and the task {fate}. " + scene.offer(
            "{} brings the work back.", "undo"
        )
        paras = (text(node.title), text(dim(effect)), *results.files_paras(result))
        return Page(f"Discard the work on {node.name}?", paras=paras)

    service = partial(target.workspace.work.landing.discard, node.id)
    await ui.open(
        Confirm(
            target, "discard", preview, lambda _: ui.write(target, f"discarded {node.name}", service, "work")
        )
    )


@handles(TAKE_BACK)
async def take_back(ui: Ui, target: Target[Runnable]) -> None:
    node = target.subject.latest_task(target.scene)
    assert node
    result = _result_of(node)
    if result.state == "discarded":
        service = partial(target.workspace.work.landing.restore, node.id)
        await ui.write(target, f"brought back the work on {node.name}", service, "work")
        return
    effect = f"It comes off {result.branch} and" if result.commit and result.finished else "It"
    paras = (text(node.title), text(dim(f"{effect} goes back to review. Nothing is lost.")))
    page = Page(f"Take {node.name} back?", paras=(*paras, *results.files_paras(result)))
    await ui.open(
        Confirm(target, "take it back", lambda _: page, lambda _: _take_back(ui, target, node), leaves=True)
    )


async def _take_back(ui: Ui, target: Target, node: TaskNode) -> None:
    try:
        await ui.write(
            target,
            f"took {node.name} back",
            partial(target.workspace.work.landing.take_back, node.id),
            "work",
        )
    except OnlyRevert as late:
        await offer_revert(ui, target, late)


async def offer_revert(ui: Ui, target: Target, late: OnlyRevert) -> None:
    name = target.scene.snapshot.durable.name_of(late.task_id)
    effect = "A new commit can revert it. The task then goes back to review, with all its work."
    page = Page(f"Revert {name}?", paras=(text(f"{late}."), text(effect)))

    async def revert(_: Scene) -> None:
        await ui.write(
            target, f"reverted {name}", partial(target.workspace.work.landing.revert, late.task_id), "work"
        )

    await ui.open(Confirm(target, "revert", lambda _: page, revert))

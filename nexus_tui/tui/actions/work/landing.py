"""What the user can do about a landing: clear its way, discard the work, or take either back."""

import asyncio
from collections.abc import Callable
from functools import partial

from nexus_tui.core import user_writes
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.store.errors import OnlyRevert
from nexus_tui.core.work.store.results import Result
from nexus_tui.tui.actions.work.durable import task_of
from nexus_tui.tui.commands.areas.results import BRING_BACK, DISCARD, TAKE_BACK, UNBLOCK
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.dialogs.waiting import Waiting
from nexus_tui.tui.present import results
from nexus_tui.tui.present.lines import Para, dim, line
from nexus_tui.tui.present.pages import Page, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.results import same_result
from nexus_tui.tui.subjects.work import Runnable
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles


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


@handles(BRING_BACK)
async def bring_back(ui: Ui, target: Target[Runnable]) -> None:
    node = target.subject.latest_task(target.scene)
    assert node
    service = partial(target.workspace.work.landing.restore, node.id)
    await ui.write(target, f"brought back the work on {node.name}", service, "work")


@handles(TAKE_BACK)
async def take_back(ui: Ui, target: Target[Runnable]) -> None:
    node = target.subject.latest_task(target.scene)
    assert node
    await confirm_take_back(ui, target, node)


async def confirm_take_back(ui: Ui, target: Target, node: TaskNode) -> None:
    result = _result_of(node)
    later = await asyncio.to_thread(target.workspace.work.landing.dependents, node.id)
    if result.state == "landed" and later:
        await _confirm_revert(ui, target, node.id, "")
        return
    effect = f"It comes off {result.branch} and" if result.commit and result.finished else "It"
    paras = (text(node.title), text(dim(f"{effect} goes back to review. Nothing is lost.")))
    page = Page(f"Take {node.name} back?", paras=(*paras, *results.files_paras(result)))
    await ui.open(Confirm(target, "take it back", page, lambda _: _take_back(ui, target, node), leaves=True))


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
    await _confirm_revert(ui, target, late.task_id, f"{late}.")


async def _confirm_revert(ui: Ui, target: Target, task_id: str, why: str) -> None:
    workspace, name = target.workspace, target.scene.snapshot.durable.name_of(task_id)
    later = await asyncio.to_thread(workspace.work.landing.dependents, task_id)
    effect = (
        "A new commit reverts it, once that has passed the check. It goes back to review, with all its work."
    )
    listed = (Para(line(each.title), line(dim(f"{each.name} "))) for each in later)
    paras = (*([text(why)] if why else []), text(effect), *section("These build on it", listed))
    page = Page(f"Revert {name}?", paras=paras)

    async def revert(_: Scene, *, every: bool = True, force: bool = False) -> None:
        def job(stop: Callable[[], bool]) -> None:
            service = partial(
                workspace.work.landing.revert, task_id, with_dependents=every, force=force, stop=stop
            )
            user_writes.perform(workspace, f"reverted {name}", service, "work")

        async def tell(_: None) -> None:
            ui.say(f"You reverted {name}.")

        await ui.open(Waiting(target, f"Reverting {name}", "Checking the branch without it…", job, tell))

    options = (
        *([Option("o", "only this", partial(revert, every=False))] if later else []),
        Option(
            "!", "only this, unchecked" if later else "unchecked", partial(revert, every=False, force=True)
        ),
    )
    await ui.open(
        Confirm(target, "revert all" if later else "revert", page, revert, options=options, leaves=True)
    )

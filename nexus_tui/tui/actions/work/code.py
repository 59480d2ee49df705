"""Reading a task's code in the viewer, sending it back with comments, and changing it by hand."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from pathlib import Path

from nexus_tui.core.base.text import count, one_line
from nexus_tui.core.user.comments import Comment
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.actions.setup import with_agent
from nexus_tui.tui.actions.work.durable import task_of
from nexus_tui.tui.actions.work.follow_ups import comment_para, follow_up
from nexus_tui.tui.actions.work.runs import write_start
from nexus_tui.tui.commands import in_viewer
from nexus_tui.tui.commands.areas.results import CHECK_AGAIN, EDIT_WORKTREE, SHELL
from nexus_tui.tui.dialogs.base import Dialog
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.editor import editor_command, run_in_terminal
from nexus_tui.tui.present import results
from nexus_tui.tui.present.pages import Page, section
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.results import result_page, same_result
from nexus_tui.tui.subjects.work import Runnable
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.viewer.opening import open_viewer
from nexus_tui.tui.viewer.spec import Content, Reading, ViewerKey, ViewerSpec


async def open_diff(
    ui: Ui,
    target: Target,
    node: TaskNode,
    review: Dialog | Callable[[TaskNode], Awaitable[None]],
    start: str = "",
) -> None:
    """`review` is the dialog that the viewer opens over, or else what opens one."""
    workspace, result = target.workspace, node.state.result
    assert result

    def now(scene: Scene) -> TaskNode:
        return scene.snapshot.durable.board.find(node.id) or node

    def stamp(scene: Scene) -> Hashable:
        state = now(scene).state
        return state.result and (state.result.base, state.result.tree, state.result.state, state.is_busy)

    async def to_review(_: Reading) -> None:
        if not isinstance(review, Dialog):
            await review(now(target.scene))

    async def back(_: Reading) -> None:
        if isinstance(review, Dialog):
            await review.leave()
        await send_back(ui, target, now(target.scene))

    async def drop(reading: Reading) -> str:
        return await drop_file(ui, target, node, reading.file.path) if reading.file else ""

    def keys(scene: Scene) -> list[ViewerKey]:
        state = now(scene).state
        if state.task.done and result.isolated and not scene.readonly:
            return [
                ViewerKey(
                    in_viewer.SEND_BACK,
                    "follow up",
                    lambda _: follow_up(ui, target, state.task, result),
                    leaves=True,
                )
            ]
        if scene.readonly or state.closed or (state.result and state.result.accepted):
            return []
        shell = ViewerKey(in_viewer.SHELL, "", lambda _: open_worktree(ui, target, node, True))
        resting = [
            ViewerKey(in_viewer.SEND_BACK, "send back", back, leaves=True),
            ViewerKey(in_viewer.REVIEW, "review", to_review, leaves=True),
            *([ViewerKey(in_viewer.DROP, "", drop)] if result.isolated else []),
        ]
        return [*([] if state.active_run else resting), *([shell] if result.isolated else [])]

    def on_disk(path: str) -> Path:
        top = (
            workspace.work.landing.worktree(node.id)
            if result.isolated and not now(target.scene).state.closed
            else result.repository
        )
        return Path(top, path)

    spec = ViewerSpec(
        f"{node.name} {node.title}",
        workspace.comments_on(result),
        partial(_load, workspace, node.id),
        stamp,
        lambda scene: now(scene).working,
        keys,
        on_disk,
        partial(_check_edits, ui, target, node),
        start,
        next(((each.side, each.line) for each in result.excerpts if each.path == start and each.line), None),
    )
    await open_viewer(ui, target, spec)


def _load(workspace: Workspace, task_id: str, since: str | None) -> Content:
    """A version is a base and a tree."""
    code = workspace.work.landing.current(task_id)
    version, caution = f"{code.base} {code.tree}", "" if code.isolated else results.IN_PLACE
    if since is None:
        return Content(code.compare(code.base, code.tree), version, caution)
    base, tree = since.split()
    paths = {file.path for file in code.files}
    paths |= {path for file in code.compare(base, tree).files for path in (file.path, file.old_path)}
    merged = "The branch was merged in since, so its changes show too." if base != code.base else ""
    return Content(code.compare(tree, code.tree, paths.__contains__), version, caution or merged)


def unsent_comments(target: Target, node: TaskNode) -> list[Comment]:
    result = node.state.result
    return target.workspace.comments_on(result).unsent() if result else []


async def send_back(ui: Ui, target: Target, node: TaskNode) -> None:
    comments = await asyncio.to_thread(unsent_comments, target, node)
    listed = map(comment_para, comments)
    paras = section(f"Goes with {count(len(comments), 'comment')}", listed)

    def context(scene: Scene) -> Page:
        page = result_page(node, scene)
        return Page(page.title, page.badge, (*paras, *page.paras))

    async def submit(values: dict[str, str]) -> None:
        same_result(node, target.scene)
        service = partial(target.workspace.remarks.send_back, node.id, values["note"])
        await write_start(ui, target, f"sent {node.name} back", service)

    has_reason = bool(comments) or node.state.check_failed
    hint = "anything to add, or nothing" if has_reason else "what should be done differently"
    key = f"back:{node.id}@{node.state.task.created_at}"
    fields = (Field("note", required=not has_reason, hint=hint),)
    form = Form(
        target, FormSpec("Send it back", "run again", key, fields, context, submit, f"{node.name}: a note")
    )
    await (ui.open(form) if node.state.run else with_agent(ui, target, partial(ui.open, form)))


async def drop_file(ui: Ui, target: Target, node: TaskNode, path: str) -> str:
    """Returns what to tell the user."""
    service = partial(target.workspace.work.landing.drop_file, node.id, path)
    await ui.write(target, f"dropped {path} from {node.name}", service, "work")
    return f"Dropped {path}. {target.scene.offer('{} on the main screen brings it back.', 'undo')}"


@handles(CHECK_AGAIN)
async def check(ui: Ui, target: Target[Runnable]) -> None:
    await check_again(ui, target, task_of(target))


async def check_again(ui: Ui, target: Target, node: TaskNode) -> None:
    label = (
        f"asked the judge about {node.name}"
        if target.workspace.config.judge
        else f"had {node.name} checked again"
    )
    await ui.write(target, label, partial(target.workspace.work.landing.recheck, node.id), "work")


@handles(EDIT_WORKTREE, SHELL)
async def enter_worktree(ui: Ui, target: Target[Runnable]) -> None:
    await open_worktree(ui, target, task_of(target), shell=target.command.id == SHELL.id)


async def open_worktree(ui: Ui, target: Target, node: TaskNode, shell: bool) -> None:
    folder = await asyncio.to_thread(target.workspace.work.landing.worktree, node.id)
    if shell:
        greeting = f"The worktree of {node.name}. Type exit to return to the dashboard."
        program = os.environ.get("SHELL") or "/bin/sh"
        command = ["/bin/sh", "-c", 'printf "\\n%s\\n" "$1"; exec "$2"', "sh", one_line(greeting), program]
    else:
        command = editor_command(folder, None)
    run_in_terminal(ui, command, folder, advice="Set $EDITOR")
    await _check_edits(ui, target, node)


async def _check_edits(ui: Ui, target: Target, node: TaskNode) -> None:
    """While an agent is at work, the user's edits are checked with its own."""
    landing = target.workspace.work.landing
    state = await asyncio.to_thread(landing.state, node.id)
    result = state.result
    if not (result and result.isolated and result.state == "open") or state.is_busy:
        return
    if (await asyncio.to_thread(landing.current, node.id)).tree != result.tree:
        await ui.write(target, f"edited the work on {node.name}", partial(landing.recheck, node.id), "work")

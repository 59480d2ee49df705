"""Removing a task from the list."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.base.written import Written, combine
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.actions.batch import Job, Wording, confirm_each
from nexus_tui.tui.commands.areas.tasks import CLOSE_TASK, REMOVE_TASK
from nexus_tui.tui.commands.available import Offer
from nexus_tui.tui.commands.rules import Item
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.present.lines import Para, Span
from nexus_tui.tui.present.pages import Page, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.graph import name_of, task_para
from nexus_tui.tui.subjects.tasks import AnyTask, TaskSubject, as_listed
from nexus_tui.tui.subjects.work import subject_of
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles


@handles(REMOVE_TASK)
async def remove(ui: Ui, target: Target[AnyTask]) -> None:
    subjects = [as_listed(each, target.scene) for each in target.subjects]
    if not target.is_group:
        await confirm_removal(ui, target, subjects[0])
        return
    jobs = [
        Job(each.heading, _removal(target.workspace, each, target.scene), _freed(each)) for each in subjects
    ]
    await confirm_each(ui, target, Wording("remove", "removed", "task"), jobs)


async def confirm_removal(ui: Ui, target: Target, seen: AnyTask) -> None:
    name = name_of(seen.task)

    def preview(scene: Scene) -> Page:
        subject = _as_it_is(seen, scene)
        waiting = [task_para(each, scene) for each in subject.dependents]
        warning = text(Span("It leaves the list." + scene.offer(" {} brings it back.", "undo"), "warn"))
        paras = (warning, *section("These stop waiting for it", waiting), Para(), *subject.page(scene).paras)
        return Page(f"Remove task {name}?", paras=paras)

    async def act(shown: Scene) -> None:
        await ui.write(
            target, f"removed task {name}", _removal(target.workspace, _as_it_is(seen, shown), shown)
        )

    close = CLOSE_TASK.match_item(target.items[0])
    options = (
        [Option("X", "close as…", lambda _: ui.run(Offer(CLOSE_TASK, close)))]
        if isinstance(close, Item)
        else []
    )
    await ui.open(Confirm(target, "remove", preview, act, options=tuple(options), escape="cancel"))


def _as_it_is(seen: AnyTask, scene: Scene) -> AnyTask:
    """Raises `Conflict` if it has gone, or has been started."""
    subject: AnyTask = (
        seen.as_it_is(scene)
        if isinstance(seen, TaskSubject)
        else subject_of(scene.snapshot.durable.board.find(seen.task.id) or seen.task, scene)
    )
    if isinstance(reason := REMOVE_TASK.match_item(Item(subject, scene)), str):
        raise Conflict(reason.rstrip("."))
    return subject


def _removal(workspace: Workspace, subject: AnyTask, scene: Scene) -> Callable[[], Written[Any]]:
    if not isinstance(subject, TaskSubject):
        return partial(workspace.work.remove_task, subject.task.state.task)
    task, record = subject.task, subject.record(scene)

    def remove_both() -> Written[object]:
        removed = workspace.tasks.remove(task)
        edits = [workspace.work.remove_task(record.state.task).edit] if record else []
        return Written(removed.value, combine([removed.edit, *edits]))

    return remove_both


def _freed(subject: AnyTask) -> str:
    waiting = ", ".join(name_of(each.task) for each in subject.dependents)
    return f"needed by {waiting}" if waiting else ""

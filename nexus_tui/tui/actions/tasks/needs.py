"""Choosing the tasks that a task waits for."""

from collections.abc import Hashable
from functools import partial

from nexus_tui.core.nexus.models import Task
from nexus_tui.core.nexus.revisions import Revision, check_dependency, check_unchanged
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.tui.commands.areas.tasks import CHOOSE_NEEDS
from nexus_tui.tui.dialogs.checklist import Checklist, ChecklistSpec
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.tasks import AnyTask, TaskSubject, as_listed
from nexus_tui.tui.subjects.work import DurableTaskSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.list.rows import Parts
from nexus_tui.tui.views.tasks import TasksView, open_outside_plan, task_lists

_ADVICE = "Tick the tasks that must be done before it."


@handles(CHOOSE_NEEDS)
async def choose_needs(ui: Ui, target: Target[AnyTask]) -> None:
    subject = as_listed(target.subject, target.scene)
    spec = (
        _in_plan(ui, target, subject) if isinstance(subject, TaskSubject) else _outside(ui, target, subject)
    )
    ticked = [("task", task.key) for task in subject.needs]
    await ui.open(Checklist(target, spec, ticked, subject.key))


def _in_plan(ui: Ui, target: Target, subject: TaskSubject) -> ChecklistSpec:
    seen, opened_on = subject.task, subject.board
    shown: dict[Hashable, Task] = {}

    def rows(scene: Scene) -> Parts:
        board = scene.snapshot.board
        check_unchanged(seen, subject.as_it_is(scene).task, ["deps"])
        shown.update({TaskSubject(task, board).key: task for task in reversed(board.tasks)})
        return TasksView().graph_rows(scene, task_lists(scene.snapshot, ())[0])

    def check(key: Hashable, scene: Scene) -> None:
        check_dependency(scene.snapshot.board, subject.as_it_is(scene).task, shown[key])

    async def submit(keys: list[Hashable]) -> None:
        chosen = {shown[key].id: shown[key] for key in keys}
        # Those that it had keep their order. One that names no task has no row to untick, and stays.
        kept = [dep for dep in seen.deps if dep in chosen or opened_on.find(dep) is None]
        added = [task for task_id, task in chosen.items() if task_id not in seen.deps]
        if added or len(kept) != len(seen.deps):
            service = partial(target.workspace.tasks.revise, seen, Revision(), needs=[*kept, *added])
            await ui.write(target, f"changed what task {seen.id} waits for", service, seen.key)

    return ChecklistSpec(f"Task {seen.id}: {seen.title}", _ADVICE, rows, check, submit)


def _outside(ui: Ui, target: Target, subject: DurableTaskSubject) -> ChecklistSpec:
    seen = subject.task
    shown: dict[Hashable, TaskNode] = {}

    def rows(scene: Scene) -> Parts:
        nodes = [*open_outside_plan(scene.snapshot), *subject.needs]
        shown.update({subject.of(node).key: node for node in nodes})
        others = scene.snapshot.durable.board.by_key.keys() - {node.key for node in nodes}
        return TasksView().graph_rows(scene, task_lists(scene.snapshot, others)[1])

    def check(key: Hashable, scene: Scene) -> None:
        board = scene.snapshot.durable.board
        if (task := board.find(seen.id)) and (needed := board.find(shown[key].id)):
            check_dependency(board, task, needed)

    async def submit(keys: list[Hashable]) -> None:
        chosen = [shown[key].id for key in keys]
        if set(chosen) != set(seen.deps):
            service = partial(target.workspace.work.edit_task, seen.state.task, {}, chosen)
            await ui.write(target, f"changed what task {seen.name} waits for", service, "work")

    return ChecklistSpec(f"Task {seen.name}: {seen.title}", _ADVICE, rows, check, submit)

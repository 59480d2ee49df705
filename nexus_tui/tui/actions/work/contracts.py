"""Making a durable task, and editing what it asks for, what it needs and what it points to."""

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.base.written import Written
from nexus_tui.core.nexus.dialects import as_id
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.models import Link, Task
from nexus_tui.core.work.tasks.requests import NewTask, refuse_if_revised
from nexus_tui.tui.actions.navigation import show_new
from nexus_tui.tui.actions.work.durable import on_record, perform, task_now
from nexus_tui.tui.actions.work.lifecycle import ask_about
from nexus_tui.tui.actions.work.records import record_form
from nexus_tui.tui.commands.areas.tasks import CREATE_TASK, LINK, UNLINK
from nexus_tui.tui.dialogs.boxes import Box
from nexus_tui.tui.dialogs.form import Field
from nexus_tui.tui.dialogs.task_fields import (
    DONE_WHEN_HINT,
    NEEDS_HINT,
    SETTINGS,
    WHAT_HINT,
    as_shown,
    as_stored,
    id_words,
    tasks_so_far,
)
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.graph import name_of
from nexus_tui.tui.subjects.tasks import AnyTask
from nexus_tui.tui.subjects.work import ContextLinkSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles

_TERMS = (
    Box("objective", "objective", WHAT_HINT, required=True, label="What"),
    Box("criteria", "acceptanceCriteria", DONE_WHEN_HINT, "lines", label="Done when"),
    Box("needs", "needs", NEEDS_HINT),
    *SETTINGS,
)


def _split(changes: Raw, scene: Scene) -> tuple[Raw, list[str] | None]:
    """The task's own fields, and the tasks that it needs if those were given."""
    fields = as_stored({key: value for key, value in changes.items() if key != "needs"})
    if "needs" not in changes:
        return fields, None
    words = id_words(changes["needs"] or "")
    for word in words:
        if (task_id := as_id(word)) is not None and scene.snapshot.board.find(task_id):
            raise InvalidInput(f"Task {word} is in the plan, so a task kept outside it cannot wait for it.")
    return fields, [f"t{word}" if word.isdigit() else word for word in words]


def _add(work: Work, changes: Raw, scene: Scene) -> Written[Task]:
    fields, needs = _split(changes, scene)
    return work.add_ready_task(NewTask.parse(fields | {"dependsOnTaskIds": needs}))


@handles(CREATE_TASK)
async def create_here(ui: Ui, target: Target) -> None:
    await create(ui, target)


async def create(
    ui: Ui, target: Target, project_id: str | None = None, milestone_id: str | None = None
) -> None:
    placed = {"projectId": project_id, "milestoneId": milestone_id}
    scene = target.scene
    await record_form(
        ui,
        target,
        "New task",
        _TERMS,
        tasks_so_far,
        lambda work, changes: _add(work, changes | placed, scene),
        draft_key="New durable task",
        unfolded=2,
        takes_lists=milestone_id is None,
        verb="add",
    )


async def add_from_plan_form(ui: Ui, target: Target, typed: dict[str, str]) -> None:
    if typed["owner"]:
        raise InvalidInput("A task kept outside the plan has no owner.")
    objective = "\n\n".join(filter(None, (typed["title"], typed["context"])))
    values, scene = {**typed, "objective": objective, "criteria": typed["acceptance"]}, target.scene
    changes = {box.key: box.read(values[box.name], scene.now) for box in _TERMS}
    added = await perform(
        ui, target, f"added the task “{typed['title']}”", lambda work: _add(work, changes, scene)
    )
    await show_new(ui, target, added.ref)


async def edit_contract(ui: Ui, target: Target, node: TaskNode) -> None:
    seen, opened_on = node.state.task, target.scene

    def context(scene: Scene) -> Page:
        refuse_if_revised(seen, task_now(scene, node).state.task)
        return tasks_so_far(scene)

    def save(work: Work, changes: Raw) -> Written[Task]:
        return work.edit_task(seen, *_split(changes, opened_on))

    shown = {**as_shown(seen), "needs": " ".join(seen.depends_on_task_ids)}
    await record_form(
        ui, target, f"Edit task {seen.name}", _TERMS, context, save, editing=seen, initial=shown
    )


@handles(LINK)
async def link(ui: Ui, target: Target[AnyTask]) -> None:
    async def submit(values: dict[str, str]) -> None:
        address = values["target"]
        kind = "url" if "://" in address else "task" if address.startswith("task:") else "file"
        given = {"role": values["role"] or None, "title": values["title"] or None}
        new = Link.parse({"targetKind": kind, "targetId": address, **given})
        label = f"linked {address} to task {name_of(target.subject.task)}"
        await on_record(ui, target, label, lambda work, task: work.add_context(task.id, None, new))

    fields = (
        Field("target", required=True, hint="a file or a URL", label="Link"),
        Field("role", hint="input, reference, constraint, deliverable…", folded=True),
        Field("title", folded=True),
    )
    await ask_about(ui, target, "For its agent to read", "link", fields, submit)


@handles(UNLINK)
async def unlink(ui: Ui, target: Target[ContextLinkSubject]) -> None:
    edge = target.subject.edge
    await perform(
        ui,
        target,
        f"unlinked {edge.target_id}",
        lambda work: work.remove_context(edge.task_id, None, edge.id),
    )

"""Making a durable task, and editing what it asks for, what it needs and what it points to."""

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.base.written import Written
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.models import Link, Task
from nexus_tui.core.work.tasks.requests import NewTask, refuse_if_revised
from nexus_tui.tui.actions.work.durable import perform, task_now
from nexus_tui.tui.actions.work.lifecycle import ask_about
from nexus_tui.tui.actions.work.records import Box, moment, record_form
from nexus_tui.tui.commands.areas.durable import ANOTHER_TASK, CREATE_TASK, EDIT_CONTRACT, LINK, UNLINK
from nexus_tui.tui.dialogs.form import Field
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.present.task_form import DONE_WHEN_HINT, tasks_so_far_page
from nexus_tui.tui.subjects.graph import task_para
from nexus_tui.tui.subjects.work import ContextLinkSubject, DurableTaskSubject, subject_of
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles

_TERMS = (
    Box("objective", "objective", "one task, or paste a list", required=True, label="What"),
    Box("criteria", "acceptanceCriteria", DONE_WHEN_HINT, "lines", label="Done when"),
    Box("needs", "needs", "task ids, such as t3 t5"),
    Box("limits", "constraints", "what the agent must not do", "lines"),
    Box("approvals", "approvalRequired", "what it must ask you before it does", "lines"),
    Box("accept", "accept", "judge, or me", "word"),
    Box("priority", "priority", "low, normal, high or critical", "word"),
    moment("due", "dueAt"),
)
_POLICIES = {None: "verified_auto", "judge": "verified_auto", "me": "verified_then_review"}
_OTHERS_SHOWN = 200


def _split(changes: Raw) -> tuple[Raw, list[str] | None]:
    """The task's own fields, and the tasks that it needs if those were given."""
    fields = {key: value for key, value in changes.items() if key not in ("needs", "accept")}
    if "accept" in changes:
        if changes["accept"] not in _POLICIES:
            raise InvalidInput("Who accepts the result? Write judge, or me.")
        fields["acceptancePolicy"] = _POLICIES[changes["accept"]]
    words = (changes["needs"] or "").replace(",", " ").split() if "needs" in changes else None
    return fields, words and [f"t{word}" if word.isdigit() else word for word in words]


def _others(scene: Scene) -> Page:
    nodes = scene.snapshot.durable.open[-_OTHERS_SHOWN:]
    paras = [task_para(subject_of(node, scene), scene) for node in nodes]
    if not paras:
        return Page(
            "A private task", paras=(text(dim("It is kept in your own data folder, outside the project.")),)
        )
    return tasks_so_far_page(paras)


@handles(CREATE_TASK, ANOTHER_TASK)
async def create_here(ui: Ui, target: Target) -> None:
    await create(ui, target)


async def create(
    ui: Ui, target: Target, project_id: str | None = None, milestone_id: str | None = None
) -> None:
    def save(work: Work, changes: Raw) -> Written[Task]:
        fields, needs = _split(changes)
        placed = {"dependsOnTaskIds": needs, "projectId": project_id, "milestoneId": milestone_id}
        made = work.create_task(NewTask.parse(fields | placed))
        return Written(made.value.task, made.edit)

    await record_form(
        ui,
        target,
        "New task",
        _TERMS,
        _others,
        save,
        draft_key="New durable task",
        unfolded=2,
        takes_lists=milestone_id is None,
    )


@handles(EDIT_CONTRACT)
async def edit(ui: Ui, target: Target[DurableTaskSubject]) -> None:
    node = target.subject.task
    seen = node.state.task

    def context(scene: Scene) -> Page:
        refuse_if_revised(seen, task_now(scene, node).state.task)
        return _others(scene)

    def save(work: Work, changes: Raw) -> Written[Task]:
        return work.edit_task(seen, *_split(changes))

    accept = "judge" if seen.contract.acceptance_policy == "verified_auto" else "me"
    shown = {**seen.contract.document(), "needs": " ".join(seen.depends_on_task_ids), "accept": accept}
    await record_form(ui, target, f"Edit {seen.id}", _TERMS, context, save, editing=seen, initial=shown)


@handles(LINK)
async def link(ui: Ui, target: Target[DurableTaskSubject]) -> None:
    async def submit(node: TaskNode, values: dict[str, str]) -> None:
        address = values["target"]
        kind = "url" if "://" in address else "task" if address.startswith("task:") else "file"
        given = {"role": values["role"] or None, "title": values["title"] or None}
        new = Link.parse({"targetKind": kind, "targetId": address, **given})
        await perform(
            ui, target, f"linked {address} to {node.name}", lambda work: work.add_context(node.id, None, new)
        )

    roles = "input, reference, constraint, deliverable…"
    fields = (
        Field("target", required=True, hint="a file or a URL"),
        Field("role", hint=roles),
        Field("title"),
    )
    await ask_about(ui, target, "Give the agent context", "link", fields, submit)


@handles(UNLINK)
async def unlink(ui: Ui, target: Target[ContextLinkSubject]) -> None:
    edge = target.subject.edge
    await perform(
        ui,
        target,
        f"unlinked {edge.target_id}",
        lambda work: work.remove_context(edge.task_id, None, edge.id),
    )

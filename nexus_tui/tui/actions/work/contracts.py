"""Making a durable task, and editing what it asks for, what it needs and what it points to."""

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict, InvalidInput
from nexus_tui.core.work.live.state import TaskNode
from nexus_tui.core.work.store.models import Link, Task
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import editing, lifecycle
from nexus_tui.core.work.tasks.requests import NewTask, ReviseContract
from nexus_tui.tui.actions.work.durable import task_now, write_work
from nexus_tui.tui.actions.work.lifecycle import ask_about
from nexus_tui.tui.actions.work.records import Box, moment, record_form
from nexus_tui.tui.commands.areas.durable import ANOTHER_TASK, CREATE_TASK, EDIT_CONTRACT, LINK, UNLINK
from nexus_tui.tui.commands.handlers import handles
from nexus_tui.tui.commands.target import Target
from nexus_tui.tui.dialogs.form import Field
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.graph import task_para
from nexus_tui.tui.subjects.work import ContextLinkSubject, DurableTaskSubject, subject_of
from nexus_tui.tui.ui import Ui

_TERMS = (
    Box("objective", "objective", required=True),
    Box("criteria", "acceptanceCriteria", "one a line; ^J adds a line", "lines"),
    Box("needs", "needs", "task ids, such as t3 t5"),
    Box("limits", "constraints", "what the agent must not do", "lines"),
    Box("approvals", "approvalRequired", "what it must have your leave for", "lines"),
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
    about = text(
        dim(
            "A durable task outlives the cycle. An agent can be started on it, and a judge checks the result."
        )
    )
    return Page("Durable tasks", paras=tuple(paras or [about]))


@handles(CREATE_TASK, ANOTHER_TASK)
async def create_here(ui: Ui, target: Target) -> None:
    await create(ui, target)


async def create(
    ui: Ui, target: Target, project_id: str | None = None, milestone_id: str | None = None
) -> None:
    def save(tx: Transaction, changes: Raw) -> Task:
        fields, needs = _split(changes)
        placed = {"dependsOnTaskIds": needs, "projectId": project_id, "milestoneId": milestone_id}
        return editing.create(tx, NewTask.parse(fields | placed)).task

    await record_form(ui, target, "New durable task", _TERMS, _others, save)


@handles(EDIT_CONTRACT)
async def edit(ui: Ui, target: Target[DurableTaskSubject]) -> None:
    node = target.subject.task
    seen = node.state.task

    def unrevised(task: Task) -> None:
        # A run may move the task's version on without touching anything that this form edits.
        if (task.contract, task.depends_on_task_ids) != (seen.contract, seen.depends_on_task_ids):
            raise Conflict(f"Someone has revised task {task.id} meanwhile")

    def context(scene: Scene) -> Page:
        unrevised(task_now(scene, node).state.task)
        return _others(scene)

    def save(tx: Transaction, changes: Raw) -> Task:
        unrevised(tx.get(Task, seen.id))
        terms, needs = _split(changes)
        if urgency := {key: terms.pop(key) for key in terms.keys() & {"priority", "dueAt"}}:
            editing.reschedule(tx, seen.id, urgency)
        if needs is not None:
            editing.set_dependencies(tx, seen.id, None, needs)
        if terms:
            lifecycle.command(
                tx, seen.id, None, ReviseContract.parse({"contract": seen.contract.document() | terms})
            )
        return tx.get(Task, seen.id)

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
        await write_work(
            ui, target, f"linked {address} to {node.id}", lambda tx: editing.add_context(tx, node.id, new)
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
    await write_work(
        ui, target, f"unlinked {edge.target_id}", lambda tx: editing.remove_context(tx, edge.task_id, edge.id)
    )

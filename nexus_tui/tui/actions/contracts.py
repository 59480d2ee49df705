"""Making a durable task, and editing what it asks for, what it needs and what it points to."""

from nexus_tui.core.base.clock import MOMENT_HINT, read_moment
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.base.jsonfile import Raw
from nexus_tui.core.base.text import clean
from nexus_tui.core.work import lifecycle, tasks
from nexus_tui.core.work.models import Edge, Link, Task
from nexus_tui.core.work.requests import NewTask, ReviseContract
from nexus_tui.core.work.state import Card
from nexus_tui.core.work.transaction import Transaction
from nexus_tui.tui.actions.durable import aimed_card, card_now, write_work
from nexus_tui.tui.actions.lifecycle import ask_about
from nexus_tui.tui.actions.move import to_object
from nexus_tui.tui.desk import Desk
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec, lines_of
from nexus_tui.tui.present.lines import Para, dim, line
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Note
from nexus_tui.tui.subjects.work import subject_of

_LISTS = {"criteria": "acceptanceCriteria", "limits": "constraints", "approvals": "approvalRequired"}
_HINTS = {
    "criteria": "one a line; ^J adds a line",
    "limits": "what the agent must not do",
    "approvals": "what it must have your leave for",
    "needs": "task ids, such as t3 t5",
    "accept": "judge, or me",
}
_POLICIES = {"": "verified_auto", "judge": "verified_auto", "me": "verified_then_review"}
_OTHERS_SHOWN = 200


def _fields(**initial: str) -> tuple[Field, ...]:
    names = ("objective", "criteria", "needs", "limits", "approvals", "accept")
    return tuple(
        Field(name, initial.get(name, ""), name == "objective", _HINTS.get(name, "")) for name in names
    )


def _terms(values: dict[str, str]) -> Raw:
    """The contract's fields for those of the form that are in `values`."""
    terms: Raw = {key: lines_of(values[name]) for name, key in _LISTS.items() if name in values}
    if "accept" in values:
        terms["acceptancePolicy"] = _POLICIES.get(values["accept"].lower(), values["accept"])
    return terms | {key: values[key] for key in ("objective",) if key in values}


def _needs(typed: str) -> list[str]:
    return [f"t{word}" if word.isdigit() else word for word in typed.replace(",", " ").split()]


def _others(scene: Scene) -> Page:
    cards = scene.snapshot.durable.open[-_OTHERS_SHOWN:]
    paras = [
        Para(line(card.title), line(subject_of(card, scene).glyph(scene), dim(f" {card.id} ")))
        for card in cards
    ]
    about = text(
        dim("A durable task outlives the cycle. s starts an agent on it, and a judge checks the result.")
    )
    return Page("Durable tasks", paras=tuple(paras or [about]))


async def create(desk: Desk) -> None:
    async def submit(values: dict[str, str]) -> None:
        due = int(read_moment(values["due"], desk.scene.now) * 1000) if values["due"] else None
        extra = {
            "dependsOnTaskIds": _needs(values["needs"]),
            "priority": values["priority"] or None,
            "dueAt": due,
        }
        new = NewTask.parse({**_terms(values), **extra})
        made = await write_work(
            desk, f"made the task “{lifecycle.title_for(new)}”", lambda tx: tasks.create(tx, new)
        )
        await to_object(desk, "tasks", ("task", made.task.id))

    fields = (
        *_fields(),
        Field("priority", hint="low, normal, high or critical"),
        Field("due", hint=MOMENT_HINT),
    )
    await desk.app.push_screen(
        Form(desk, FormSpec("New durable task", "make", "work.new", fields, _others, submit))
    )


async def edit(desk: Desk) -> None:
    if (card := aimed_card(desk)) is None:
        return
    seen = card.standing.task
    contract = seen.contract.document()
    shown = {
        "objective": seen.contract.objective,
        "needs": " ".join(seen.depends_on_task_ids),
        "accept": "judge" if seen.contract.acceptance_policy == "verified_auto" else "me",
        **{name: "\n".join(" ".join(each.split()) for each in contract[key]) for name, key in _LISTS.items()},
    }

    def unchanged(task: Task) -> Task:
        if (task.contract, task.depends_on_task_ids) != (seen.contract, seen.depends_on_task_ids):
            raise Conflict(f"Someone has revised task {task.id} meanwhile")
        return task

    def context(scene: Scene) -> Page:
        unchanged(card_now(scene, card).standing.task)
        return _others(scene)

    async def submit(values: dict[str, str]) -> None:
        # What was not touched stays exactly as it is, even if the form cannot show all of it.
        edited = {name: value for name, value in values.items() if value != clean(shown[name])}

        def revise(tx: Transaction) -> None:
            unchanged(tx.get(Task, seen.id))
            if "needs" in edited:
                tasks.set_dependencies(tx, seen.id, None, _needs(edited["needs"]))
            if terms := _terms(edited):
                lifecycle.command(tx, seen.id, None, ReviseContract.parse({"contract": contract | terms}))

        if edited:
            await write_work(desk, f"revised {seen.id}", revise)

    key = f"work.edit:{seen.id}@{seen.created_at}"
    await desk.app.push_screen(
        Form(desk, FormSpec(f"Edit {seen.id}", "save", key, _fields(**shown), context, submit))
    )


async def link(desk: Desk) -> None:
    async def submit(card: Card, values: dict[str, str]) -> None:
        target = values["target"]
        kind = "url" if "://" in target else "task" if target.startswith("task:") else "file"
        given = {"role": values["role"] or None, "title": values["title"] or None}
        new = Link.parse({"targetKind": kind, "targetId": target, **given})
        await write_work(
            desk, f"linked {target} to {card.id}", lambda tx: tasks.add_context(tx, card.id, new)
        )

    roles = "input, reference, constraint, deliverable…"
    fields = (
        Field("target", required=True, hint="a file or a URL"),
        Field("role", hint=roles),
        Field("title"),
    )
    await ask_about(desk, "Give the agent context", "link", fields, submit)


async def unlink(desk: Desk) -> None:
    if isinstance(subject := desk.target, Note) and isinstance(edge := subject.about, Edge):
        await write_work(
            desk, f"unlinked {edge.target_id}", lambda tx: tasks.remove_context(tx, edge.task_id, edge.id)
        )

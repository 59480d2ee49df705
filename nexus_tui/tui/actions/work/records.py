"""One form for making or editing any record of `work.db`, built from a table of its fields."""

from collections.abc import Callable
from typing import TypeVar

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.base.text import clean
from nexus_tui.core.base.written import Written
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.records import Stored
from nexus_tui.tui.actions.navigation import show_new
from nexus_tui.tui.actions.plan_drafts.pasting import list_in, review_list
from nexus_tui.tui.actions.work.durable import perform
from nexus_tui.tui.dialogs.boxes import Box
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui

R = TypeVar("R", bound=Stored)


async def record_form(
    ui: Ui,
    target: Target,
    caption: str,
    boxes: tuple[Box, ...],
    context: Callable[[Scene], Page],
    save: Callable[[Work, Raw], Written[R]],
    *,
    editing: Stored | None = None,
    initial: Raw | None = None,
    draft_key: str = "",
    unfolded: int | None = None,
    takes_lists: bool = False,
    verb: str = "save",
) -> None:
    """When editing, `save` gets only the fields that were changed, so that the rest stay exactly as they are.

    unfolded: how many boxes show at first. Usually all do.
    takes_lists: a list in the first box becomes a draft of tasks.
    """
    values = {**(editing.document() if editing else {}), **(initial or {})}
    shown = {box.name: box.show(values.get(box.key)) for box in boxes}

    async def submit(typed: dict[str, str]) -> None:
        if takes_lists and (pasted := list_in(typed, first_is_title=False)):
            await review_list(ui, target, pasted)
            return
        touched = [box for box in boxes if not editing or typed[box.name] != clean(shown[box.name]).strip()]
        changes = {box.key: box.read(typed[box.name], target.scene.now) for box in touched}
        if changes:
            label = f"edited {editing.noun} {editing.id}" if editing else f"made a {caption.lower()}"
            saved = await perform(ui, target, label, lambda work: save(work, changes))
            if not editing and saved.noun != "update":
                await show_new(ui, target, saved.ref)

    # A field that takes one of a few words, such as a status, can be changed but not emptied.
    fields = tuple(
        Field(
            box.name,
            shown[box.name],
            box.required or bool(editing and box.kind == "word" and shown[box.name]),
            box.hint,
            label=box.label,
            folded=box not in boxes[:unfolded],
        )
        for box in boxes
    )
    key = f"{editing.ref}@{editing.created_at}" if editing else draft_key or caption
    await ui.open(Form(target, FormSpec(caption, verb, key, fields, context, submit)))


def unchanged(seen: Stored, current: Stored | None) -> None:
    """Raises `Conflict` if the record has changed since the form opened."""
    if current is None or getattr(current, "version", None) != getattr(seen, "version", None):
        raise Conflict(f"Someone has changed {seen.noun} {seen.id} meanwhile")

"""One form for making or editing any record of `work.db`, built from a table of its fields."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeVar

from nexus_tui.core.base.clock import MOMENT_HINT, read_moment
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.base.text import clean
from nexus_tui.core.base.written import Written
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.records import Stored
from nexus_tui.tui.actions.navigation import show_new
from nexus_tui.tui.actions.plan_drafts.pasting import list_in, review_list
from nexus_tui.tui.actions.work.durable import perform
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.present.pages import Page
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui

R = TypeVar("R", bound=Stored)


class Box(NamedTuple):
    name: str
    key: str
    """The record's field, as JSON spells it."""
    hint: str = ""
    kind: Literal["text", "word", "lines", "moment"] = "text"
    required: bool = False
    label: str = ""

    def show(self, value: Any) -> str:
        if self.kind == "moment" and value is not None:
            return f"{datetime.fromtimestamp(value / 1000):%Y-%m-%d %H:%M}"
        return (
            "\n".join(" ".join(each.split()) for each in value or ())
            if self.kind == "lines"
            else str(value or "")
        )

    def read(self, typed: str, now: float) -> Any:
        if self.kind == "lines":
            return [each.strip() for each in typed.splitlines() if each.strip()]
        if self.kind == "moment" and typed:
            return int(read_moment(typed, now) * 1000)
        return ("_".join(typed.lower().split()) if self.kind == "word" else typed) or None


def moment(name: str, key: str) -> Box:
    return Box(name, key, MOMENT_HINT, "moment")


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
            box.required or bool(editing and box.kind == "word"),
            box.hint,
            label=box.label,
            folded=box not in boxes[:unfolded],
        )
        for box in boxes
    )
    key = f"{editing.ref}@{editing.created_at}" if editing else draft_key or caption
    await ui.open(Form(target, FormSpec(caption, "save", key, fields, context, submit)))


def unchanged(seen: Stored, current: Stored | None) -> None:
    """Raises `Conflict` if the record has changed since the form opened."""
    if current is None or getattr(current, "version", None) != getattr(seen, "version", None):
        raise Conflict(f"Someone has changed {seen.noun} {seen.id} meanwhile")

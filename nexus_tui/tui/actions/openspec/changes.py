"""Commands on an OpenSpec change: its diff, a new one, ticking a task, archiving."""

import asyncio
from collections.abc import Iterator
from functools import partial

from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.archive.archive import ArchivePlan
from nexus_tui.core.openspec.live.models import Change
from nexus_tui.tui.actions.writing import write
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.present.lines import Para, Span, dim
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.present.word_diff import word_diff
from nexus_tui.tui.subjects.specs import ChangeSubject, CheckboxSubject, DiffSubject
from nexus_tui.tui.views.change import ChangeView

_SPECS = "openspec"


async def show_diff(desk: Desk) -> None:
    if isinstance(subject := desk.subject, ChangeSubject):
        desk.nav.enter(ChangeView(subject.change.path))
    if isinstance(desk.view, ChangeView) and (change := desk.view.change(desk.scene)):
        desk.reading = desk.view.reveal(DiffSubject(change).key, desk.scene)


async def tick(desk: Desk) -> None:
    if isinstance(subject := desk.target, CheckboxSubject):
        task = subject.task
        label = f"{'unticked' if task.done else 'ticked'} {task.text}"
        await write(desk, label, partial(desk.workspace.changes.set_task, task, not task.done), _SPECS)


async def create(desk: Desk) -> None:
    def context(scene: Scene) -> Page:
        changes = scene.snapshot.specs.changes if scene.snapshot.specs else ()
        return Page(
            "Open changes",
            paras=tuple(bullets(each.name for each in changes) or [text(dim("This is the first."))]),
        )

    async def submit(values: dict[str, str]) -> None:
        name = "-".join(values["name"].lower().split())
        await write(
            desk,
            f"made the change {name}",
            partial(desk.workspace.changes.create, name, goal=values["goal"]),
            _SPECS,
        )
        specs = desk.scene.snapshot.specs
        desk.view.cursor.select(
            next((each.path for each in (specs.changes if specs else ()) if each.name == name), None)
        )

    fields = (Field("name", required=True, hint="such as add-login"), Field("goal"))
    await desk.app.push_screen(
        Form(desk, FormSpec("New change", "make", "change.new", fields, context, submit))
    )


async def archive(desk: Desk) -> None:
    target = desk.target
    inside = desk.view.change(desk.scene) if isinstance(desk.view, ChangeView) else None
    change = target.change if isinstance(target, ChangeSubject) else inside
    if change is None:
        return
    plan = await asyncio.to_thread(desk.workspace.changes.plan_archive, change.name)
    page = Page(f"Archive {change.name}?", paras=tuple(_effects(plan)))
    seen = _basis(change)

    def preview(scene: Scene) -> Page:
        now = scene.snapshot.specs.change_at(change.path) if scene.snapshot.specs else None
        if now is None or _basis(now) != seen:
            raise Conflict(
                "The change or one of its specs was edited meanwhile. Archive it again to see it as it is"
            )
        return page

    async def act(_: Scene) -> None:
        service = partial(desk.workspace.changes.archive, plan, allow_drift=bool(plan.drifts))
        await write(desk, f"archived {change.name}", service, _SPECS)
        if inside:
            desk.nav.leave()

    if refusal := plan.invalid or next(iter(plan.obstacles), None):
        raise Error(f"Cannot archive. {refusal}")
    # Undoing someone's edit must not be the same reflex as any other confirmation.
    verb, keys = ("undo those edits and archive", ("!",)) if plan.drifts else ("archive", ("y", "enter"))
    await desk.app.push_screen(Confirm(desk, verb, preview, act, keys))


def _basis(change: Change) -> object:
    return (change.modified, [(edit.old, edit.new) for edit in change.edits])


def _effects(plan: ArchivePlan) -> Iterator[Para]:
    yield from field("Moves to", f"archive/{plan.archived_as}")
    yield from field(
        "Specs", ", ".join(f"{number} {what}" for what, number in plan.totals.items()) or "no change"
    )
    for drift in plan.drifts:
        warning = text(Span(f"! This would undo a later edit: {drift.source}.", "bad"))
        theirs = section("That edit", word_diff(drift.base, drift.current)) if drift.base else []
        yield from section(
            f"Drift in {drift.requirement}",
            [warning, *theirs, *section("This change", word_diff(drift.current, drift.proposed))],
        )
    yield from section(f"{count(len(plan.open_tasks), 'task')} not done", bullets(plan.open_tasks))
    yield from section("Warnings", bullets(plan.warnings))
    for update in plan.updates:
        fate = "new spec" if update.old is None else "deleted" if update.new is None else "changed"
        yield from section(f"{update.id}: {fate}", word_diff(update.old or "", update.new or "", context=2))

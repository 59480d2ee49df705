"""Commands on an OpenSpec change: its diff, a new one, ticking a task, archiving."""

import asyncio
from collections.abc import Iterator
from functools import partial

from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.archive.archive import ArchivePlan
from nexus_tui.core.openspec.live.models import Change
from nexus_tui.tui.commands.areas.changes import ARCHIVE, DIFF_CHANGE, NEW_CHANGE, TICK
from nexus_tui.tui.commands.handlers import handles
from nexus_tui.tui.commands.target import Target
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.present.lines import Para, Span, dim
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.present.word_diff import word_diff
from nexus_tui.tui.subjects.specs import ChangeSubject, CheckboxSubject, DiffSubject
from nexus_tui.tui.ui import Ui
from nexus_tui.tui.views.change import ChangeView

_SPECS = "openspec"


@handles(DIFF_CHANGE)
async def show_diff(ui: Ui, target: Target[ChangeSubject]) -> None:
    change, browser = target.subject.change, ui.browser
    if not isinstance(browser.view, ChangeView):
        browser.enter(ChangeView(change.path))
    browser.reading = browser.view.reveal(DiffSubject(change).key, browser.scene)


@handles(TICK)
async def tick(ui: Ui, target: Target[CheckboxSubject]) -> None:
    task = target.subject.task
    label = f"{'unticked' if task.done else 'ticked'} {task.text}"
    await ui.write(target, label, partial(target.workspace.changes.set_task, task, not task.done), _SPECS)


@handles(NEW_CHANGE)
async def create(ui: Ui, target: Target) -> None:
    def context(scene: Scene) -> Page:
        changes = scene.snapshot.specs.changes if scene.snapshot.specs else ()
        return Page(
            "Open changes",
            paras=tuple(bullets(each.name for each in changes) or [text(dim("This is the first."))]),
        )

    async def submit(values: dict[str, str]) -> None:
        name = "-".join(values["name"].lower().split())
        await ui.write(
            target,
            f"made the change {name}",
            partial(target.workspace.changes.create, name, goal=values["goal"]),
            _SPECS,
        )
        specs = target.scene.snapshot.specs
        ui.browser.view.cursor.select(
            next((each.path for each in (specs.changes if specs else ()) if each.name == name), None)
        )

    fields = (Field("name", required=True, hint="such as add-login"), Field("goal"))
    await ui.open(Form(target, FormSpec("New change", "make", "change.new", fields, context, submit)))


@handles(ARCHIVE)
async def archive(ui: Ui, target: Target[ChangeSubject]) -> None:
    change = target.subject.change
    plan = await asyncio.to_thread(target.workspace.changes.plan_archive, change.name)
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
        service = partial(target.workspace.changes.archive, plan, allow_drift=bool(plan.drifts))
        await ui.write(target, f"archived {change.name}", service, _SPECS)
        if isinstance(ui.browser.view, ChangeView):
            ui.browser.nav.leave()

    if refusal := plan.invalid or next(iter(plan.obstacles), None):
        raise Error(f"Cannot archive. {refusal}")
    # Undoing someone's edit must not be the same reflex as any other confirmation.
    verb, keys = ("undo those edits and archive", ("!",)) if plan.drifts else ("archive", ("y", "enter"))
    await ui.open(Confirm(target, verb, preview, act, keys))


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

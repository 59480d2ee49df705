"""Archives one change or many, after a preview."""

import asyncio
from collections.abc import Iterator
from functools import partial

from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.base.text import count
from nexus_tui.core.base.written import Written
from nexus_tui.core.openspec.archive.archive import ArchivePlan
from nexus_tui.core.openspec.archive.refusals import advises_rebase
from nexus_tui.core.openspec.batch import ArchiveBatch, Outcome
from nexus_tui.core.openspec.live.models import Change
from nexus_tui.core.work.live.state import Durable
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.actions.batch import Job, Wording, confirm_each
from nexus_tui.tui.actions.openspec.rebasing import Rebasing
from nexus_tui.tui.commands.areas.changes import ARCHIVE
from nexus_tui.tui.dialogs.confirm import Confirm, Option
from nexus_tui.tui.present.lines import Para, Span
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.present.word_diff import word_diff
from nexus_tui.tui.subjects.openspec.specs import ChangeSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.specs.change import ChangeView

_SPECS = "openspec"


@handles(ARCHIVE)
async def archive(ui: Ui, target: Target[ChangeSubject]) -> None:
    if target.is_group:
        await _archive_many(ui, target)
        return
    change = target.subject.change
    changes = target.workspace.changes.in_package(change.package)
    plan = await asyncio.to_thread(changes.plan_archive, change.name)
    effects = tuple(_effects(plan))
    seen = _basis(change)

    def preview(scene: Scene) -> Page:
        now = scene.snapshot.openspec.change_at(change.path)
        if now is None or _basis(now) != seen:
            raise Conflict(
                "The change or one of its specs was edited meanwhile. Archive it again to see it as it is"
            )
        left = scene.snapshot.durable.left_behind(change.ref)
        return Page(
            f"Archive {change.label}?", paras=(*([text(Span(f"! {left}", "warn"))] if left else []), *effects)
        )

    async def act(_: Scene) -> None:
        service = partial(changes.archive, plan, allow_drift=bool(plan.drifts))
        await ui.write(target, f"archived {change.label}", service, _SPECS)
        if isinstance(ui.browser.view, ChangeView):
            ui.browser.nav.leave()

    if refusal := plan.refusal:
        offer = target.scene.offer(" {} rebases it.", "change.rebase") if advises_rebase(refusal) else ""
        raise Error(f"Cannot archive.{offer} {refusal}")
    # Undoing someone's edit must not be the same reflex as any other confirmation.
    verb, keys = ("undo those edits and archive", ("!",)) if plan.drifts else ("archive", ("y", "enter"))
    rebase = Option("b", "rebase", lambda _: Rebasing(ui, target, change).go_on())
    await ui.open(Confirm(target, verb, preview, act, keys, (rebase,) if plan.drifts else ()))


async def _archive_many(ui: Ui, target: Target[ChangeSubject]) -> None:
    ui.say(f"Trying the merge of {count(len(target.items), 'change')}…")
    changes = [subject.change for subject in target.subjects]
    jobs, left_out = await asyncio.to_thread(
        _plan_many, target.workspace, changes, target.scene.snapshot.durable
    )
    await confirm_each(ui, target, Wording("archive", "archived", "change"), jobs, _SPECS, left_out)


def _plan_many(
    workspace: Workspace, changes: list[Change], durable: Durable
) -> tuple[list[Job], list[tuple[str, str]]]:
    jobs, left_out = [], []
    for package in dict.fromkeys(change.package for change in changes):
        labels = {change.name: change.label for change in changes if change.package == package}
        refs = {change.name: change.ref for change in changes if change.package == package}
        batch = workspace.changes.in_package(package).batch(list(labels))
        preview = batch.preview()
        # The jobs run in this order, so each takes the next step of the one batch.
        steps = _agreed_steps(batch, preview)
        for each in preview:
            if each.left_because:
                advice = "Rebase it: " if advises_rebase(each.left_because) else ""
                left_out.append((labels[each.turn.name], advice + str(each.left_because).partition("\n")[0]))
            else:
                left = durable.left_behind(refs[each.turn.name])
                effect = _summary(each) + (f" · ! {left}" if left else "")
                jobs.append(Job(labels[each.turn.name], partial(_next_step, steps), effect))
    return jobs, left_out


def _agreed_steps(batch: ArchiveBatch, preview: list[Outcome]) -> Iterator[Outcome]:
    return (step for step, shown in zip(batch.run(preview), preview, strict=True) if not shown.left_because)


def _next_step(steps: Iterator[Outcome]) -> Written[None]:
    outcome = next(steps)
    if outcome.left_because:
        raise Error(str(outcome.left_because).partition("\n")[0])
    assert outcome.edit
    return Written(None, outcome.edit)


def _summary(outcome: Outcome) -> str:
    plan = outcome.plan
    assert plan
    totals = ", ".join(f"{number} {what}" for what, number in plan.totals.items()) or "no spec changes"
    parts = (
        f"if it still merges after {', '.join(outcome.turn.after)}" if outcome.turn.after else totals,
        f"! {count(len(plan.open_tasks), 'task')} not done" if plan.open_tasks else "",
        *(f"! {warning}" for warning in plan.warnings),
    )
    return " · ".join(filter(None, parts))


def _basis(change: Change) -> object:
    return (change.modified, [(edit.old, edit.new) for edit in change.edits])


def _effects(plan: ArchivePlan) -> Iterator[Para]:
    yield from field("Moves to", f"archive/{plan.archived_as}")
    yield from field(
        "Specs", ", ".join(f"{number} {what}" for what, number in plan.totals.items()) or "no change"
    )
    for drift in plan.drifts:
        warning = text(Span(f"! {drift.source}.", "bad"))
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

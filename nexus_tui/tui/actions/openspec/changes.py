"""Commands on an OpenSpec change: its diff, a new one, starting a document, ticking tasks."""

import asyncio
from functools import partial

from nexus_tui.core.openspec.drafting import needs_a_name
from nexus_tui.tui.actions.batch import Job, Wording, confirm_each
from nexus_tui.tui.actions.navigation import show_new
from nexus_tui.tui.commands.areas.changes import DIFF_CHANGE, NEW_CHANGE, TICK, WRITE_DOCUMENT
from nexus_tui.tui.dialogs.form import Field, Form, FormSpec
from nexus_tui.tui.editor import edit_file
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page, bullets, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.openspec.change_parts import (
    ChangeArtifactSubject,
    CheckboxSubject,
    SectionSubject,
)
from nexus_tui.tui.subjects.openspec.deltas import DiffSubject
from nexus_tui.tui.subjects.openspec.specs import ChangeSubject, RootSubject, SpecSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.specs.change import ChangeView

_SPECS = "openspec"


@handles(DIFF_CHANGE)
async def show_diff(ui: Ui, target: Target[ChangeSubject]) -> None:
    change, browser = target.subject.change, ui.browser
    if not isinstance(browser.view, ChangeView):
        browser.enter(ChangeView(change.path))
    browser.reading = browser.view.reveal(DiffSubject(change).key, browser.scene)


@handles(TICK)
async def tick(ui: Ui, target: Target[CheckboxSubject | SectionSubject]) -> None:
    subject = target.subject
    changes = target.workspace.changes.in_package(subject.change.package)
    if isinstance(subject, CheckboxSubject) and not target.is_group:
        task = subject.task
        label = f"{'unticked' if task.done else 'ticked'} {task.text}"
        await ui.write(target, label, partial(changes.set_task, task, not task.done), _SPECS)
        return
    boxes = dict.fromkeys(
        box
        for each in target.subjects
        for box in ([each.task] if isinstance(each, CheckboxSubject) else each.section.boxes)
    )
    done = not all(box.done for box in boxes)
    jobs = [Job(box.text, partial(changes.set_task, box, done)) for box in boxes if box.done != done]
    words = Wording("tick", "ticked", "task") if done else Wording("untick", "unticked", "task")
    await confirm_each(ui, target, words, jobs, _SPECS)


@handles(WRITE_DOCUMENT)
async def write_document(ui: Ui, target: Target[ChangeArtifactSubject]) -> None:
    change, artifact = target.subject.change, target.subject.artifact.artifact
    changes = target.workspace.changes.in_package(change.package)

    async def start(name: str) -> None:
        service = partial(changes.start_document, change.name, artifact.id, name)
        path = await ui.write(target, f"started the {artifact.id} of {change.label}", service, _SPECS)
        edit_file(ui, path, None)
        await asyncio.to_thread(target.workspace.observer.refresh, "specs")
        ui.rebuild()

    def context(scene: Scene) -> Page:
        roots = scene.snapshot.openspec.own_roots
        names = [spec.id for state in roots if state.root.package == change.package for spec in state.specs]
        return Page("Specs", paras=tuple(bullets(names) or [text(dim("This is the first."))]))

    if not needs_a_name(artifact):
        await start("")
        return
    name = Field("name", required=True, hint="the spec that it changes, or a new one such as user-auth")
    key = f"change.write:{change.label}:{artifact.id}"
    spec = FormSpec(
        f"Start {artifact.id}", "edit", key, (name,), context, lambda given: start(given["name"].strip())
    )
    await ui.open(Form(target, spec))


@handles(NEW_CHANGE)
async def create(ui: Ui, target: Target) -> None:
    package = _package_at(target)

    def context(scene: Scene) -> Page:
        changes = scene.snapshot.openspec.changes
        return Page(
            "Open changes",
            paras=tuple(bullets(each.label for each in changes) or [text(dim("This is the first."))]),
        )

    async def submit(values: dict[str, str]) -> None:
        name = "-".join(values["name"].lower().split())
        await ui.write(
            target,
            f"made the change {name}",
            partial(target.workspace.changes.in_package(package).create, name, goal=values["goal"]),
            _SPECS,
        )
        await show_new(ui, target, f"change:{package}:{name}" if package else f"change:{name}")

    caption = f"New change in {package}" if package else "New change"
    fields = (
        Field("name", required=True, hint="such as add-login"),
        Field("goal", hint="one line; an agent starts from it"),
    )
    await ui.open(Form(target, FormSpec(caption, "make", "change.new", fields, context, submit)))


def _package_at(target: Target) -> str:
    """That of the row under the cursor. A monorepo with no root at its top has only its packages to offer."""
    match target.subject:
        case ChangeSubject(change=item) | SpecSubject(spec=item) | RootSubject(root=item):
            return item.package
    roots = target.scene.snapshot.openspec.own_roots
    return roots[0].root.package if roots else ""

"""Opening the history of a spec or of one requirement."""

import asyncio

from nexus_tui.core.base.errors import Error
from nexus_tui.tui.commands.areas.spec_history import SPEC_HISTORY
from nexus_tui.tui.subjects.openspec.deltas import EditSubject
from nexus_tui.tui.subjects.openspec.specs import RequirementSubject, SpecSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.specs.timeline import TimelineView


@handles(SPEC_HISTORY)
async def show_history(ui: Ui, target: Target[RequirementSubject | SpecSubject | EditSubject]) -> None:
    subject, specs = target.subject, target.scene.snapshot.specs
    if isinstance(subject, EditSubject):
        edit = subject.edit
        path, spec_id, name = edit.file, edit.spec, edit.old if edit.operation == "RENAMED" else edit.name
    elif isinstance(subject, SpecSubject):
        path, spec_id, name = subject.spec.path, subject.spec.id, ""
    else:
        path, spec_id, name = subject.path, subject.title, subject.part
    root = next(
        (each.root for each in (specs.roots if specs else ()) if each.root.folder in path.parents), None
    )
    if root is None:
        raise Error("That spec is no longer here")
    ui.say("Reading the history…")
    found = await asyncio.to_thread(target.workspace.changes.history, root, spec_id, name or None)
    ui.say("")
    ui.browser.enter(TimelineView(root, name or spec_id, found))

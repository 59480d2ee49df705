"""What starting an agent means on each row of a change."""

from collections.abc import Callable
from functools import partial

from nexus_tui.core.openspec.live.models import Change
from nexus_tui.core.sources.openspec import briefs
from nexus_tui.core.sources.openspec.source import Briefing
from nexus_tui.core.sources.source import Original
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.subjects.openspec.change_parts import (
    ChangeArtifactSubject,
    CheckboxSubject,
    SectionSubject,
)
from nexus_tui.tui.subjects.openspec.specs import ChangeWork


def change_original(workspace: Workspace, subject: ChangeWork) -> Callable[[], Original]:
    return brief_original(workspace, subject.change, _briefing(subject))


def brief_original(workspace: Workspace, change: Change, briefing: Briefing) -> Callable[[], Original]:
    """Calling the result reads files, so it belongs in a thread."""
    return partial(workspace.sources.changes.original, change.name, briefing, change.package)


def _briefing(subject: ChangeWork) -> Briefing:
    if isinstance(subject, CheckboxSubject):
        return partial(briefs.implement_checkbox, box=subject.task)
    if isinstance(subject, SectionSubject):
        return partial(briefs.implement_section, number=subject.section.number)
    if isinstance(subject, ChangeArtifactSubject):
        return partial(briefs.write, artifact_id=subject.id)
    if subject.change.all_done:
        # With nothing left to implement, the key applies only while a task on the change is still open.
        return briefs.verify
    return briefs.write if subject.change.draft else briefs.implement

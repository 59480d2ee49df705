"""Reads the projects, notes, automations and panels for a live display."""

from nexus_tui.core.work import projects
from nexus_tui.core.work.live.state import AutomationView, Catalogue, NoteView, Progress
from nexus_tui.core.work.planning import firing
from nexus_tui.core.work.planning.automations import Automation
from nexus_tui.core.work.planning.firing import Firing
from nexus_tui.core.work.planning.notes import Note, NoteText
from nexus_tui.core.work.planning.panels import Panel
from nexus_tui.core.work.projects import Milestone, Project, Update
from nexus_tui.core.work.store.transaction import Transaction

_LATEST = 20
_PROGRESS = """
SELECT {0}, count(*) FILTER (WHERE resolution = 'done'), count(*) FROM tasks
WHERE {0} > '' AND coalesce(resolution, 'done') = 'done' GROUP BY {0}
"""


def read_catalogue(tx: Transaction, before: Catalogue) -> Catalogue:
    """Notes can be large, so those of `before` that have not changed are not read again."""
    known = {(each.note.id, each.note.version, each.note.updated_at): each for each in before.notes}
    listed, current = tx.all(Project), projects.current(tx)
    counts = (row for column in ("project_id", "milestone_id") for row in tx.rows(_PROGRESS.format(column)))
    return Catalogue(
        current=current.id if current else None,
        projects=tuple(listed),
        milestones=tuple(sorted(tx.all(Milestone), key=lambda each: each.sort_order)),
        updates=tuple(update for each in listed for update in tx.latest(Update, _LATEST, project_id=each.id)),
        progress={owner: Progress(done, total) for owner, done, total in counts},
        notes=tuple(
            known.get(row) or _note_view(tx, row[0])
            for row in tx.rows(
                "SELECT id, version, updated_at FROM notes INDEXED BY notes_id_version_updated_at"
            )
        ),
        automations=tuple(_automation_view(tx, each) for each in tx.all(Automation)),
        panels=tuple(tx.all(Panel)),
    )


def _note_view(tx: Transaction, note_id: str) -> NoteView:
    return NoteView(tx.get(Note, note_id), tuple(tx.latest(NoteText, _LATEST, note_id=note_id)))


def _automation_view(tx: Transaction, automation: Automation) -> AutomationView:
    history = (
        firing.with_run_status(tx, each) for each in tx.latest(Firing, _LATEST, automation_id=automation.id)
    )
    return AutomationView(automation, automation.trigger.words, tuple(history))

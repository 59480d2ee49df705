"""Takes back a write by putting its rows back, if nobody has changed them since."""

import json
import sqlite3

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.base.written import Edit, Final
from nexus_tui.core.work import projects
from nexus_tui.core.work.planning import notes
from nexus_tui.core.work.planning.automations import Automation, resumed_at
from nexus_tui.core.work.planning.notes import Note
from nexus_tui.core.work.projects import Project
from nexus_tui.core.work.store.edits import RowsEdit
from nexus_tui.core.work.store.errors import Loop
from nexus_tui.core.work.store.models import Task, Wait
from nexus_tui.core.work.store.transaction import RowChange, Transaction
from nexus_tui.core.work.tasks import queries

# A write to one of these cannot be undone: it has had effects outside the database, or records what happened.
_FINAL = {"runs", "events", "receipts", "waits", "grants", "updates", "firings", "panels"}
_AUTOMATIC_FIELDS = ("version", "updatedAt", "nextRunAt")
_NEVER_REMOVED = {"contracts", "note_texts"}


def edit_of(changes: list[RowChange]) -> Edit:
    updates_original = any(_fields(change.after).get("origin", {}).get("due") for change in changes)
    if updates_original or any(change.table in _FINAL for change in changes):
        return Final()
    return RowsEdit([change for change in changes if change.table not in _NEVER_REMOVED])


def undo(tx: Transaction, edit: RowsEdit) -> None:
    due_times = {
        record_id: _fields(tx.body(table, record_id)).get("nextRunAt")
        for table, record_id, _, _ in edit.rows
        if table == Automation.table
    }
    try:
        for table, record_id, before, after in reversed(edit.rows):
            current, restored = _fields(tx.body(table, record_id)), _fields(before)
            if _content(current) != _content(_fields(after)):
                raise Conflict(f"Someone has changed {record_id} since")
            if "version" in restored and current:
                restored |= {"version": current["version"] + 1, "updatedAt": tx.now}
            _prepare(tx, table, record_id, current, restored)
            tx.write(table, record_id, json.dumps(restored) if restored else None)
            if table == Task.table:
                queries.refuse_loop(tx, record_id)
            elif table == Project.table and restored:
                projects.bind(tx, tx.get(Project, record_id))
    except (sqlite3.IntegrityError, Loop) as error:
        raise Conflict("Other work depends on it by now") from error
    for record_id, due in due_times.items():
        if (automation := tx.find(Automation, record_id)) and automation.next_run_at != due:
            tx.put(automation.but(next_run_at=resumed_at(automation, tx.now)))


def _prepare(tx: Transaction, table: str, record_id: str, current: Raw, restored: Raw) -> None:
    if table == Note.table and restored and restored["markdown"] != current["markdown"]:
        notes.keep_text(tx, tx.get(Note, record_id))
    # A real close ends the task's run and tells its dependents. Restoring the row would do neither.
    if table == Task.table and restored.get("phase", "closed") == "closed":
        awaited = any(wait.status == "active" for wait in tx.all(Wait, needs=record_id))
        if awaited or queries.state_of(tx, tx.get(Task, record_id)).is_busy:
            raise Conflict(f"Work has begun on {record_id} since, or waits for it")


def _fields(body: str | None) -> Raw:
    fields: Raw = json.loads(body or "{}")
    return fields


def _content(fields: Raw) -> Raw:
    return {key: value for key, value in fields.items() if key not in _AUTOMATIC_FIELDS}

"""Takes back a write by putting its rows back, if nobody has changed them since."""

import json
import sqlite3

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict
from nexus_tui.core.work import projects
from nexus_tui.core.work.planning import notes
from nexus_tui.core.work.planning.automations import Automation, resumed_at
from nexus_tui.core.work.planning.notes import Note
from nexus_tui.core.work.projects import Project
from nexus_tui.core.work.store.edits import RowsEdit, fields_of
from nexus_tui.core.work.store.errors import Loop
from nexus_tui.core.work.store.models import Task, Wait
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks import queries

_AUTOMATIC_FIELDS = ("version", "updatedAt", "nextRunAt")


def undo(tx: Transaction, edit: RowsEdit) -> None:
    due_times = {
        record_id: fields_of(tx.body(table, record_id)).get("nextRunAt")
        for table, record_id, _, _ in edit.rows
        if table == Automation.table
    }
    try:
        for table, record_id, before, after in reversed(edit.rows):
            current, restored = fields_of(tx.body(table, record_id)), fields_of(before)
            if _content(current) != _content(fields_of(after)):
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


def _content(fields: Raw) -> Raw:
    return {key: value for key, value in fields.items() if key not in _AUTOMATIC_FIELDS}

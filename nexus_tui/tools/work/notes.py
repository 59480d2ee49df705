"""The mode `note`."""

import json
from typing import Any

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.work.planning import notes
from nexus_tui.core.work.planning.notes import Note, NoteFields, NoteText, Status
from nexus_tui.core.work.store.records import Flag, Record, Text, Whole
from nexus_tui.core.work.store.transaction import Transaction, Where, all_of, matching
from nexus_tui.core.workspace import Workspace
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.verb import InProject, Patching, Verb, opening

_SNIPPET_CHARS = 300
_REVISIONS = 50


class NoteFilter(InProject):
    status: Status | None = None
    kind: Text | None = None
    tag: Text | None = None
    pinned: Flag | None = None
    search: str = ""


class OneNote(Record):
    note_id: Text


class Reading(OneNote):
    version: Whole | None = None


class Appending(OneNote):
    content: str
    heading: str = ""


class Previewing(OneNote):
    instruction: str = ""
    markdown: str | None = None


class NotePatch(OneNote, Patching):
    restore_version: Whole | None = None


def _written(note: Note) -> Result:
    return {"note": note.document(), **opening(note)}


def _list(tx: Transaction, args: NoteFilter) -> Result:
    tagged = Where(
        "json_extract(?, '$') IN (SELECT value FROM json_each(body, '$.tags'))", (json.dumps(args.tag),)
    )
    project = args.project(tx)
    where = all_of(
        # What was noted before the workspace had a project is still its own.
        Where("project_id IS NULL OR project_id = ?", (project,))
        if project and not args.project_id
        else None,
        matching(args.search, "title", "markdown", "tags"),
        tagged if args.tag else None,
        None if args.status else Where("status != 'trashed'"),
    )
    found = tx.page(
        Note,
        args,
        where,
        project_id=args.project_id and project,
        status=args.status,
        kind=args.kind,
        pinned=args.pinned,
    )
    items = [
        note.model_dump(exclude_none=True, exclude={"markdown"}) | {"snippet": note.markdown[:_SNIPPET_CHARS]}
        for note in found.items
    ]
    return {"items": items, "total": found.total}


def _get(tx: Transaction, args: Reading) -> Result:
    note = tx.get(Note, args.note_id)
    revisions = [
        {
            "version": each.version,
            "title": each.title,
            "replacedAt": each.created_at,
            "replacedBy": each.replaced_by,
        }
        for each in tx.latest(NoteText, _REVISIONS, note_id=note.id)
    ]
    if args.version is not None and args.version != note.version:
        text = notes.earlier_text(tx, note, args.version)
        note = note.but(version=text.version, title=text.title, markdown=text.markdown)
    return {"note": note.document(), "revisions": revisions}


def _append(tx: Transaction, args: Appending) -> Result:
    if not args.content.strip():
        raise InvalidInput("content: it cannot be empty")
    return _written(notes.append(tx, args.note_id, args.content, args.heading.strip()))


def _with_markdown(workspace: Workspace, args: Previewing) -> Previewing:
    note = workspace.work.read(lambda tx: tx.get(Note, args.note_id))
    if args.markdown is None and not args.instruction.strip():
        raise InvalidInput("preview_edit needs the new markdown, or an instruction for the configured model")
    return (
        args
        if args.markdown is not None
        else args.but(markdown=notes.rewritten(workspace.config, note, args.instruction))
    )


def _preview(tx: Transaction, args: Previewing) -> Result:
    note = tx.get(Note, args.note_id)
    operation = {"type": "replaceRange", "from": 0, "to": len(note.markdown), "markdown": args.markdown}
    summary = args.instruction.strip() or "Replace the note's text"
    return {
        "noteId": note.id,
        "version": note.version,
        "patch": {"summary": summary, "operations": [operation]},
    }


def _update(tx: Transaction, args: NotePatch) -> Result:
    if args.restore_version is None:
        return _written(notes.update(tx, args.note_id, args.expected_version, args.changes))
    if args.changes:
        raise InvalidInput("restoreVersion cannot go with other changes")
    return _written(notes.restore(tx, args.note_id, args.expected_version, args.restore_version))


VERBS: dict[str, Verb[Any]] = {
    "list": Verb(NoteFilter, _list),
    "get": Verb(Reading, _get),
    "create": Verb(NoteFields, lambda tx, args: _written(notes.create(tx, args)), "create_note"),
    "append": Verb(Appending, _append, "append_note"),
    "preview_edit": Verb(Previewing, _preview, prepare=_with_markdown),
    "update": Verb(NotePatch, _update, "update_note"),
}

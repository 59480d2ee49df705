"""The mode `note`."""

from typing import Any

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.work.planning.notes import Note, NoteFields, NoteFilter
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.records import Record, Text, Whole
from nexus_tui.tools.tool import Result
from nexus_tui.tools.work.verb import Patching, Verb, opening

_SNIPPET_CHARS = 300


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


def _list(work: Work, args: NoteFilter) -> Result:
    found = work.planning.list_notes(args)
    items = [
        note.model_dump(exclude_none=True, exclude={"markdown"}) | {"snippet": note.markdown[:_SNIPPET_CHARS]}
        for note in found.items
    ]
    return {"items": items, "total": found.total}


def _get(work: Work, args: Reading) -> Result:
    note, earlier = work.planning.note(args.note_id, args.version)
    revisions = [
        {
            "version": each.version,
            "title": each.title,
            "replacedAt": each.created_at,
            "replacedBy": each.replaced_by,
        }
        for each in earlier
    ]
    return {"note": note.document(), "revisions": revisions}


def _append(work: Work, args: Appending) -> Result:
    if not args.content.strip():
        raise InvalidInput("content: it cannot be empty")
    return _written(work.planning.append_to_note(args.note_id, args.content, args.heading.strip()).value)


def _preview(work: Work, args: Previewing) -> Result:
    note, markdown = work.planning.note(args.note_id)[0], args.markdown
    if markdown is None:
        if not args.instruction.strip():
            raise InvalidInput(
                "preview_edit needs the new markdown, or an instruction for the configured model"
            )
        markdown = work.planning.propose_rewrite(note, args.instruction)
    operation = {"type": "replaceRange", "from": 0, "to": len(note.markdown), "markdown": markdown}
    summary = args.instruction.strip() or "Replace the note's text"
    return {
        "noteId": note.id,
        "version": note.version,
        "patch": {"summary": summary, "operations": [operation]},
    }


def _update(work: Work, args: NotePatch) -> Result:
    if args.restore_version is None:
        return _written(work.planning.update_note(args.note_id, args.expected_version, args.changes).value)
    if args.changes:
        raise InvalidInput("restoreVersion cannot go with other changes")
    return _written(
        work.planning.restore_note(args.note_id, args.expected_version, args.restore_version).value
    )


VERBS: dict[str, Verb[Any]] = {
    "list": Verb(NoteFilter, _list),
    "get": Verb(Reading, _get),
    "create": Verb(
        NoteFields, lambda work, args: _written(work.planning.create_note(args).value), "create_note"
    ),
    "append": Verb(Appending, _append, "append_note"),
    "preview_edit": Verb(Previewing, _preview),
    "update": Verb(NotePatch, _update, "update_note"),
}

"""Notes in Markdown. Every earlier text is kept."""

import json
from typing import Literal

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput, NotFound
from nexus_tui.core.work import projects
from nexus_tui.core.work.store.models import Actor
from nexus_tui.core.work.store.records import Flag, Listing, Record, Stored, Text, Texts, Versioned
from nexus_tui.core.work.store.transaction import Transaction, Where, all_of, matching

Status = Literal["inbox", "processed", "archived", "trashed"]

_TITLE_CHARS = 80


class NoteFields(Record):
    title: str = ""
    markdown: str = ""
    status: Status = "inbox"
    kind: Text | None = None
    tags: Texts = ()
    pinned: Flag = False
    project_id: Text | None = None


class Note(NoteFields, Versioned):
    table, noun, prefix = "notes", "note", "n"


class NoteText(Stored):
    """What a note said at `version`, until `replaced_by` changed it."""

    table, noun, prefix = "note_texts", "earlier text", "x"

    note_id: str
    version: int
    title: str
    markdown: str
    replaced_by: Actor


class NoteFilter(projects.InProject):
    status: Status | None = None
    kind: Text | None = None
    tag: Text | None = None
    pinned: Flag | None = None
    search: str = ""


def find(tx: Transaction, wanted: NoteFilter) -> Listing[Note]:
    project = wanted.scope(tx)
    tagged = Where(
        "json_extract(?, '$') IN (SELECT value FROM json_each(body, '$.tags'))", (json.dumps(wanted.tag),)
    )
    # Notes from before the workspace had a project are listed with that project's.
    ours = Where("project_id IS NULL OR project_id = ?", (project,))
    where = all_of(
        ours if project and not wanted.project_id else None,
        matching(wanted.search, "title", "markdown", "tags"),
        tagged if wanted.tag else None,
        None if wanted.status else Where("status != 'trashed'"),
    )
    return tx.page(
        Note,
        wanted,
        where,
        project_id=wanted.project_id and project,
        status=wanted.status,
        kind=wanted.kind,
        pinned=wanted.pinned,
    )


def create(tx: Transaction, new: NoteFields) -> Note:
    if not (new.title.strip() or new.markdown.strip()):
        raise InvalidInput("A note needs a title or some markdown")
    project = projects.chosen(tx, new.project_id)
    return tx.add(Note, **dict(new.but(title=_title(new), project_id=project.id if project else None)))


def update(tx: Transaction, note_id: str, version: int | None, patch: Raw) -> Note:
    old = tx.expect(Note, note_id, version)
    # A null would wipe a text, and is far more often meant as "leave it".
    fields = NoteFields(
        **old.patched(NoteFields, {k: v for k, v in patch.items() if v is not None or k == "projectId"})
    )
    project_id = fields.project_id and tx.get(projects.Project, fields.project_id).id
    new = tx.revise(old, **dict(fields.but(title=_title(fields), project_id=project_id)))
    if (old.title, old.markdown) != (new.title, new.markdown):
        keep_text(tx, old)
    return new


def keep_text(tx: Transaction, old: Note) -> None:
    tx.add(
        NoteText,
        note_id=old.id,
        version=old.version,
        title=old.title,
        markdown=old.markdown,
        replaced_by=tx.actor,
    )


def append(tx: Transaction, note_id: str, content: str, heading: str | None = None) -> Note:
    old = tx.get(Note, note_id).markdown
    gap = "" if not old or old.endswith("\n\n") else "\n" if old.endswith("\n") else "\n\n"
    lead = f"## {' '.join(heading.split())}\n\n" if heading else ""
    return update(tx, note_id, None, {"markdown": f"{old}{gap}{lead}{content}"})


def earlier_text(tx: Transaction, note: Note, version: int) -> NoteText:
    found = tx.last(NoteText, note_id=note.id, version=version)
    if found is None:
        raise NotFound(f"Note {note.id} has no earlier text at version {version}")
    return found


def restore(tx: Transaction, note_id: str, version: int | None, earlier: int) -> Note:
    text = earlier_text(tx, tx.expect(Note, note_id, version), earlier)
    return update(tx, note_id, version, {"title": text.title, "markdown": text.markdown})


def _title(note: NoteFields) -> str:
    first = next((line for line in note.markdown.splitlines() if line.strip("# \t")), "Untitled")
    return note.title.strip() or first.strip("# \t")[:_TITLE_CHARS]

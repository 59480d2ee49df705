"""Making, editing, filing and restoring a note."""

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.drafts import Draft
from nexus_tui.core.work.planning import notes
from nexus_tui.core.work.planning.notes import Note, NoteFields
from nexus_tui.tui.actions.work.durable import write_work
from nexus_tui.tui.actions.work.records import Box, record_form
from nexus_tui.tui.editor import edit_text
from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.subjects.projects import NoteSubject
from nexus_tui.tui.views.projects import NoteHistoryView

_NAMING = (Box("title", "title", required=True), Box("tags", "tags", "one a line", "lines"))
_NEXT = {"inbox": "processed", "processed": "archived", "archived": "inbox", "trashed": "inbox"}


async def create(desk: Desk, project_id: str | None) -> None:
    about = Page(
        "Notes", paras=(text("Markdown, which agents can read and add to. Every earlier text is kept."),)
    )
    boxes = (Box("title", "title", "or its first line"), Box("text", "markdown", "^E opens $EDITOR"))
    await record_form(
        desk,
        "New note",
        boxes,
        lambda _: about,
        lambda tx, raw: notes.create(tx, NoteFields.parse({**raw, "projectId": project_id})),
    )


async def edit(desk: Desk) -> None:
    if not isinstance(subject := desk.target, NoteSubject):
        return
    seen = subject.note_view.note
    edited, failure = edit_text(desk.app, seen.markdown)
    if edited != seen.markdown.replace("\r\n", "\n").rstrip("\n"):
        await _save(desk, seen, edited + "\n")
    if failure:
        raise Error(failure)


async def rename(desk: Desk) -> None:
    if isinstance(subject := desk.target, NoteSubject):
        seen = subject.note_view.note
        await record_form(
            desk,
            "Note",
            _NAMING,
            subject.page,
            lambda tx, raw: notes.update(tx, seen.id, None, raw),
            editing=seen,
        )


async def file(desk: Desk, status: str | None = None) -> None:
    if isinstance(subject := desk.target, NoteSubject):
        seen = subject.note_view.note
        status = status or _NEXT[seen.status]
        await _update(desk, seen, f"filed “{seen.title}” as {status}", {"status": status})


async def show_history(desk: Desk) -> None:
    if isinstance(subject := desk.subject, NoteSubject) and not isinstance(desk.view, NoteHistoryView):
        desk.reading = False
        desk.nav.enter(NoteHistoryView(subject.note_view.note.id))
        desk.rebuild()


async def restore(desk: Desk) -> None:
    if isinstance(subject := desk.target, NoteSubject) and (earlier := subject.earlier):
        seen = subject.note_view.note
        await write_work(
            desk,
            f"restored version {earlier.version} of {seen.id}",
            lambda tx: notes.restore(tx, seen.id, seen.version, earlier.version),
        )


async def _update(desk: Desk, seen: Note, label: str, changes: Raw) -> None:
    await write_work(desk, label, lambda tx: notes.update(tx, seen.id, seen.version, changes))


async def _save(desk: Desk, seen: Note, markdown: str) -> None:
    """The editor's file is gone by now, so whatever happens the text must end up somewhere."""
    try:
        try:
            await _update(desk, seen, f"edited “{seen.title}”", {"markdown": markdown})
        except Conflict:
            copy = NoteFields(
                title=f"{seen.title} (your edit)", markdown=markdown, project_id=seen.project_id
            )
            await write_work(desk, f"made “{copy.title}”", lambda tx: notes.create(tx, copy))
            desk.say(
                "Someone changed the note while you edited it, so your text is a note of its own.", "warn"
            )
    except Error as error:
        draft = Draft(
            f"{seen.ref}:{desk.scene.now}", f"Note {seen.title}", {"text": markdown}, desk.scene.now
        )
        desk.workspace.drafts.save(draft)
        raise Error(f"{error}. Your text is kept as a draft in Plan.") from error

"""Making, editing, filing and restoring a note."""

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import Conflict, Error
from nexus_tui.core.user.drafts import Draft
from nexus_tui.core.work.planning.notes import Note, NoteFields
from nexus_tui.tui.actions.work.durable import perform
from nexus_tui.tui.actions.work.records import record_form
from nexus_tui.tui.commands.areas.planning import (
    EDIT_NOTE,
    FILE_NOTE,
    NOTE_HISTORY,
    RENAME_NOTE,
    RESTORE_NOTE,
    TRASH_NOTE,
)
from nexus_tui.tui.dialogs.boxes import Box
from nexus_tui.tui.editor import edit_text
from nexus_tui.tui.present.pages import Page, text
from nexus_tui.tui.subjects.projects import NoteSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.projects.view import NoteHistoryView

_NAMING = (Box("title", "title", required=True), Box("tags", "tags", "one a line", "lines"))
_NEXT = {"inbox": "processed", "processed": "archived", "archived": "inbox", "trashed": "inbox"}


async def create(ui: Ui, target: Target, project_id: str | None) -> None:
    about = Page(
        "Notes", paras=(text("Markdown, which agents can read and add to. Every earlier text is kept."),)
    )
    boxes = (Box("title", "title", "or its first line"), Box("text", "markdown", "^E opens $EDITOR"))
    await record_form(
        ui,
        target,
        "New note",
        boxes,
        lambda _: about,
        lambda work, raw: work.planning.create_note(NoteFields.parse({**raw, "projectId": project_id})),
    )


@handles(EDIT_NOTE)
async def edit(ui: Ui, target: Target[NoteSubject]) -> None:
    seen = target.subject.note_view.note
    edited, failure = edit_text(ui, seen.markdown)
    if edited != seen.markdown.replace("\r\n", "\n").rstrip("\n"):
        await _save(ui, target, seen, edited + "\n")
    if failure:
        raise Error(failure)


@handles(RENAME_NOTE)
async def rename(ui: Ui, target: Target[NoteSubject]) -> None:
    subject = target.subject
    seen = subject.note_view.note
    await record_form(
        ui,
        target,
        "Note",
        _NAMING,
        subject.page,
        lambda work, raw: work.planning.update_note(seen.id, None, raw),
        editing=seen,
    )


@handles(FILE_NOTE, TRASH_NOTE)
async def file(ui: Ui, target: Target[NoteSubject]) -> None:
    seen = target.subject.note_view.note
    status = "trashed" if target.command is TRASH_NOTE else _NEXT[seen.status]
    await _update(ui, target, seen, f"filed “{seen.title}” as {status}", {"status": status})


@handles(NOTE_HISTORY)
async def show_history(ui: Ui, target: Target[NoteSubject]) -> None:
    if not isinstance(ui.browser.view, NoteHistoryView):
        ui.browser.enter(NoteHistoryView(target.subject.note_view.note.id))


@handles(RESTORE_NOTE)
async def restore(ui: Ui, target: Target[NoteSubject]) -> None:
    if earlier := target.subject.earlier:
        seen = target.subject.note_view.note
        await perform(
            ui,
            target,
            f"restored version {earlier.version} of {seen.id}",
            lambda work: work.planning.restore_note(seen.id, seen.version, earlier.version),
        )


async def _update(ui: Ui, target: Target, seen: Note, label: str, changes: Raw) -> None:
    await perform(ui, target, label, lambda work: work.planning.update_note(seen.id, seen.version, changes))


async def _save(ui: Ui, target: Target, seen: Note, markdown: str) -> None:
    """The editor's file is gone by now, so whatever happens the text must end up somewhere."""
    try:
        try:
            await _update(ui, target, seen, f"edited “{seen.title}”", {"markdown": markdown})
        except Conflict:
            copy = NoteFields(
                title=f"{seen.title} (your edit)", markdown=markdown, project_id=seen.project_id
            )
            await perform(ui, target, f"made “{copy.title}”", lambda work: work.planning.create_note(copy))
            ui.say("Someone changed the note while you edited it, so your text is a note of its own.", "warn")
    except Error as error:
        draft = Draft(
            f"{seen.ref}:{target.scene.now}", f"Note {seen.title}", {"text": markdown}, target.scene.now
        )
        target.workspace.drafts.save(draft)
        raise Error(f"{error}. Your text is kept in Plan, as unsent text.") from error

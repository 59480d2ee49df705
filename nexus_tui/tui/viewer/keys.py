"""What each of the viewer's commands does."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import clean, count
from nexus_tui.core.user.comments import as_note
from nexus_tui.tui.commands import in_viewer as commands
from nexus_tui.tui.commands.areas import general
from nexus_tui.tui.commands.command import Command
from nexus_tui.tui.dialogs.form import Form
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.editor import edit_file
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.lines import Span, line
from nexus_tui.tui.viewer.commenting import blank_comment, comment_form
from nexus_tui.tui.viewer.dialog import Action, Viewer
from nexus_tui.tui.viewer.file_rows import HEADING
from nexus_tui.tui.viewer.frame import file_entry
from nexus_tui.tui.viewer.sheet import Sheet
from nexus_tui.tui.views.list.rows import Many, Row


async def _open(viewer: Viewer) -> None:
    sheet = viewer.sheet
    if sheet.file(sheet.cursor.file).read:
        await viewer.run(commands.READ)
    elif not sheet.unfold():
        await viewer.run(commands.COMMENT)


async def _comment(viewer: Viewer, whole_file: bool = False) -> None:
    sheet = viewer.sheet
    file, existing = sheet.file(sheet.cursor.file), None if whole_file or sheet.anchor else sheet.row.comment
    first, last = sorted((sheet.cursor.line, (sheet.anchor or sheet.cursor).line))
    if whole_file:
        first = last = HEADING
    elif file.fold_at(first) and not sheet.anchor:
        raise Error(f"These lines are folded. {viewer.key(commands.OPEN).capitalize()} shows them.")
    sheet.anchor, comment = None, existing or blank_comment(file, first, last)
    spec = comment_form(comment, file, range(first, last + 1), viewer.spec.comments, viewer.annotate)
    await viewer.ui.open(Form(viewer.target, spec))


async def _select(viewer: Viewer) -> None:
    viewer.sheet.anchor = None if viewer.sheet.anchor else viewer.sheet.cursor


async def _delete_comment(viewer: Viewer) -> None:
    if comment := viewer.sheet.row.comment:
        await _write(viewer, partial(viewer.spec.comments.remove, comment))
        viewer.deleted.append(comment)
        viewer.say(f"The comment is deleted. {viewer.key(commands.RESTORE)} brings it back.")
    else:
        viewer.say("There is no comment on this row.")


async def _restore_comment(viewer: Viewer) -> None:
    if viewer.deleted:
        await _write(viewer, partial(viewer.spec.comments.save, viewer.deleted[-1]))
        viewer.deleted.pop()
    else:
        viewer.say("No comment has been deleted. To undo anything else, go back with Esc first.")


async def _copy_comments(viewer: Viewer) -> None:
    if unsent := viewer.spec.comments.unsent():
        viewer.ui.copy(clean(as_note(unsent)))
    viewer.say(f"Copied {count(len(unsent), 'comment')}." if unsent else "There is no comment to copy.")


async def _toggle_read(viewer: Viewer) -> None:
    sheet = viewer.sheet
    index, file = sheet.cursor.file, sheet.files[sheet.cursor.file]
    version = None if sheet.is_read(file) else file.version
    await _write(viewer, partial(viewer.spec.comments.mark_read, file.path, version))
    order = [*range(index, len(sheet.files)), *range(index)]
    unread = next((at for at in order if not sheet.is_read(sheet.files[at])), None)
    if unread is None:
        viewer.say("You have read every file.")
    await viewer.step(lambda sheet: sheet.go(index if unread is None else unread))


async def _switch_since(viewer: Viewer) -> None:
    if viewer.session.earlier:
        await viewer.reload(None if viewer.session.since else viewer.session.earlier)
    else:
        viewer.say("You have not reviewed an earlier version.")


async def _to_change(direction: int, viewer: Viewer) -> None:
    if not await viewer.step(lambda sheet: sheet.go_to_change(direction)):
        viewer.say(f"This is the {'last' if direction > 0 else 'first'} change.")


async def _next_file(viewer: Viewer) -> None:
    if viewer.sheet.cursor.file + 1 < len(viewer.sheet.files):
        await viewer.to_file(viewer.sheet.cursor.file + 1)


async def _previous_file(viewer: Viewer) -> None:
    cursor = viewer.sheet.cursor
    await viewer.to_file(cursor.file - 1 if cursor.line == HEADING else cursor.file)


async def _choose_file(viewer: Viewer) -> None:
    sheet, counts, width = viewer.sheet, viewer.session.counts or {}, viewer.app.size.width

    def row(index: int) -> Row:
        path = sheet.files[index].path
        return Row(*file_entry(sheet, index, counts, width - 4), Choice(path, partial(go, path), path))

    async def go(path: str) -> None:
        for index in (at for at, file in enumerate(viewer.sheet.files) if file.path == path):
            await viewer.press(Input(f"file {index}"))

    rows = Many(range(len(sheet.files)), row, lambda index: sheet.files[index].path, sheet.cursor.file)
    await viewer.ui.open(Picker(viewer.target, "Files", "part of a name", lambda _: [rows]))


async def _start_finding(viewer: Viewer) -> None:
    viewer.typing, viewer.needle = True, ""


async def _edit(viewer: Viewer) -> None:
    file, at = viewer.sheet.file(viewer.sheet.cursor.file), viewer.sheet.cursor.line
    path = await asyncio.to_thread(viewer.spec.file_on_disk, file.file.path)
    if path is None:
        raise Error("This file cannot be edited from here.")
    try:
        edit_file(viewer.ui, path, None if at == HEADING else max(1, file.lines.number(at, "new")))
    finally:
        # An editor that ends with an error may still have saved.
        if viewer.spec.edited:
            await viewer.spec.edited()
    await _reload(viewer)


async def _reload(viewer: Viewer) -> None:
    await viewer.reload(viewer.session.since)


async def _show_help(viewer: Viewer) -> None:
    def row(command: Command[Any]) -> Row:
        choice = Choice(command.id, partial(viewer.press, Input(command.id)))
        return Row(line(Span(f"{viewer.key(command):<9}", "key"), command.help), (), choice)

    rows = [row(each) for each in viewer.offered()]
    await viewer.ui.open(Picker(viewer.target, "Keys of the viewer", "search", lambda _: rows))


async def _write(viewer: Viewer, change: Callable[[], object]) -> None:
    await asyncio.to_thread(change)
    viewer.annotate()


def _moving(step: Callable[[Sheet], None]) -> Action:
    return lambda viewer: viewer.step(step)


ACTIONS: dict[Command[Any], Action] = {
    commands.OPEN: _open,
    commands.COMMENT: _comment,
    commands.SELECT: _select,
    commands.COMMENT_FILE: partial(_comment, whole_file=True),
    commands.DELETE: _delete_comment,
    commands.RESTORE: _restore_comment,
    commands.COPY: _copy_comments,
    commands.READ: _toggle_read,
    commands.SINCE: _switch_since,
    commands.NEXT_FILE: _next_file,
    commands.PREVIOUS_FILE: _previous_file,
    commands.NEXT_CHANGE: partial(_to_change, 1),
    commands.PREVIOUS_CHANGE: partial(_to_change, -1),
    commands.FILES: _choose_file,
    commands.FIND: _start_finding,
    commands.NEXT_MATCH: lambda viewer: viewer.find(1),
    commands.PREVIOUS_MATCH: lambda viewer: viewer.find(-1),
    commands.EDIT: _edit,
    commands.RELOAD: _reload,
    commands.PAGE_DOWN: _moving(lambda sheet: sheet.scroll(sheet.page)),
    commands.PAGE_UP: _moving(lambda sheet: sheet.scroll(-sheet.page)),
    commands.HALF_DOWN: _moving(lambda sheet: sheet.scroll(sheet.page // 2)),
    commands.HALF_UP: _moving(lambda sheet: sheet.scroll(-(sheet.page // 2))),
    commands.CLOSE: Viewer.leave,
    general.DOWN: _moving(lambda sheet: sheet.move(1)),
    general.UP: _moving(lambda sheet: sheet.move(-1)),
    general.TOP: _moving(lambda sheet: sheet.go(0)),
    general.BOTTOM: _moving(Sheet.go_to_end),
    general.HELP: _show_help,
}

"""The viewer's own keys, each with its line of help and what it does."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.text import clean, count
from nexus_tui.core.user.comments import as_note
from nexus_tui.tui.dialogs.form import Form
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.editor import edit_file
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.lines import Span, line
from nexus_tui.tui.viewer.commenting import blank_comment, comment_form
from nexus_tui.tui.viewer.file_rows import HEADING
from nexus_tui.tui.viewer.frame import file_entry
from nexus_tui.tui.viewer.sheet import Sheet
from nexus_tui.tui.views.list.rows import Many, Row

if TYPE_CHECKING:
    from nexus_tui.tui.viewer.dialog import Viewer

Action = Callable[["Viewer"], Awaitable[None]]
A = TypeVar("A", bound=Action)


class Key(NamedTuple):
    names: tuple[str, ...]
    help: str
    act: Action
    writes: bool
    on_a_file: bool
    """It does nothing in an empty diff."""


KEYS: list[Key] = []


def key(*names: str, help: str, writes: bool = False, on_a_file: bool = True) -> Callable[[A], A]:
    def add(act: A) -> A:
        KEYS.append(Key(names, help, act, writes, on_a_file))
        return act

    return add


@key("enter", help="Show the folded lines, or comment")
async def _open(viewer: Viewer) -> None:
    sheet = viewer.sheet
    if sheet.file(sheet.cursor.file).read:
        await viewer.press(Input("space"))
    elif not sheet.unfold():
        await viewer.press(Input("c"))


@key("c", help="Comment on the line, or edit the comment", writes=True)
async def _comment(viewer: Viewer, whole_file: bool = False) -> None:
    sheet = viewer.sheet
    file, existing = sheet.file(sheet.cursor.file), None if whole_file or sheet.anchor else sheet.row.comment
    first, last = sorted((sheet.cursor.line, (sheet.anchor or sheet.cursor).line))
    if whole_file:
        first = last = HEADING
    elif file.fold_at(first) and not sheet.anchor:
        raise Error("These lines are folded. Enter shows them.")
    sheet.anchor, comment = None, existing or blank_comment(file, first, last)
    spec = comment_form(comment, file, range(first, last + 1), viewer.spec.comments, viewer.annotate)
    await viewer.ui.open(Form(viewer.target, spec))


@key("v", help="Select several lines to comment on", writes=True)
async def _select(viewer: Viewer) -> None:
    viewer.sheet.anchor = None if viewer.sheet.anchor else viewer.sheet.cursor


key("C", help="Comment on the whole file", writes=True)(partial(_comment, whole_file=True))


@key("x", help="Delete the comment", writes=True)
async def _delete_comment(viewer: Viewer) -> None:
    if comment := viewer.sheet.row.comment:
        await _write(viewer, partial(viewer.spec.comments.remove, comment))
        viewer.deleted.append(comment)
    viewer.say("The comment is deleted. u brings it back." if comment else "There is no comment on this row.")


@key("u", help="Bring back the deleted comment", writes=True)
async def _restore_comment(viewer: Viewer) -> None:
    if viewer.deleted:
        await _write(viewer, partial(viewer.spec.comments.save, viewer.deleted[-1]))
        viewer.deleted.pop()
    else:
        viewer.say("No comment has been deleted. To undo anything else, go back with Esc first.")


@key("y", help="Copy the comments")
async def _copy_comments(viewer: Viewer) -> None:
    if unsent := viewer.spec.comments.unsent():
        viewer.ui.copy(clean(as_note(unsent)))
    viewer.say(f"Copied {count(len(unsent), 'comment')}." if unsent else "There is no comment to copy.")


@key("space", help="Mark the file as read, or as unread", writes=True)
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


@key("s", help="Only what changed since your last review, or all", on_a_file=False)
async def _switch_since(viewer: Viewer) -> None:
    if viewer.session.earlier:
        await viewer.reload(None if viewer.session.since else viewer.session.earlier)
    else:
        viewer.say("You have not reviewed an earlier version.")


async def _to_change(direction: int, viewer: Viewer) -> None:
    if not await viewer.step(lambda sheet: sheet.go_to_change(direction)):
        viewer.say(f"This is the {'last' if direction > 0 else 'first'} change.")


async def to_file(index: int, viewer: Viewer) -> None:
    await viewer.step(lambda sheet: sheet.go(max(0, min(index, len(sheet.files) - 1)), to_top=True))


@key("}", "tab", "right", "l", help="Go to the next file")
async def _next_file(viewer: Viewer) -> None:
    if viewer.sheet.cursor.file + 1 < len(viewer.sheet.files):
        await to_file(viewer.sheet.cursor.file + 1, viewer)


@key("{", "shift+tab", "left", "h", help="Go to the previous file")
async def _previous_file(viewer: Viewer) -> None:
    await to_file(viewer.sheet.cursor.file - (viewer.sheet.cursor.line == HEADING), viewer)


key("]", help="Go to the next change")(partial(_to_change, 1))
key("[", help="Go to the previous change")(partial(_to_change, -1))


@key("f", help="Find a file by name")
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


@key("/", help="Find text")
async def _start_finding(viewer: Viewer) -> None:
    viewer.typing, viewer.needle = True, ""


async def find(direction: int, viewer: Viewer) -> None:
    if viewer.needle and viewer.sheet.files:
        session = viewer.session
        found = await asyncio.to_thread(session.find, viewer.needle, direction)
        if found is None:
            viewer.say("No match.", "warn")
        elif session is viewer.session:
            await viewer.step(lambda sheet: sheet.go(*found))


key("n", help="Go to the next match")(partial(find, 1))
key("N", help="Go to the previous match")(partial(find, -1))


@key("e", help="Open the file in $EDITOR, at the line", writes=True)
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


@key("r", help="Read the files again", on_a_file=False)
async def _reload(viewer: Viewer) -> None:
    await viewer.reload(viewer.session.since)


def _moves(*names: str, help: str, step: Callable[[Sheet], None]) -> None:
    key(*names, help=help)(lambda viewer: viewer.step(step))


_moves("j", "down", help="Down", step=lambda sheet: sheet.move(1))
_moves("k", "up", help="Up", step=lambda sheet: sheet.move(-1))
_moves("pagedown", "ctrl+f", help="A page down", step=lambda sheet: sheet.scroll(sheet.page))
_moves("pageup", "ctrl+b", help="A page up", step=lambda sheet: sheet.scroll(-sheet.page))
_moves("ctrl+d", help="Half a page down", step=lambda sheet: sheet.scroll(sheet.page // 2))
_moves("ctrl+u", help="Half a page up", step=lambda sheet: sheet.scroll(-(sheet.page // 2)))
_moves("g", "home", help="To the top", step=lambda sheet: sheet.go(0))
_moves("G", "end", help="To the end", step=Sheet.go_to_end)


@key("?", help="Search these keys", on_a_file=False)
async def _show_help(viewer: Viewer) -> None:
    added = ((each.key, each.help) for each in viewer.spec.keys(viewer.target.scene))
    rows = [
        Row(line(Span(f"{name:<9}", "key"), says), (), Choice(name, partial(viewer.press, Input(name))))
        for name, says in (*added, *((each.names[0], each.help) for each in KEYS))
    ]
    await viewer.ui.open(Picker(viewer.target, "Keys of the viewer", "search", lambda _: rows))


async def _write(viewer: Viewer, change: Callable[[], object]) -> None:
    await asyncio.to_thread(change)
    viewer.annotate()

"""Commands that work on anything: edit, copy, reload, theme, quit."""

import asyncio
from dataclasses import replace

from nexus_tui.core.base.text import clean
from nexus_tui.tui.editor import edit_file
from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.present.lines import plain
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow
from nexus_tui.tui.themes import NO_COLOUR


async def edit(desk: Desk) -> None:
    if desk.subject and (place := desk.subject.place(desk.scene)):
        if desk.reading and desk.subject.page(desk.scene).document == place.file:
            place = replace(place, line=desk.reader.source_line)
        if place.file == desk.workspace.home.config_file:
            desk.workspace.prepare_config()
        edit_file(desk.app, place.file, await asyncio.to_thread(place.find_line))
        await _refresh(desk)


async def copy(desk: Desk) -> None:
    if desk.subject and desk.subject.ref:
        place = f", in {desk.subject.home.name}" if isinstance(desk.subject, OtherWorkspaceRow) else ""
        _copy(desk, desk.subject.ref, place)
    else:
        await copy_text(desk)


async def copy_text(desk: Desk) -> None:
    if desk.subject is None:
        return
    page = desk.subject.page(desk.scene)
    if page.document:
        _copy(desk, await asyncio.to_thread(desk.workspace.read_document, page.document))
    else:
        _copy(desk, page.markdown or "\n".join(plain((*para.lead, *para.spans)) for para in page.paras))


async def reload(desk: Desk) -> None:
    desk.view.rearrange()
    await _refresh(desk)
    desk.say("Up to date.")


async def mark_seen(desk: Desk) -> None:
    desk.workspace.observer.mark_looked()
    desk.rebuild()


async def switch_theme(desk: Desk) -> None:
    if desk.app.theme == NO_COLOUR:
        desk.say("NO_COLOR is set, so there is no theme to switch.")
    else:
        desk.app.theme = "light" if desk.app.theme == "dark" else "dark"


async def leave(desk: Desk) -> None:
    desk.app.exit()


async def _refresh(desk: Desk) -> None:
    await asyncio.to_thread(desk.workspace.observer.refresh)
    desk.rebuild()


def _copy(desk: Desk, content: str, place: str = "") -> None:
    # Cleaned, because it may well be pasted into a terminal.
    desk.app.copy_to_clipboard(content := clean(content))
    desk.say(
        f"Copied {content}{place}"
        if len(content) < 50 and "\n" not in content
        else f"Copied {len(content):,} characters"
    )

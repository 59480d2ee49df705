"""Commands that work on anything: attend, edit, copy, reload, theme, quit."""

import asyncio
from dataclasses import replace

from nexus_tui.core.base.text import clean
from nexus_tui.tui.commands.areas import general, runs
from nexus_tui.tui.commands.available import Offer
from nexus_tui.tui.commands.command import settler
from nexus_tui.tui.editor import edit_file
from nexus_tui.tui.present.lines import plain
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles


@handles(runs.ATTEND)
async def attend(ui: Ui, target: Target[Subject]) -> None:
    if command := settler(target.items[0]):
        await ui.run(Offer(command, target.items[0]))


@handles(general.EDIT_FILE)
async def edit(ui: Ui, target: Target[Subject]) -> None:
    if place := target.subject.place(target.scene):
        if ui.browser.reading and target.subject.page(target.scene).document == place.file:
            place = replace(place, line=ui.browser.reader.source_line)
        if place.file == target.workspace.home.config_file:
            target.workspace.prepare_config()
        edit_file(ui, place.file, await asyncio.to_thread(place.find_line))
        await _refresh(ui, target)


@handles(general.COPY)
async def copy(ui: Ui, target: Target[Subject]) -> None:
    if target.subject.ref:
        _copy(ui, target.subject.ref, "" if target.on_screen else f", in {target.scene.name}")
    else:
        await copy_text(ui, target)


@handles(general.COPY_TEXT)
async def copy_text(ui: Ui, target: Target[Subject]) -> None:
    page = target.subject.page(target.scene)
    if page.document:
        _copy(ui, await asyncio.to_thread(target.workspace.read_document, page.document))
    else:
        _copy(ui, page.markdown or "\n".join(plain((*para.lead, *para.spans)) for para in page.paras))


@handles(general.RELOAD)
async def reload(ui: Ui, target: Target) -> None:
    ui.browser.view.rearrange()
    await _refresh(ui, target)
    ui.say("Up to date.")


@handles(general.MARK_SEEN)
async def mark_seen(ui: Ui, target: Target) -> None:
    """The news on screen is this workspace's, whichever row the cursor is on."""
    ui.browser.selection.shown.observer.mark_looked()
    ui.rebuild()


@handles(general.THEME)
async def switch_theme(ui: Ui, target: Target) -> None:
    ui.switch_theme()


@handles(general.SUSPEND)
async def suspend(ui: Ui, target: Target) -> None:
    ui.suspend()


@handles(general.QUIT)
async def leave(ui: Ui, target: Target) -> None:
    ui.quit()


async def _refresh(ui: Ui, target: Target) -> None:
    await asyncio.to_thread(target.workspace.observer.refresh)
    ui.rebuild()


def _copy(ui: Ui, content: str, place: str = "") -> None:
    # Cleaned, because it may well be pasted into a terminal.
    ui.copy(content := clean(content))
    short = len(content) < 50 and "\n" not in content
    ui.say(f"Copied {content}{place}" if short else f"Copied {len(content):,} characters")

"""Moving between views, rows and pages, and marking rows."""

import asyncio
import sys
from collections.abc import Hashable

from nexus_tui.core.base.tabs import TabName
from nexus_tui.tui.commands.areas import general
from nexus_tui.tui.subjects.base import StaticPage
from nexus_tui.tui.subjects.openspec.specs import ArchivedSubject
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow, WorkspaceSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views import index
from nexus_tui.tui.views.runs.work import DurableTaskView
from nexus_tui.tui.views.settings import SettingsView


@handles(*general.TO_TAB.values())
async def to_tab(ui: Ui, target: Target) -> None:
    _show_tab(ui, next(name for name, command in general.TO_TAB.items() if command is target.command))


@handles(general.NEXT_TAB, general.PREVIOUS_TAB)
async def to_neighbour(ui: Ui, target: Target) -> None:
    names, steps = ui.browser.nav.shown(target.scene), 1 if target.command is general.NEXT_TAB else -1
    _show_tab(ui, names[(names.index(ui.browser.nav.tab) + steps) % len(names)])


@handles(general.SETTINGS)
async def to_settings(ui: Ui, target: Target) -> None:
    await to_ref(ui, "settings:overview")
    ui.browser.view.cursor.move(-sys.maxsize)


@handles(general.DOWN, general.UP, general.PAGE_DOWN, general.PAGE_UP, general.TOP, general.BOTTOM)
async def step(ui: Ui, target: Target) -> None:
    browser, page = ui.browser, max(1, ui.browser.page_height - 1)
    steps = {
        general.DOWN.id: 1,
        general.UP.id: -1,
        general.PAGE_DOWN.id: page,
        general.PAGE_UP.id: -page,
        general.BOTTOM.id: sys.maxsize,
        general.TOP.id: -sys.maxsize,
    }[target.command.id]
    if not browser.reading:
        browser.view.cursor.move(steps)
    elif target.command is general.BOTTOM:
        browser.reader.scroll_to_end()
    else:
        browser.reader.scroll_by(steps)


@handles(general.PREVIEW_DOWN, general.PREVIEW_UP)
async def scroll_preview(ui: Ui, target: Target) -> None:
    half = max(1, ui.browser.reader.body_height // 2)
    ui.browser.reader.scroll_by(half if target.command is general.PREVIEW_DOWN else -half)


@handles(general.OPEN)
async def open_row(ui: Ui, target: Target) -> None:
    await _open(ui)


@handles(general.BACK)
async def back(ui: Ui, target: Target) -> None:
    browser = ui.browser
    if browser.reading and browser.query:
        browser.set_query("")
    elif browser.reading:
        browser.stop_reading()
    elif browser.view.narrowed:
        browser.view.widen()
    elif browser.view.cursor.marked_rows:
        browser.view.cursor.clear_marks()
    else:
        browser.nav.leave()
    browser.catch_up()


@handles(general.FILTER)
async def start_filter(ui: Ui, target: Target) -> None:
    ui.browser.typing = True


@handles(general.FIND_NEXT)
async def find_next(ui: Ui, target: Target) -> None:
    if not ui.browser.reader.find(again=True):
        ui.say("No match.", "warn")


@handles(general.MARK)
async def mark(ui: Ui, target: Target) -> None:
    ui.browser.view.cursor.toggle_mark()
    ui.browser.view.cursor.move(1)


@handles(general.MARK_ALL)
async def mark_all(ui: Ui, target: Target) -> None:
    ui.browser.view.cursor.toggle_section()


async def show_new(ui: Ui, target: Target, ref: str) -> None:
    """Goes to something that was just made, unless it was made in another workspace."""
    if target.on_screen:
        await to_ref(ui, ref)


async def to_ref(ui: Ui, ref: str) -> None:
    if entry := index.find(ui.browser.scene, ref):
        await to_entry(ui, entry)
    else:
        ui.say(f"There is no {ref} here.", "warn")


async def to_entry(ui: Ui, entry: index.IndexEntry) -> None:
    browser = ui.browser
    if entry.tab is None:
        browser.stop_reading()
        if not isinstance(browser.view, SettingsView):
            browser.enter(SettingsView())
        browser.view.reveal(entry.keys[0], browser.scene)
        browser.view.cursor.top = max(0, (browser.view.cursor.index or 0) - 1)
        return
    to_object(ui, entry.tab, *entry.keys)
    if entry.opened:
        await _open(ui)


def to_object(ui: Ui, tab: TabName, *keys: Hashable) -> None:
    """Shows the object in its tab. Each key but the last is opened to find the next."""
    browser = ui.browser
    browser.stop_reading()
    browser.nav.switch(tab, to_top=True)
    for at, key in enumerate(keys):
        if at and browser.subject and (inner := browser.view.inside(browser.subject, browser.scene)):
            browser.nav.enter(inner)
        if not browser.view.reveal(key, browser.scene):
            ui.say("That is no longer here.", "warn")
            break


def _show_tab(ui: Ui, tab: TabName) -> None:
    ui.browser.stop_reading()
    ui.browser.nav.switch(tab, to_top=tab == ui.browser.nav.tab)
    ui.browser.catch_up()


async def _open(ui: Ui) -> None:
    browser = ui.browser
    subject = browser.subject
    if isinstance(subject, OtherWorkspaceRow) and _opens_a_view(ui, subject):
        subject = browser.subject if browser.go_there(subject) else None
    observer = browser.selection.shown.observer
    if isinstance(subject, WorkspaceSubject):
        browser.switch(subject.home.snapshot.paths.root)
    elif isinstance(subject, StaticPage) and subject.tab:
        to_object(ui, subject.tab)
    elif subject and (inner := browser.view.inside(subject, browser.scene)):
        if isinstance(subject, ArchivedSubject):
            await asyncio.to_thread(observer.open_archived, subject.path)
        elif isinstance(inner, DurableTaskView):
            await asyncio.to_thread(observer.open_task, inner.task_id)
        browser.nav.enter(inner)
    else:
        browser.reading = subject is not None
    browser.catch_up()


def _opens_a_view(ui: Ui, row: OtherWorkspaceRow) -> bool:
    """Only the row's own workspace can show that view, whereas the reader can show any page."""
    if isinstance(row.inner, StaticPage):
        return row.inner.tab is not None
    return ui.browser.view.inside(row.inner, row.home) is not None

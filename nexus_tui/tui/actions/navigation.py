"""Moving between views, rows and pages."""

import asyncio
import sys
from collections.abc import Hashable

from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.subjects.base import StaticPage
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow, WorkspaceSubject
from nexus_tui.tui.subjects.specs import ArchivedSubject
from nexus_tui.tui.views import index
from nexus_tui.tui.views.settings import SettingsView
from nexus_tui.tui.views.work import DurableTaskView


async def to_tab(desk: Desk, tab: str) -> None:
    _stop_reading(desk)
    desk.nav.switch(tab, to_top=tab == desk.nav.tab)
    desk.catch_up()


async def to_neighbour(desk: Desk, steps: int) -> None:
    names = desk.nav.shown(desk.scene)
    await to_tab(desk, names[(names.index(desk.nav.tab) + steps) % len(names)])


async def to_object(desk: Desk, tab: str, *keys: Hashable) -> None:
    """Shows the object in its tab. Each key but the last is opened to find the next."""
    _stop_reading(desk)
    desk.nav.switch(tab, to_top=True)
    for at, key in enumerate(keys):
        if at and desk.subject and (inner := desk.view.inside(desk.subject, desk.scene)):
            desk.nav.enter(inner)
        if not desk.view.reveal(key, desk.scene):
            desk.say("That is no longer here.", "warn")
            break
    desk.redraw()


async def to_ref(desk: Desk, ref: str) -> None:
    if entry := index.find(desk.scene, ref):
        await to_entry(desk, entry)
    else:
        desk.say(f"There is no {ref} here.", "warn")


async def to_entry(desk: Desk, entry: index.Entry) -> None:
    if entry.tab == index.SETTINGS:
        _stop_reading(desk)
        if not isinstance(desk.view, SettingsView):
            desk.nav.enter(SettingsView())
        desk.view.reveal(entry.keys[0], desk.scene)
        desk.view.cursor.top = max(0, (desk.view.cursor.index or 0) - 1)
        return
    await to_object(desk, entry.tab, *entry.keys)
    if entry.opened:
        await open_subject(desk)


async def step(desk: Desk, name: str) -> None:
    page = max(1, (desk.reader.body_height if desk.reading else desk.panes.list_area.height) - 1)
    steps = {
        "down": 1,
        "up": -1,
        "page.down": page,
        "page.up": -page,
        "bottom": sys.maxsize,
        "top": -sys.maxsize,
    }
    if not desk.reading:
        desk.view.cursor.move(steps[name])
    elif name == "bottom":
        desk.reader.scroll_to_end()
    else:
        desk.reader.scroll_by(steps[name])


async def scroll_preview(desk: Desk, direction: int) -> None:
    desk.reader.scroll_by(direction * max(1, desk.reader.body_height // 2))


async def open_subject(desk: Desk) -> None:
    subject = desk.subject
    if isinstance(subject, OtherWorkspaceRow) and _leads_on(desk, subject):
        subject = desk.subject if desk.go_there(subject) else None
    if isinstance(subject, WorkspaceSubject):
        desk.switch(subject.home.snapshot.paths.root)
    elif isinstance(subject, StaticPage) and subject.view:
        await to_object(desk, subject.view)
    elif subject and (inner := desk.view.inside(subject, desk.scene)):
        if isinstance(subject, ArchivedSubject):
            await asyncio.to_thread(desk.workspace.observer.open_archived, subject.path)
        elif isinstance(inner, DurableTaskView):
            await asyncio.to_thread(desk.workspace.observer.open_task, inner.task_id)
        desk.nav.enter(inner)
    else:
        desk.reading = subject is not None
    desk.catch_up()


async def back(desk: Desk) -> None:
    if desk.reading and desk.query_text:
        desk.set_query("")
    elif desk.reading:
        _stop_reading(desk)
    elif desk.view.narrowed:
        desk.view.widen()
    else:
        desk.nav.leave()
    desk.catch_up()


async def start_filter(desk: Desk) -> None:
    desk.typing = True


async def find_next(desk: Desk) -> None:
    if not desk.reader.find(again=True):
        desk.say("No match.", "warn")


def _leads_on(desk: Desk, row: OtherWorkspaceRow) -> bool:
    """Whether Enter goes to another view, which only the row's own workspace can show."""
    return (
        bool(row.inner.view)
        if isinstance(row.inner, StaticPage)
        else desk.view.inside(row.inner, row.home) is not None
    )


def _stop_reading(desk: Desk) -> None:
    desk.reading, desk.reader.needle = False, ""

"""Making a panel, and activating it after a preview."""

import asyncio

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.listings import listing
from nexus_tui.core.work.live.state import PANEL_COLUMNS
from nexus_tui.core.work.planning import panels
from nexus_tui.core.work.planning.panels import NewPanel
from nexus_tui.tui.actions.navigation import to_ref
from nexus_tui.tui.actions.work.durable import write_work
from nexus_tui.tui.actions.work.records import Box, record_form
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.projects import PanelSubject

_PREVIEWED = 20


async def create(desk: Desk) -> None:
    boxes = (
        Box("name", "name", required=True),
        Box("source", "source", "tasks", "word"),
        Box("about", "idea"),
    )
    sources = (para for name, columns in PANEL_COLUMNS.items() for para in field(name, ", ".join(columns)))
    about = Page(
        "Sources",
        paras=(text(dim("A panel is a live list. Its file holds the filter and the columns.")), *sources),
    )
    await record_form(
        desk, "New panel", boxes, lambda _: about, lambda tx, raw: panels.create(tx, NewPanel.parse(raw))
    )


async def activate(desk: Desk) -> None:
    if not isinstance(subject := desk.target, PanelSubject):
        return
    panel = subject.panel
    definition, issues = await asyncio.to_thread(panels.validate, panel)
    if definition is None:
        raise InvalidInput(f"{'. '.join(each.message for each in issues)}. Edit the file.")

    def preview(scene: Scene) -> Page:
        assert definition
        rows = [" · ".join(values) for _, values in listing(scene.snapshot, definition)]
        paras = (
            text(definition.text),
            *field("Lists", definition.source),
            *field(
                "Where",
                "; ".join(f"{name} is {' or '.join(values)}" for name, values in definition.filter.items()),
            ),
            *section(f"It would show {len(rows)} now", bullets(rows[:_PREVIEWED])),
        )
        return Page(f"Activate {panel.name}?", paras=paras)

    async def act(_: Scene) -> None:
        await write_work(
            desk, f"activated “{panel.name}”", lambda tx: panels.activate(tx, panel.id, definition)
        )
        await to_ref(desk, panel.ref)

    await desk.app.push_screen(Confirm(desk, "activate", preview, act))


async def deactivate(desk: Desk) -> None:
    if isinstance(subject := desk.target, PanelSubject):
        panel = subject.panel
        await write_work(desk, f"deactivated “{panel.name}”", lambda tx: panels.activate(tx, panel.id, None))

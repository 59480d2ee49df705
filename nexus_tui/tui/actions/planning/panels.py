"""Making a panel, and activating it after a preview."""

import asyncio

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.listings import listing
from nexus_tui.core.work.planning import panels
from nexus_tui.core.work.planning.panel_columns import PANEL_COLUMNS
from nexus_tui.core.work.planning.panels import NewPanel
from nexus_tui.tui.actions.navigation import show_new
from nexus_tui.tui.actions.work.durable import perform
from nexus_tui.tui.actions.work.records import record_form
from nexus_tui.tui.commands.areas.planning import ACTIVATE_PANEL, DEACTIVATE_PANEL
from nexus_tui.tui.dialogs.boxes import Box
from nexus_tui.tui.dialogs.confirm import Confirm
from nexus_tui.tui.present.lines import dim
from nexus_tui.tui.present.pages import Page, bullets, field, section, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.projects import PanelSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles

_PREVIEWED = 20


async def create(ui: Ui, target: Target) -> None:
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
        ui,
        target,
        "New panel",
        boxes,
        lambda _: about,
        lambda work, raw: work.planning.create_panel(NewPanel.parse(raw)),
    )


@handles(ACTIVATE_PANEL)
async def activate(ui: Ui, target: Target[PanelSubject]) -> None:
    panel = target.subject.panel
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
        await perform(
            ui,
            target,
            f"activated “{panel.name}”",
            lambda work: work.planning.activate_panel(panel.id, definition),
        )
        await show_new(ui, target, panel.ref)

    await ui.open(Confirm(target, "activate", preview, act))


@handles(DEACTIVATE_PANEL)
async def deactivate(ui: Ui, target: Target[PanelSubject]) -> None:
    panel = target.subject.panel
    await perform(
        ui, target, f"deactivated “{panel.name}”", lambda work: work.planning.activate_panel(panel.id, None)
    )

"""A panel that the user has activated: a live list, whose rows take the keys of the things they stand for."""

from nexus_tui.core.listings import listing
from nexus_tui.tui.present.lines import brief, dim, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.things import subject_for
from nexus_tui.tui.views.list.base import View
from nexus_tui.tui.views.list.rows import Parts, Row, heading, hint
from nexus_tui.tui.views.runs.work import work_view

_TEXT_LINES = 5
_CELL = 14


class PanelView(View):
    def __init__(self, panel_id: str) -> None:
        super().__init__()
        self._panel_id = panel_id

    def rows(self, scene: Scene) -> Parts:
        panel = next((each for each in scene.snapshot.catalogue.panels if each.id == self._panel_id), None)
        if panel is None or panel.definition is None:
            return [hint("This panel is no longer active. Esc goes back.")]
        found = listing(scene.snapshot, panel.definition)
        widths = [
            min(_CELL, max(map(len, column))) for column in zip(*(values for _, values in found), strict=True)
        ]
        rows = [
            Row(
                line(values[0]),
                line(
                    dim(
                        "  ".join(
                            brief(each, _CELL).ljust(width)
                            for each, width in zip(values[1:], widths[1:], strict=True)
                        )
                    )
                ),
                subject_for(thing, scene),
            )
            for thing, values in found
        ]
        return [
            heading(panel.name, f"{len(rows)} · {', '.join(panel.definition.shown[1:])}".rstrip(" ·")),
            *map(hint, panel.definition.text.splitlines()[:_TEXT_LINES]),
            *(rows or [hint("Nothing passes its filter now.")]),
        ]

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        return work_view(subject, scene)

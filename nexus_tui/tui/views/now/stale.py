"""The open changes that nobody has edited for a long time: one row in Now, and the list behind it."""

from nexus_tui.core.base.text import count
from nexus_tui.core.openspec.live.models import Change
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.pages import Page, bullets, text
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import StaticPage, Subject
from nexus_tui.tui.subjects.openspec.specs import ChangeSubject
from nexus_tui.tui.views.list.base import View
from nexus_tui.tui.views.list.rows import Many, Parts, Row, hint
from nexus_tui.tui.views.specs.change import ChangeView
from nexus_tui.tui.views.specs.change_rows import Columns

STALE = "stale changes"
"""The identity of the row in Now."""
_LISTED = 40


def stale_changes(scene: Scene) -> list[Change]:
    """The oldest first."""
    specs, days = scene.snapshot.specs, scene.snapshot.config.stale_days
    found = (each for each in (specs.changes if specs else ()) if each.is_stale(scene.now, days))
    return sorted(found, key=lambda each: each.modified or 0)


def stale_row(scene: Scene) -> list[Row]:
    if not (changes := stale_changes(scene)):
        return []
    title = count(len(changes), "stale change")
    since = f"no edit for {scene.snapshot.config.stale_days:g} days"
    names = [each.label for each in changes[:_LISTED]] + (["…"] if len(changes) > _LISTED else [])
    paras = (text(dim(f"Unfinished, with {since}.")), *bullets(names))
    return [
        Row(
            line(dim(f"… {title}")),
            line(dim(since)),
            StaticPage(STALE, Page(title, line(dim("enter: all")), paras)),
        )
    ]


class StaleView(View):
    def rows(self, scene: Scene) -> Parts:
        if not (changes := stale_changes(scene)):
            return [hint("No change is stale. Esc goes back.")]
        columns = Columns(scene, changes)
        rows = Many(changes, lambda each: columns.row(each, each.label), lambda each: each.path)
        return [columns.heading("STALE", str(len(changes))), rows]

    def inside(self, subject: Subject, scene: Scene) -> View | None:
        return ChangeView(subject.change.path) if isinstance(subject, ChangeSubject) else None

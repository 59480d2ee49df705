"""Commands on an OpenSpec change."""

from nexus_tui.tui.desk import Desk
from nexus_tui.tui.subjects.specs import ChangeSubject, DiffSubject
from nexus_tui.tui.views.change import ChangeView


async def show_diff(desk: Desk) -> None:
    if isinstance(subject := desk.subject, ChangeSubject):
        desk.nav.enter(ChangeView(subject.change.path))
    if isinstance(desk.view, ChangeView) and (change := desk.view.change(desk.scene)):
        desk.reading = desk.view.reveal(DiffSubject(change).key, desk.scene)

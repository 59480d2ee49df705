"""Which commands work here and now."""

from nexus_tui.tui.keymap import GLOBAL, Command
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.elsewhere import Elsewhere, WorkspaceSubject
from nexus_tui.tui.views.tabs import Navigator


def offered(scene: Scene, nav: Navigator, reading: bool, finding: bool) -> list[Command]:
    """The most specific first."""
    view, subject = nav.view, nav.view.cursor.subject
    # On another workspace's row, a key must not turn out to act on this one.
    away = isinstance(subject, Elsewhere | WorkspaceSubject)
    ids = [
        *(["find.next"] if reading and finding else []),
        *(subject.commands(scene) if subject else ()),
        *(() if reading or away else view.commands(scene)),
        *GLOBAL,
    ]
    idle = {
        "open": subject is None or reading,
        "back": not (reading or nav.nested or view.narrowed),
        "edit": subject is None or subject.place(scene) is None,
        "copy": subject is None,
        "copy.text": subject is None,
    }
    commands = scene.keys.commands
    return [commands[each] for each in dict.fromkeys(ids) if not idle.get(each)]

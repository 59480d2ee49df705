"""Which commands work here and now."""

from nexus_tui.tui.commands.table import GLOBAL, Command
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.tabs import Navigator


def offered(scene: Scene, nav: Navigator, reading: bool, finding: bool) -> list[Command]:
    """The most specific first."""
    view, subject = nav.view, nav.view.cursor.subject
    ids = [
        *(["find.next"] if reading and finding else []),
        *(subject.commands(scene) if subject else ()),
        *(() if reading else view.commands(scene)),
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

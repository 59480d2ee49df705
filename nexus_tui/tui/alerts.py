"""Tells the user, through the terminal itself, how much needs them and when something newly does."""

import os
import time
from collections.abc import Callable

from nexus_tui.core.base.text import one_line
from nexus_tui.core.needs.inbox import Newness
from nexus_tui.core.needs.kinds import Need
from nexus_tui.tui.present.scene import Scene

KEEP_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
BURST_SECONDS = 1.0
_LONGEST = 200


class Alerts:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write, self._newness = write, Newness()
        self._scene: Scene | None = None
        self._title, self._rang_at = "", float("-inf")
        self.muted = False
        """True during the user's own write. A need that appears then must not ring the bell."""

    def see(self, scene: Scene) -> None:
        if scene is self._scene:
            return
        self._scene, config = scene, scene.snapshot.config
        title = f"{f'({scene.tally}) ' if scene.tally else ''}{one_line(scene.name)} - nexus-tui"
        if config.title and title != self._title:
            self._write(f"{'' if self._title else KEEP_TITLE}\x1b]2;{title}\x1b\\")
            self._title = title
        new = self._newness.sift((each.snapshot for each in (scene, *scene.others)), scene.inbox, scene.now)
        if (
            new
            and not self.muted
            and config.notify != "off"
            and time.monotonic() - self._rang_at > BURST_SECONDS
        ):
            self._rang_at = time.monotonic()
            self._write(_notification(config.notify, scene, new))

    @property
    def farewell(self) -> str:
        """What to send on exit. It clears the title first, for terminals that cannot restore the earlier one."""
        return f"\x1b]2;\x1b\\{RESTORE_TITLE}" if self._title else ""


def _notification(kind: str, scene: Scene, new: list[Need]) -> str:
    if kind == "bell":
        return "\a"
    place = scene.at(new[0].root) or scene
    more = f" (and {len(new) - 1} more)" if len(new) > 1 else ""
    body = one_line(f"{place.name}: {new[0].title}"[:_LONGEST] + more).replace(";", ",")
    sequence = (
        f"\x1b]9;nexus-tui: {body}\x1b\\" if kind == "osc9" else f"\x1b]777;notify;nexus-tui;{body}\x1b\\"
    )
    escaped = sequence.replace("\x1b", "\x1b\x1b")
    return f"\x1bPtmux;{escaped}\x1b\\" if os.environ.get("TMUX") else sequence

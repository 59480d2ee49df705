"""Works out what a key was meant for when the screen changed just before it."""

import time

from nexus_tui.tui.commands.table import Command, command_for
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject

REACTION_SECONDS = 0.3
_GONE_SECONDS = 2.0
_TYPING_PAUSE_SECONDS = 1.0
_OPEN_A_TEXT_BOX = ("issue.decide", "issue.rename", "issue.new", "plan.start", "work.answer", "work.create")


class Aim:
    def __init__(self) -> None:
        self._earlier: Subject | None = None
        self._changed_at = self._typed_at = float("-inf")
        self._stray_keys = 0

    def follow(self, before: Subject | None, after: Subject | None) -> None:
        """Notes that someone else's write has changed what is under the cursor."""
        moved = before and (after is None or (after.key, after.state) != (before.key, before.state))
        if moved and (self._earlier is None or time.monotonic() - self._changed_at > REACTION_SECONDS):
            self._earlier, self._changed_at = before, time.monotonic()

    def own_write(self) -> None:
        """The watcher may report the user's own write first. That is no surprise to them."""
        self._earlier = None

    def earlier(self, given: Input, offered: Command | None, scene: Scene) -> tuple[Command, Subject] | None:
        """The write that `given` meant for the row as it was, if nobody could have seen the change in time.

        Aimed at that row, the write is refused with the reason, and a dialog keeps what is typed.
        """
        subject, self._earlier = self._earlier, None
        if subject is None or given.at - self._changed_at > (REACTION_SECONDS if offered else _GONE_SECONDS):
            return None
        meant = command_for(given.key, (scene.keys.commands[each] for each in subject.commands(scene)))
        return (meant, subject) if meant and meant.writes else None

    def is_stray_text(self, given: Input, command: Command | None, scene: Scene) -> bool:
        """True for a harmful key within text that was typed for a box which never opened."""
        typing = given.at - self._typed_at < _TYPING_PAUSE_SECONDS and bool(
            given.text or given.key == "enter"
        )
        self._stray_keys = self._stray_keys + 1 if typing else 0
        if typing or (
            command is None and any(given.key in scene.keys.commands[each].keys for each in _OPEN_A_TEXT_BOX)
        ):
            self._typed_at = given.at
        else:
            self._typed_at = float("-inf")
        harmful = command is not None and (command.writes or command.id in ("quit", "palette", "help"))
        return harmful and self._stray_keys > (command is not None and not command.writes)

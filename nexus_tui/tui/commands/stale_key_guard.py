"""Works out what a key was meant for when the screen changed just before it, or when Esc did."""

import time

from nexus_tui.tui.commands.areas.general import QUIT
from nexus_tui.tui.commands.table import COMMANDS
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.keys import Keys
from nexus_tui.tui.views.list.rows import Row

REACTION_SECONDS = 0.3
_GONE_SECONDS = 2.0
_TYPING_PAUSE_SECONDS = 1.0


class StaleKeyGuard:
    def __init__(self) -> None:
        self._earlier: Row | None = None
        self._changed_at = self._typed_at = float("-inf")
        self._stray_keys = 0

    def follow(self, before: Row | None, after: Row | None) -> None:
        """Notes whether someone else's write has changed what is under the cursor."""
        changed = before and _meaning(before) != _meaning(after)
        if changed and (self._earlier is None or time.monotonic() - self._changed_at > REACTION_SECONDS):
            self._earlier, self._changed_at = before, time.monotonic()

    def own_write(self) -> None:
        """The watcher may report the user's own write first. That is no surprise to them."""
        self._earlier = None

    def earlier_row(self, given: Input, applies_now: bool) -> Row | None:
        """The row as it was, if nobody could have seen it change before they pressed the key.

        A write to that row is refused with the reason, and its dialog keeps what is typed.
        """
        row, self._earlier = self._earlier, None
        return (
            row
            if given.at - self._changed_at <= (REACTION_SECONDS if applies_now else _GONE_SECONDS)
            else None
        )

    def stray_keys(self, given: Input, missed_text_box: bool) -> int:
        """How many keys, up to this one, were typed for a text box that never opened."""
        typing = given.at - self._typed_at < _TYPING_PAUSE_SECONDS and bool(
            given.text or given.key == "enter"
        )
        self._stray_keys = self._stray_keys + 1 if typing else 0
        self._typed_at = given.at if typing or missed_text_box else float("-inf")
        return self._stray_keys


def split_escape(given: Input, keys: Keys) -> list[Input]:
    """A terminal sends the same for Alt with a key as for Esc and then that key. Only a harmless key is split off."""
    modifiers, _, key = given.key.rpartition("+")
    if modifiers not in ("alt", "alt+shift") or any(given.key in each for each in keys.of.values()):
        return [given]
    key = key.upper() if modifiers == "alt+shift" else key
    commands = [each for each in COMMANDS.values() if key in keys.of[each.id]]
    if not commands or any(each.writes or each is QUIT for each in commands):
        return [given]
    return [Input("escape", at=given.at), Input(key, key if len(key) == 1 else "", at=given.at)]


def _meaning(row: Row | None) -> object:
    """All that decides what a writing key does to the row."""
    if row is None or row.subject is None:
        return None
    return (row.subject.key, row.subject.state, row.need and row.need.source_id)

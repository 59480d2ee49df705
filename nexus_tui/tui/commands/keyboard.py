"""Which command a key means, and which keys the footer shows."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from nexus_tui.tui.commands import available
from nexus_tui.tui.commands.areas.general import BACK, HELP, PALETTE, QUIT
from nexus_tui.tui.commands.available import Offer
from nexus_tui.tui.commands.command import Command
from nexus_tui.tui.commands.rules import Here, RowRule
from nexus_tui.tui.commands.stale_key_guard import StaleKeyGuard
from nexus_tui.tui.commands.table import COMMANDS
from nexus_tui.tui.inputs import Input
from nexus_tui.tui.present.bars import Hint
from nexus_tui.tui.present.keys import Keys, key_name

_SAMPLE = 12


class Keyboard:
    def __init__(self) -> None:
        self.guard = StaleKeyGuard()

    def interpret(self, given: Input, here: Here) -> Offer | str:
        """The command to run. Otherwise a sentence that says why there is none, which may be empty."""
        keys = here.scene.keys.of
        commands = [
            each for each in COMMANDS.values() if each.id == given.command or given.key in keys[each.id]
        ]
        offer = next(iter(available.offers(here, commands)), None)
        if row := self.guard.earlier_row(given, applies_now=offer is not None):
            earlier = next(iter(available.offers(replace(here, row=row), commands)), None)
            if earlier and earlier.command.writes and earlier.precedence == RowRule.precedence:
                offer = earlier
        stray = self.guard.stray_keys(given, offer is None and any(each.opens_text_box for each in commands))
        if offer is None:
            return "" if stray else available.why_not(key_name(given.key), commands, here)
        # One stray key may be a real wish to quit or to ask for help, but it may never write.
        if (stray and offer.command.writes) or (stray > 1 and offer.command in (QUIT, PALETTE, HELP)):
            return "No text box is open here, so those keys were ignored."
        return offer


@lru_cache(maxsize=2)
def _for_the_footer(keys: Keys) -> list[Command[Any]]:
    """The commands that have a label, and those that could take a key away from one."""
    labelled = {key for each in COMMANDS.values() if each.label for key in keys.of[each.id][:1]}
    return [each for each in COMMANDS.values() if labelled.intersection(keys.of[each.id])]


def footer_hints(here: Here) -> list[Hint]:
    keys = here.scene.keys
    offered = [
        each.command
        for each in available.offers(replace(here, sample=_SAMPLE), _for_the_footer(keys))
        if not (each.command.writes and here.scene.readonly)
        # While rows are marked, the keys that take them must not be crowded out.
        and (not here.marked or each.group or each.command in (BACK, PALETTE))
    ]
    # Reversed, so that the most specific command wins its key and its label.
    by_key = {key: each for each in reversed(offered) for key in keys.of[each.id]}
    by_label = {
        each.label: each
        for each in reversed(offered)
        if each.label and each is not HELP and keys.of[each.id] and by_key[keys.of[each.id][0]] is each
    }
    shown = sorted(
        (
            each
            for each in COMMANDS.values()
            if by_label.get(each.label) is each and each.in_footer(here.scene.snapshot)
        ),
        key=lambda each: each.rank,
    )
    return [(keys.name(each.id), each.label, each.id) for each in shown]

"""Which commands work here and now, what each would act on, and why the others do not."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from nexus_tui.tui.commands.command import Command
from nexus_tui.tui.commands.rules import Anywhere, Here, Item, RowRule
from nexus_tui.tui.commands.table import COMMANDS

_PLACES_NAMED = 4


class Offer(NamedTuple):
    command: Command[Any]
    item: Item[Any]
    precedence: int = RowRule.precedence
    group: Sequence[Item] = ()
    """The marked or folded rows, if it would act on those. `item` is then the first that it applies to."""


def offers(here: Here, commands: Iterable[Command[Any]] = COMMANDS.values()) -> list[Offer]:
    """The most specific first."""
    found = (offer(command, here) for command in commands)
    return sorted((each for each in found if isinstance(each, Offer)), key=lambda each: each.precedence)


def offer(command: Command[Any], here: Here) -> Offer | str:
    """If the command does not apply, the reason, or "" if this is simply not its place."""
    if command.many and here.group:
        reason = ""
        for found in map(command.match_item, here.group):
            if isinstance(found, Item):
                return Offer(command, found, RowRule.precedence, here.group)
            reason = reason or found
        if here.marked:
            return reason
    reason = ""
    for rule in command.rules:
        found = rule.match(here)
        if not isinstance(found, Item):
            reason = reason or found
        elif here.marked and command.writes and not isinstance(rule, Anywhere):
            return f"That works on one row at a time. {here.scene.keys.name('back')} clears the marks."
        else:
            return Offer(command, found, rule.precedence)
    return reason


def sort_group(offer: Offer) -> tuple[list[Item[Any]], list[tuple[str, str]]]:
    """The items of the group that the command acts on, and the titles of the others with the reason."""
    items, left_out = [], []
    for item in offer.group:
        found = offer.command.match_item(item)
        if not isinstance(found, Item):
            left_out.append((item.title, found or "This key does not apply to it."))
        elif found.scene is not offer.item.scene:
            left_out.append((item.title, f"It is in another workspace, {found.scene.name}."))
        else:
            items.append(found)
    return items, left_out


def why_not(key_name: str, commands: Iterable[Command[Any]], here: Here) -> str:
    """What to tell someone who pressed the key of these commands, none of which applies."""
    commands = [each for each in commands if not (each.writes and here.scene.readonly)]
    if reason := next(filter(None, _reasons(commands, here)), ""):
        return reason
    places = _places(commands)
    if not places:
        return ""
    *others, last = [*places[:_PLACES_NAMED], *(["elsewhere"] if places[_PLACES_NAMED:] else [])]
    listed = f"{', '.join(others)} and {last}" if others else last
    return f"{key_name} does nothing here. It works {listed}."


def _places(commands: list[Command[Any]]) -> list[str]:
    """Each is named once."""
    places = [rule.place for each in commands for rule in each.rules if rule.place]
    if "on a task or a change" in places:
        places = ["on a task", "on a change", *(each for each in places if each != "on a task or a change")]
    return list(dict.fromkeys(places))


def _reasons(commands: list[Command[Any]], here: Here) -> Iterator[str]:
    return (found for each in commands if isinstance(found := offer(each, here), str))

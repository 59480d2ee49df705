"""Every command, gathered from the modules in `areas`. The footer, the help and the palette are made from it."""

from typing import Any

from nexus_tui.tui.commands.areas import (
    agents,
    changes,
    cycles,
    delivery,
    general,
    graph_runs,
    issues,
    plan_drafts,
    planning,
    results,
    runs,
    setup,
    spec_history,
    steering,
    tasks,
)
from nexus_tui.tui.commands.command import Command

# The order is that of the help. It also decides between two commands that share a key and apply equally.
AREAS = (
    agents,
    plan_drafts,
    issues,
    runs,
    steering,
    results,
    graph_runs,
    delivery,
    tasks,
    cycles,
    changes,
    spec_history,
    planning,
    setup,
    general,
)


def _declared(value: object) -> list[Command[Any]]:
    values = value.values() if isinstance(value, dict) else [value]
    return [each for each in values if isinstance(each, Command)]


COMMANDS: dict[str, Command[Any]] = {
    command.id: command
    for area in AREAS
    for name, value in vars(area).items()
    if name.isupper()
    for command in _declared(value)
}

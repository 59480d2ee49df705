"""The palette and the help."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

from nexus_tui.tui.actions.navigation import to_entry
from nexus_tui.tui.commands.areas.general import COPY, COPY_TEXT, DOWN, EDIT_FILE, HELP, PALETTE
from nexus_tui.tui.commands.available import offer, offers
from nexus_tui.tui.commands.command import Command
from nexus_tui.tui.commands.legend import SYMBOLS, TEXT_BOX_KEYS
from nexus_tui.tui.commands.rules import Anywhere, RowRule
from nexus_tui.tui.commands.table import COMMANDS
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.present.keys import key_name
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow
from nexus_tui.tui.subjects.things import subject_for
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views import index
from nexus_tui.tui.views.list.rows import Many, Part, Parts, Row, group


@handles(PALETTE)
async def palette(ui: Ui, target: Target) -> None:
    aimed_at = _row_key(ui)

    def rows(scene: Scene) -> Parts:
        actions = [
            Row(
                line(each.help),
                line(Span("".join(map(key_name, scene.keys.of[each.id][:1])), "key")),
                _choice(ui, each, aimed_at),
            )
            for each in _runnable(ui)
            if each.listed and each.group != DOWN.group and each is not PALETTE
        ]
        return group("ACTIONS", actions)

    def objects(scene: Scene) -> Parts:
        entries = Many(
            list(index.entries(scene)), partial(_entry_row, ui), lambda each: (each.tab, *each.keys)
        )
        elsewhere = [
            Row(line(need.title), line(dim(place.name)), Choice(row.key, partial(_go_there, ui, row)))
            for place in scene.others
            for need in place.needs
            if (subject := subject_for(need.about, place)) and (row := OtherWorkspaceRow(subject, place))
        ]
        return [
            *group("GO TO", entries),
            *group("NEEDS YOU ELSEWHERE", elsewhere),
        ]

    await ui.open(Picker(target, "Palette", "an action, task, change, spec, requirement…", rows, objects))


@handles(HELP)
async def show_help(ui: Ui, target: Target) -> None:
    aimed_at = _row_key(ui)

    def table(title: str, entries: Mapping[tuple[str, str], Choice]) -> list[Part]:
        width = max((len(keys) for keys, _ in entries), default=0) + 2
        found = [
            Row(line(Span(keys.ljust(width), "key"), meaning), (), choice)
            for (keys, meaning), choice in entries.items()
        ]
        return group(title.upper(), found)

    def rows(scene: Scene) -> Parts:
        runnable = _runnable(ui)
        groups = {"Here": _keys_of_this_row(ui)}
        for each in COMMANDS.values():
            if each.listed and each not in groups["Here"] and not (each.writes and scene.readonly):
                groups.setdefault(each.group, []).append(each)
        listed: list[Part] = []
        for where, grouped in groups.items():
            # Commands that read alike share a row.
            entries = {
                (" ".join(map(key_name, scene.keys.of[each.id][:2])), each.help): (
                    _choice(ui, each, aimed_at) if each in runnable else Choice(each.id, also=where)
                )
                for each in grouped
            }
            listed += table(where, entries)
        for title, legend in (("In a text box", TEXT_BOX_KEYS), ("Symbols", SYMBOLS)):
            listed += table(title, {(keys, meaning): Choice(meaning, also=title) for keys, meaning in legend})
        return listed

    await ui.open(Picker(target, "Help", "type to search", rows))


def _entry_row(ui: Ui, entry: index.IndexEntry) -> Row:
    choice = Choice((entry.tab, *entry.keys), partial(to_entry, ui, entry), entry.ref)
    return Row(line(entry.name), line(dim(entry.kind)), choice)


async def _go_there(ui: Ui, row: OtherWorkspaceRow) -> None:
    ui.browser.go_there(row)


def _row_key(ui: Ui) -> Hashable:
    return ui.browser.subject.key if ui.browser.subject else None


def _runnable(ui: Ui) -> list[Command[Any]]:
    here = ui.browser.here(in_palette=True)
    return [each.command for each in offers(here) if not (each.command.writes and here.scene.readonly)]


def _keys_of_this_row(ui: Ui) -> list[Command[Any]]:
    """What each key would do on this row or in this view, the row's own first."""
    here, by_key = ui.browser.here(), dict[str, Command[Any]]()
    for each in offers(here):
        keys = here.scene.keys.of[each.command.id]
        if (
            keys
            and each.command.listed
            and each.precedence < Anywhere.precedence
            and not (each.command.writes and here.scene.readonly)
        ):
            by_key.setdefault(keys[0], each.command)
    general = (EDIT_FILE, COPY, COPY_TEXT)
    return sorted(by_key.values(), key=lambda each: (each in general, each.rank))


def _choice(ui: Ui, command: Command[Any], aimed_at: Hashable) -> Choice:
    async def run() -> None:
        found = offer(command, ui.browser.here(in_palette=True))
        if isinstance(found, str):
            ui.say(found or "That no longer applies here, so nothing was done.", "warn")
        elif found.precedence == RowRule.precedence and _row_key(ui) != aimed_at:
            ui.say("The row that you were on is gone, so nothing was done.", "warn")
        else:
            await ui.run(found)

    return Choice(command.id, run, f"{command.group} {command.label}")

"""The palette and the help."""

from collections.abc import Hashable
from functools import partial
from itertools import groupby

from nexus_tui.tui.actions.navigation import to_entry
from nexus_tui.tui.commands.table import SYMBOLS, TEXT_BOX_KEYS, Command
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.main_screen import Desk
from nexus_tui.tui.present.lines import Span, dim, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow
from nexus_tui.tui.subjects.things import subject_for
from nexus_tui.tui.views import index
from nexus_tui.tui.views.base import cycle_commands, dealing_commands
from nexus_tui.tui.views.rows import Many, Part, Parts, Row, group

_KEY_COLUMN = 14


async def palette(desk: Desk) -> None:
    aimed_at = _aim(desk)

    def rows(scene: Scene) -> Parts:
        actions = [
            Row(line(each.help), line(Span(each.key_names[0], "key")), _choice(desk, each, aimed_at))
            for each in _runnable(desk)
            if each.where != "Moving" and each.id != "palette"
        ]
        objects = Many(
            list(index.entries(scene)), partial(_entry_row, desk), lambda each: (each.tab, *each.keys)
        )
        elsewhere = [
            Row(line(need.title), line(dim(place.name)), Choice(row.key, partial(_go_there, desk, row)))
            for place in scene.others
            for need in place.needs
            if (subject := subject_for(need.about, place)) and (row := OtherWorkspaceRow(subject, place))
        ]
        return [
            *group("ACTIONS", actions),
            *group("GO TO", objects),
            *group("NEEDS YOU ELSEWHERE", elsewhere),
        ]

    await desk.app.push_screen(Picker(desk, "Palette", "an action, task, change, spec, requirement…", rows))


async def show_help(desk: Desk) -> None:
    aimed_at = _aim(desk)

    def row(keys: str, meaning: str, choice: Choice) -> Row:
        return Row(line(Span(f"{keys} ".ljust(_KEY_COLUMN), "key"), meaning), (), choice)

    def rows(scene: Scene) -> Parts:
        runnable = _runnable(desk)
        listed: list[Part] = []
        commands = (each for each in scene.keys.commands.values() if not (each.writes and scene.readonly))
        for where, grouped in groupby(commands, lambda each: each.where):
            found = [
                row(
                    " ".join(each.key_names[:2]),
                    each.help,
                    _choice(desk, each, aimed_at) if each in runnable else Choice(each.id, also=where),
                )
                for each in grouped
            ]
            listed += group(where.upper(), found)
        for title, table in (("In a text box", TEXT_BOX_KEYS), ("Symbols", SYMBOLS)):
            listed += group(
                title.upper(), [row(keys, meaning, Choice(meaning, also=title)) for keys, meaning in table]
            )
        return listed

    await desk.app.push_screen(Picker(desk, "Help", "type to search", rows))


def _entry_row(desk: Desk, entry: index.Entry) -> Row:
    choice = Choice((entry.tab, *entry.keys), partial(to_entry, desk, entry), entry.ref)
    return Row(line(entry.name), line(dim(entry.kind)), choice)


async def _go_there(desk: Desk, row: OtherWorkspaceRow) -> None:
    desk.go_there(row)


def _aim(desk: Desk) -> Hashable:
    return desk.subject.key if desk.subject else None


def _runnable(desk: Desk) -> list[Command]:
    """What works here, and what needs no particular row."""
    scene = desk.scene
    anywhere = (
        "task.new",
        "work.create",
        "project.new",
        *dealing_commands(scene.needs),
        *(("issue.new",) if scene.snapshot.plan else ()),
        "plan.start",
        *cycle_commands(scene),
    )
    return list(
        dict.fromkeys(
            [*desk.offered(), *(scene.keys.commands[each] for each in anywhere if not scene.readonly)]
        )
    )


def _choice(desk: Desk, command: Command, aimed_at: Hashable) -> Choice:
    async def run() -> None:
        if _aim(desk) != aimed_at and desk.subject and command.id in desk.subject.commands(desk.scene):
            desk.say("The row that you were on is gone, so nothing was done.", "warn")
        else:
            await desk.run_command(command)

    return Choice(command.id, run, f"{command.where} {command.label}")

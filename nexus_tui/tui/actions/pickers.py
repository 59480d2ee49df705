"""The palette and the help."""

from collections.abc import Hashable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from nexus_tui.tui.actions.move import to_object
from nexus_tui.tui.desk import Desk
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.keymap import COMMANDS, SYMBOLS, TEXT_BOX_KEYS, Command
from nexus_tui.tui.present.lines import Span, brief, dim, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.plans import CycleSubject, IssueSubject
from nexus_tui.tui.subjects.specs import ChangeSubject, SpecSubject, requirement_subject
from nexus_tui.tui.subjects.tasks import TaskSubject
from nexus_tui.tui.subjects.work import subject_of
from nexus_tui.tui.views.base import cycle_commands, dealing_commands
from nexus_tui.tui.views.plan import artifact_subject
from nexus_tui.tui.views.rows import Row, group

_KEY_COLUMN = 14


async def palette(desk: Desk) -> None:
    aimed_at = _aim(desk)

    def rows(scene: Scene) -> list[Row]:
        actions = [
            Row(line(each.help), line(Span(each.key_names[0], "key")), _choice(desk, each, aimed_at))
            for each in _runnable(desk)
            if each.where != "Moving" and each.id != "palette"
        ]
        objects = [
            Row(line(name), line(dim(kind)), Choice((tab, *keys), partial(to_object, desk, tab, *keys), ref))
            for tab, kind, name, ref, keys in _objects(scene)
        ]
        return [*group("ACTIONS", actions), *group("GO TO", objects)]

    await desk.app.push_screen(Picker(desk, "Palette", "an action, task, change, spec, requirement…", rows))


async def show_help(desk: Desk) -> None:
    aimed_at = _aim(desk)

    def row(keys: str, meaning: str, choice: Choice) -> Row:
        return Row(line(Span(f"{keys} ".ljust(_KEY_COLUMN), "key"), meaning), (), choice)

    def rows(scene: Scene) -> list[Row]:
        runnable, listed = _runnable(desk), []
        commands = (each for each in COMMANDS.values() if not (each.writes and scene.readonly))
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


def _aim(desk: Desk) -> Hashable:
    return desk.subject.key if desk.subject else None


def _runnable(desk: Desk) -> list[Command]:
    """What works here, and what needs no particular row."""
    scene = desk.scene
    anywhere = (
        "task.new",
        "work.create",
        *dealing_commands(scene),
        *(("issue.new",) if scene.snapshot.plan else ()),
        "plan.start",
        *cycle_commands(scene),
    )
    return list(
        dict.fromkeys([*desk.offered(), *(COMMANDS[each] for each in anywhere if not scene.readonly)])
    )


def _choice(desk: Desk, command: Command, aimed_at: Hashable) -> Choice:
    async def run() -> None:
        if _aim(desk) != aimed_at and desk.subject and command.id in desk.subject.commands(desk.scene):
            desk.say("The row that you were on is gone, so nothing was done.", "warn")
        else:
            await desk.run_command(command)

    return Choice(command.id, run, f"{command.where} {command.label}")


class _Object(NamedTuple):
    tab: str
    kind: str
    name: str
    ref: str
    keys: tuple[Hashable, ...]

    @classmethod
    def of(cls, tab: str, kind: str, name: str, *path: Subject) -> "_Object":
        return cls(tab, kind, name, path[-1].ref or "", tuple(subject.key for subject in path))


def _objects(scene: Scene) -> Iterator[_Object]:
    snapshot, found = scene.snapshot, _Object.of
    roots = snapshot.specs.roots if snapshot.specs else ()
    specs = [spec for root in roots for spec in root.specs]
    if plan := snapshot.plan:
        yield from (
            found("plan", f"issue {each.id}", each.title, IssueSubject(each, plan)) for each in plan.issues
        )
    for task in snapshot.board.tasks:
        yield found("tasks", f"task {task.id}", task.title, TaskSubject(task, snapshot.board))
    for card in snapshot.durable.board.tasks:
        yield found("tasks", f"task {card.id}", card.title, subject_of(card, scene))
    yield from (
        found("plan", "artifact", each.name, artifact_subject(each)) for each in snapshot.state.artifacts
    )
    yield from (
        found("specs", "change", each.name, ChangeSubject(each)) for root in roots for each in root.changes
    )
    yield from (found("specs", "spec", each.id, SpecSubject(each)) for each in specs)
    yield from (
        found("history", "cycle", each.title, CycleSubject(each)) for each in reversed(snapshot.cycles)
    )
    for spec in specs:
        for each in spec.requirements:
            yield found(
                "specs", brief(spec.id, 16), each.title, SpecSubject(spec), requirement_subject(spec, each)
            )

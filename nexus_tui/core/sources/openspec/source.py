"""Each change is a group, whose originals are the whole of it, its sections and its checkboxes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base import log
from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.values import immutable
from nexus_tui.core.base.written import Written
from nexus_tui.core.openspec.parse.sections import sections_of
from nexus_tui.core.openspec.parse.tasks import Checkbox
from nexus_tui.core.sources.keys import Key, box_identity, change_origin
from nexus_tui.core.sources.linked_tasks import if_open, is_unlanded, landed_elsewhere, linked_task
from nexus_tui.core.sources.openspec import archived, briefs
from nexus_tui.core.sources.source import GONE, Candidate, Original
from nexus_tui.core.work.service import Work
from nexus_tui.core.work.store.models import Origin, Task
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks.state import TaskState

if TYPE_CHECKING:
    from nexus_tui.core.openspec.changes import ChangeFolder
    from nexus_tui.core.openspec.service import Changes

Briefing = Callable[["ChangeFolder"], briefs.Brief]
"""One of the functions of `briefs`."""


@immutable
class ChangeSource:
    changes_from: Callable[[Path], "Changes"]
    start: Path

    def group_of(self, key: Key) -> str:
        return key.label

    def groups(self) -> Sequence[str]:
        names: Sequence[str] = ()
        with log.surviving(Error):
            names = self.changes_from(self.start).library().change_names
        found = []
        for name in names:
            with suppress(*GONE):
                if self._folder(name).tasks:
                    found.append(name)
        return found

    def candidates(self, tx: Transaction, group: str) -> list[Candidate]:
        if not group:
            return []
        package, _, name = group.rpartition(":")
        change, needs = self._folder(name, package), list[str]()
        for other in change.metadata.depends_on:
            with suppress(*GONE):
                parts = self._parts(tx, self._folder(other, package), package)
                needs += (each.key for each in parts if not each.only_by_name)
        return [
            each if each.only_by_name else replace(each, needs=tuple(needs))
            for each in self._parts(tx, change, package)
        ]

    def update(self, state: TaskState, origin: Origin) -> str | None:
        # The ticks of work in a worktree are made by its landing.
        if not (state.task.done and origin.boxes) or (state.result and state.result.isolated):
            return None
        changes = self.changes_from(Path(origin.start))
        boxes = archived.folder_now(changes, Key.parse(origin.key).name, state.task).tasks
        found = [box for box in boxes if box_identity(boxes, box) in origin.boxes]
        # An agent that has ticked some of its boxes has left the others open on purpose.
        if not any(box.done for box in found):
            for box in found:
                changes.set_task(box, True)
        lost = len(origin.boxes) - len(found)
        return (
            f"{lost} of the boxes of {origin.ref} changed meanwhile, and stayed as they are" if lost else None
        )

    def outlived(self, state: TaskState, origin: Origin) -> str | None:
        library = self.changes_from(Path(origin.start)).library()
        gone = archived.outlived(state, library.change_names, library.archived_names)
        return "Its change was archived" if gone else None

    def original(self, name: str, write: Briefing, package: str = "") -> Original:
        """Any work on a change."""
        brief = write(self._folder(name, package))
        if brief.kind == "document":
            self.changes_from(self.start / package).record_base(name)
        key = partial(change_origin, name, package=package)
        origin = Origin(
            kind=brief.kind,
            ref=_ref(name, package, brief.number),
            key=key(brief.box, section=brief.section, purpose=brief.purpose),
            boxes=brief.boxes,
            start=str(self.start / package),
        )
        return Original.of(brief.new, origin, [key(section=each) for each in brief.after])

    def _folder(self, name: str, package: str = "") -> "ChangeFolder":
        return self.changes_from(self.start / package).folder(name)

    def _parts(self, tx: Transaction, change: "ChangeFolder", package: str) -> list[Candidate]:
        """It runs in sections, unless it has only one or was already started as a whole."""
        name, boxes = change.name, change.tasks
        key = partial(change_origin, name, package=package)

        def part(key: str, number: str, title: str, boxes: Sequence[Checkbox], write: Briefing) -> Candidate:
            linked, ticked = linked_task(tx, key), bool(boxes) and all(box.done for box in boxes)
            return Candidate(
                key,
                _ref(name, package, number),
                title,
                if_open(linked),
                done=not is_unlanded(tx, linked) if ticked else landed_elsewhere(tx, linked),
                only_by_name=True,
                original=partial(self.original, name, write, package),
            )

        single = [
            part(
                key(box_identity(boxes, box)),
                box.number,
                box.text,
                [box],
                partial(briefs.implement_checkbox, box=box),
            )
            for box in boxes
            if box.number
        ]
        sections: list[Candidate] = []
        for each in sections_of(boxes):
            write = partial(briefs.implement_section, number=each.number)
            section = part(key(section=each.title), each.number, each.title, each.boxes, write)
            sections.append(replace(section, after=tuple(earlier.key for earlier in sections)))
        whole = part(key(), "", f"Implement {name}", boxes, briefs.implement)
        in_sections = not whole.task and (len(sections) > 1 or any(each.task for each in sections))
        return [
            *single,
            *(replace(each, only_by_name=not in_sections) for each in sections),
            replace(whole, only_by_name=in_sections),
        ]


def _ref(name: str, package: str, number: str) -> str:
    ref = f"change:{package}:{name}" if package else f"change:{name}"
    return f"{ref}#{number}" if number else ref


def keep_open(work: Work, task_id: str) -> Written[None]:
    """The user has seen the boxes that an agent left unticked, and leaves them for later."""

    def forget(tx: Transaction) -> None:
        task = tx.get(Task, task_id)
        if task.origin and task.done:
            tx.put(task.but(origin=task.origin.but(boxes=())))

    return work.write(forget)

"""Everything that a graph run could work on, as it is now: Nexus tasks, durable tasks and the parts of changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from nexus_tui.core.base.errors import Error, InvalidInput, NotFound, Refusal
from nexus_tui.core.nexus import models as nexus
from nexus_tui.core.openspec.parse.sections import sections_of
from nexus_tui.core.openspec.parse.tasks import Checkbox
from nexus_tui.core.sources import change_briefs as briefs
from nexus_tui.core.sources import links
from nexus_tui.core.sources.linked_tasks import LinkedTasks, Source, is_unlanded, linked_task
from nexus_tui.core.work.store.models import Run, Task
from nexus_tui.core.work.store.transaction import Transaction, Where

if TYPE_CHECKING:
    from nexus_tui.core.openspec.changes import ChangeFolder

_Briefing = Callable[["ChangeFolder"], briefs.Brief]


@dataclass(frozen=True, slots=True)
class Candidate:
    key: str
    ref: str
    title: str
    task: Task | None
    """Its durable task, if it has one that is open."""
    done: bool = False
    needs: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """What goes before it if it is part of the same run, but is not needed otherwise."""
    owner: str | None = None
    obstacle: str | None = None
    taken: bool = False
    """Someone outside nexus-tui is working on it."""
    source: Callable[[], Source] | None = None
    """What its linked task is made from. None for a durable task that stands by itself."""

    @property
    def refusal(self) -> str | None:
        """Why no task can be made of it, as of a change whose documents are not yet written."""
        try:
            if self.source:
                self.source()
        except Error as error:
            return str(error)
        return None

    @property
    def has_criteria(self) -> bool:
        if self.task and self.task.contract.acceptance_criteria:
            return True
        return bool(self.source and self.source().new.acceptance_criteria)


class Candidates:
    """Reads only the kinds of things that it is asked about. It lasts for one transaction."""

    def __init__(self, tx: Transaction, linked: LinkedTasks) -> None:
        self._tx, self._linked = tx, linked
        self._known: dict[str, Candidate] = {}
        self._nexus: list[Candidate] | None = None
        self._changes: dict[str, list[Candidate]] = {}

    def find(self, key: str) -> Candidate | None:
        """None if it is gone."""
        if key not in self._known:
            if key.startswith("nexus/"):
                self.nexus_tasks()
            elif key.startswith("change"):
                self.change_if_open(_label_of(key))
            elif task := self._tx.find(Task, key.removeprefix("task/")):
                self._keep(self._of_durable(task))
        return self._known.get(key)

    def out_of_sight(self, key: str) -> str | None:
        """Says so if its whole change is missing. The user may only have switched to another branch."""
        if key.startswith("change") and not self.change_if_open(_label_of(key)):
            return f"The change {_label_of(key)} is not in your folder now"
        return None

    def named(self, ref: str) -> list[Candidate]:
        kind, _, name = ref.partition(":")
        if kind == "nexus":
            found = [each for each in self.nexus_tasks() if each.ref == ref][:1]
        elif kind == "change":
            name, _, part = name.partition("#")
            parts = self._change(name)
            if part:
                parts = [each for each in self._known.values() if each.ref == ref][:1]
            found = parts
        elif kind in ("task", "run"):
            task_id = self._tx.get(Run, name).task_id if kind == "run" else name
            task = self._tx.get(Task, task_id)
            if task.workspace != self._tx.workspace:
                raise InvalidInput(f"{ref} belongs to {task.workspace}. Run it there")
            found = [self._for_task(task)]
        else:
            raise InvalidInput(
                f"{ref[:80]} cannot be run. Write nexus:7, change:NAME, change:NAME#2 or task:t3"
            )
        if not found:
            raise NotFound(f"There is no {ref[:80]} in {self._tx.workspace}")
        return found

    def every_task(self) -> list[Candidate]:
        """An automation's tasks are left to the automation."""
        by_hand = Where(
            "phase != 'closed' AND origin IS NULL AND id NOT IN (SELECT task_id FROM firings WHERE task_id NOT NULL)"
        )
        durable = self._tx.all(Task, by_hand, workspace=self._tx.workspace)
        return [*self.nexus_tasks(), *(self._keep(self._of_durable(task)) for task in durable)]

    def unfinished_changes(self) -> list[str]:
        """Their references."""
        return [
            f"change:{name}"
            for name in self._linked.change_names()
            if any(not part.done for part in self.change_if_open(name)) and self._linked.change(name).tasks
        ]

    def nexus_tasks(self) -> list[Candidate]:
        if self._nexus is None:
            board = self._linked.board()
            self._nexus = [self._keep(self._of_nexus(task, board)) for task in board.tasks]
        return self._nexus

    def _of_nexus(self, task: nexus.Task, board: nexus.Board) -> Candidate:
        linked, obstacle = linked_task(self._tx, links.task_origin(task)), None
        if dangling := board.dangling(task):
            obstacle = f"It needs task {dangling[0]}, which does not exist"
        elif board.state(task) == "held":
            obstacle = f"Its status is {task.status}"
        elif board.find(task.id) not in (task, None):
            obstacle = "An earlier task has the same id"
        return Candidate(
            _nexus_key(task, board),
            task.ref,
            task.title,
            _if_open(linked),
            done=task.done and not is_unlanded(self._tx, linked),
            needs=tuple(_nexus_key(each, board) for each in board.needs(task)),
            owner=task.owner.role,
            obstacle=obstacle,
            taken=task.working and linked is None,
            source=partial(self._linked.of_task_on_board, task, board),
        )

    def _of_durable(self, task: Task) -> Candidate:
        needs = (self._key_of(self._tx.get(Task, each)) for each in task.depends_on_task_ids)
        closed = task.resolution and not task.done
        return Candidate(
            f"task/{task.id}",
            task.ref,
            task.title,
            _if_open(task),
            done=task.done,
            needs=tuple(needs),
            obstacle="It is closed. Reopen it first" if closed else None,
        )

    def _for_task(self, task: Task) -> Candidate:
        return self.find(self._key_of(task)) or self._of_durable(task)

    def _key_of(self, task: Task) -> str:
        """An open linked task goes by its original, as long as that exists."""
        if task.origin and task.phase != "closed":
            if task.origin.kind == "nexus":
                self.nexus_tasks()
            else:
                self.change_if_open(_label_of(task.origin.key))
            for each in self._known.values():
                if each.source and each.task and each.task.id == task.id:
                    return each.key
        return f"task/{task.id}"

    def change_if_open(self, label: str) -> list[Candidate]:
        try:
            return self._change(label)
        except (NotFound, InvalidInput, Refusal):
            return []

    def _change(self, label: str) -> list[Candidate]:
        """Its sections in order. It is one piece if it has one section, or was already started as a whole."""
        if label in self._changes:
            return self._changes[label]
        package, _, name = label.rpartition(":")
        change, key = self._linked.change(name, package), partial(links.change_origin, name, package=package)

        def part(key: str, number: str, title: str, boxes: Sequence[Checkbox], write: _Briefing) -> Candidate:
            linked = linked_task(self._tx, key)
            return Candidate(
                key,
                f"change:{label}#{number}" if number else f"change:{label}",
                title,
                _if_open(linked),
                done=bool(boxes) and all(box.done for box in boxes) and not is_unlanded(self._tx, linked),
                source=partial(self._linked.of_brief, name, write, package),
            )

        boxes = change.tasks
        for box in (each for each in boxes if each.number):
            write = partial(briefs.implement_checkbox, box=box)
            self._keep(part(key(links.box_identity(boxes, box)), box.number, box.text, [box], write))
        sections: list[Candidate] = []
        for each in sections_of(boxes):
            write = partial(briefs.implement_section, number=each.number)
            section = part(key(section=each.title), each.number, each.title, each.boxes, write)
            sections.append(self._keep(replace(section, after=tuple(earlier.key for earlier in sections))))
        whole = self._keep(part(key(), "", f"Implement {name}", boxes, briefs.implement))
        in_sections = not whole.task and (len(sections) > 1 or any(each.task for each in sections))
        # This is known before its dependencies are read, since those may lead back to it.
        parts = self._changes[label] = sections if in_sections else [whole]
        others = (f"{package}:{other}" if package else other for other in change.metadata.depends_on)
        needs = tuple(each.key for other in others for each in self.change_if_open(other))
        self._changes[label] = [self._keep(replace(each, needs=needs)) for each in parts]
        return self._changes[label]

    def _keep(self, candidate: Candidate) -> Candidate:
        self._known[candidate.key] = candidate
        return candidate


def _label_of(key: str) -> str:
    """A change's name, after its package if it is in one."""
    package = "/".join(key.split("/")[0].split("\t")[1:])
    return f"{package}:{links.change_of(key)}" if package else links.change_of(key)


def _nexus_key(task: nexus.Task, board: nexus.Board) -> str:
    twin = board.by_key[task.key].index != task.index
    return f"nexus/{task.key}" + (f"/{task.index}" if twin else "")


def _if_open(task: Task | None) -> Task | None:
    return task if task and task.phase != "closed" else None

"""What a source of tasks must answer. A thing that a task can be made from is an *original*."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from nexus_tui.core.base.errors import Error, InvalidInput, NotFound, Refusal
from nexus_tui.core.base.text import digest
from nexus_tui.core.base.values import immutable
from nexus_tui.core.sources.keys import Key
from nexus_tui.core.work.store.models import Origin, Task
from nexus_tui.core.work.store.transaction import Transaction
from nexus_tui.core.work.tasks.requests import NewTask
from nexus_tui.core.work.tasks.state import TaskState

GONE = (NotFound, InvalidInput, Refusal)
"""What a source raises for a group that it does not have."""


class Original(NamedTuple):
    """The task that something would become."""

    new: NewTask
    origin: Origin
    needs: tuple[str, ...] = ()
    """The keys of the originals that it depends on."""

    @classmethod
    def of(cls, new: NewTask, origin: Origin, needs: Sequence[str] = ()) -> "Original":
        """Notes what it asks for, so that a later change of that is noticed."""
        asked = (new.acceptance_criteria, new.expected_outputs)
        noted = origin.but(digest=asked_digest(*asked), asked=asked, objective_digest=digest(new.objective))
        return cls(new, noted, tuple(needs))


def asked_digest(criteria: tuple[str, ...], outputs: tuple[str, ...] = ()) -> str:
    return digest(repr((criteria, outputs)))


@immutable
class Candidate:
    """Something that a graph run could work on, as it is now."""

    key: str
    ref: str
    title: str
    task: Task | None
    """Its task, if it has one that is open."""
    done: bool = False
    needs: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """What goes before it if it is part of the same run, but is not needed otherwise."""
    owner: str | None = None
    obstacle: str | None = None
    undecided: str | None = None
    """The decision that it waits for, in a sentence."""
    taken: bool = False
    """Someone outside nexus-tui is working on it."""
    only_by_name: bool = False
    """Other candidates cover its work when its whole group is run."""
    original: Callable[[], Original] | None = None
    """What its linked task is made from. None for a task that stands by itself."""

    @property
    def refusal(self) -> str | None:
        """Why no task can be made of it, as of a change whose documents are not yet written."""
        try:
            if self.original:
                self.original()
        except Error as error:
            return str(error)
        return None

    @property
    def has_criteria(self) -> bool:
        if self.task and self.task.contract.acceptance_criteria:
            return True
        return bool(self.original and self.original().new.acceptance_criteria)


class Source(Protocol):
    """It reads its originals a *group* at a time. `source:GROUP` names one, and `--all` takes the group ""."""

    def group_of(self, key: Key) -> str: ...

    def groups(self) -> Sequence[str]:
        """The named ones that have tasks. `--all` takes them when nothing else is open."""

    def candidates(self, tx: Transaction, group: str) -> Sequence[Candidate]:
        """In order. Raises `BadFile` if the group cannot be read just now."""

    def update(self, state: TaskState, origin: Origin) -> str | None:
        """Brings the original in line with its task, which has started or closed. Says why, if it cannot."""

    def outlived(self, state: TaskState, origin: Origin) -> str | None:
        """Why the open task has nothing left to do, if its original has been put away."""

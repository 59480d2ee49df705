"""What landing needs to know of OpenSpec's task lists. The core's top provides it, since domains are kept apart."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.results import Tick

Box = tuple[str, str, int]


class TaskLists(Protocol):
    def is_task_file(self, path: str) -> bool: ...

    def archived_path(self, path: str, names_in: Callable[[str], Iterable[str]]) -> str | None:
        """Where a task file has gone if its change is archived. `names_in` lists a folder."""

    def ticked(self, content: bytes) -> set[Box]: ...

    def with_boxes(self, content: bytes, boxes: Collection[Box], done: bool) -> bytes:
        """The content with those boxes ticked or unticked. Boxes that it lacks are passed over."""

    def change_folder(self, task: Task) -> Path | None:
        """The folder of the change that the task works on, in the user's checkout."""

    def to_tick(self, task: Task, top: Path, by_agent: Sequence[Tick]) -> tuple[Tick, ...]:
        """The boxes that the task's landing ticks. A path is absolute if it lies outside the folder `top`."""


def by_file(ticks: Sequence[Tick]) -> dict[str, set[Box]]:
    grouped: dict[str, set[Box]] = {}
    for tick in ticks:
        grouped.setdefault(tick.path, set()).add(tick.box)
    return grouped

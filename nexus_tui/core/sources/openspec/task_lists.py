"""OpenSpec's task lists as landing sees them: which boxes are ticked in a file, and which a landing ticks."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nexus_tui.core.base.errors import Error
from nexus_tui.core.base.values import immutable
from nexus_tui.core.openspec.parse.tasks import Checkbox, TaskFile, with_mark
from nexus_tui.core.sources import keys
from nexus_tui.core.sources.keys import BoxIdentity, Key
from nexus_tui.core.sources.openspec.archived import archived_as, folder_now
from nexus_tui.core.work.store.models import Task
from nexus_tui.core.work.store.results import Tick

if TYPE_CHECKING:
    from nexus_tui.core.openspec.changes import ChangeFolder
    from nexus_tui.core.openspec.service import Changes

_IN_A_CHANGE = re.compile(r"((?:^|.*/)openspec/changes)/(?!archive/)([^/]+)/(?!specs/)(.+\.md)$")
_LINE_END = re.compile(r"(\r\n?|\n)")


@immutable
class OpenSpecTaskLists:
    changes_from: Callable[[Path], "Changes"]

    def is_task_file(self, path: str) -> bool:
        return _IN_A_CHANGE.match(path) is not None

    def archived_path(self, path: str, names_in: Callable[[str], Iterable[str]]) -> str | None:
        if (found := _IN_A_CHANGE.match(path)) is None or found[2] in names_in(found[1]):
            return None
        name = archived_as(found[2], names_in(f"{found[1]}/archive"))
        return name and f"{found[1]}/archive/{name}/{found[3]}"

    def ticked(self, content: bytes) -> set[BoxIdentity]:
        return {identity for identity, box in _identified(_boxes(content)) if box.done}

    def with_boxes(self, content: bytes, boxes: Collection[BoxIdentity], done: bool) -> bytes:
        parts = _LINE_END.split(content.decode(errors="surrogateescape"))
        for identity, box in _identified(_boxes(content)):
            if identity in boxes and box.done != done:
                parts[2 * box.line - 2] = with_mark(parts[2 * box.line - 2], done)
        return "".join(parts).encode(errors="surrogateescape")

    def change_folder(self, task: Task) -> Path | None:
        change = self._change(task)
        return change.path if change else None

    def to_tick(self, task: Task, top: Path, by_agent: Sequence[Tick]) -> tuple[Tick, ...]:
        """The agent's ticks. A task for one box ticks that too, and one for many ticks all if the agent ticked none."""
        change, origin = self._change(task), task.origin
        if change is None or origin is None:
            return tuple(by_agent)
        inside = change.path.is_relative_to(top)
        asked = {box for box in change.tasks if keys.box_identity(change.tasks, box) in origin.boxes}
        folder = change.library.root.changes / Key.parse(origin.key).name
        own = {
            Tick(
                path=str((folder.relative_to(top) if inside else folder) / file.relative_to(change.path)),
                box=identity,
            ): box
            for file in dict.fromkeys(box.file for box in change.tasks)
            for identity, box in _identified([box for box in change.tasks if box.file == file])
        }
        # A change in a store is not copied into the worktree, so there the agent ticks the original.
        agent_ticks = any(tick in own for tick in by_agent) if inside else any(box.done for box in asked)
        if agent_ticks and origin.kind != "checkbox":
            return tuple(by_agent)
        return tuple(dict.fromkeys((*by_agent, *(tick for tick, box in own.items() if box in asked))))

    def _change(self, task: Task) -> "ChangeFolder | None":
        if not task.origin or (key := Key.parse(task.origin.key)).source != "change":
            return None
        try:
            return folder_now(self.changes_from(Path(task.origin.start)), key.name, task)
        except Error:
            return None


def _boxes(content: bytes) -> list["Checkbox"]:
    return TaskFile(Path(), content.decode("utf-8-sig", errors="replace")).boxes


def _identified(boxes: Sequence["Checkbox"]) -> Iterator[tuple[BoxIdentity, "Checkbox"]]:
    """Twins are counted within one file."""
    seen: Counter[tuple[str, str]] = Counter()
    for box in boxes:
        yield (box.section, box.text, seen[box.section, box.text]), box
        seen[box.section, box.text] += 1

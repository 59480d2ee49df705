"""The tasks that an agent was asked to do and left unticked, in a run that has been accepted."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nexus_tui.core.openspec.live.models import Change
from nexus_tui.core.sources import keys
from nexus_tui.core.sources.keys import Key
from nexus_tui.core.work.live.state import TaskNode

if TYPE_CHECKING:
    from nexus_tui.core.openspec.parse.tasks import Checkbox


class Unticked(NamedTuple):
    change: Change
    node: TaskNode
    boxes: list["Checkbox"]


def unticked(changes: Iterable[Change], nodes: Iterable[TaskNode], root: Path) -> Iterator[Unticked]:
    """A box belongs to the newest task that was asked for it, so starting an agent on it again settles it."""
    by_change: dict[str, list[TaskNode]] = {}
    for node in nodes:
        task = node.state.task
        if task.origin and task.origin.boxes and task.workspace == str(root):
            by_change.setdefault(Key.parse(task.origin.key)._replace(part="").text, []).append(node)
    for change in changes if by_change else ():
        ours = by_change.get(keys.change_origin(change.name, package=change.package), [])
        if not any(node.done for node in ours):
            continue
        still_open = {keys.box_identity(change.tasks, box): box for box in change.tasks if not box.done}
        for node in sorted(ours, key=lambda each: (each.state.closed, -(each.state.task.closed_at or 0))):
            origin = node.state.task.origin
            assert origin
            boxes = [still_open.pop(identity) for identity in origin.boxes if identity in still_open]
            # An agent that ticked none has them all ticked for it, so then it is the user who unticked these.
            if node.done and not origin.due and 0 < len(boxes) < len(origin.boxes):
                yield Unticked(change, node, boxes)

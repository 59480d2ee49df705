"""What a panel lists: the things of one source, each with the values of its columns."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from nexus_tui.core.base.text import searchable
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.core.needs.doctor import diagnose
from nexus_tui.core.work.planning.panel_columns import PANEL_COLUMNS

if TYPE_CHECKING:
    from nexus_tui.core.work.planning.panels import Definition

# In the order of `PANEL_COLUMNS`.
_SOURCES: dict[str, Callable[[Snapshot], Iterable[tuple[Any, ...]]]] = {
    "tasks": lambda snapshot: (
        (
            node,
            task.title,
            task.phase,
            node.state.operational_state,
            task.id,
            task.priority,
            task.project_id,
            task.milestone_id,
        )
        for node in snapshot.durable.board.tasks
        for task in [node.state.task]
    ),
    "runs": lambda snapshot: (
        (
            (node, each),
            node.title,
            each.run.status,
            each.receipt and each.receipt.completion_verdict,
            each.run.id,
            each.run.executor.agent_id,
        )
        for node, each in snapshot.durable.attempts
    ),
    "nexus": lambda snapshot: (
        (task, task.title, snapshot.board.state(task), task.owner.role, task.id)
        for task in snapshot.board.tasks
    ),
    "issues": lambda snapshot: (
        (issue, issue.title, issue.status, issue.id, issue.decision)
        for issue in (snapshot.plan.issues if snapshot.plan else ())
    ),
    "changes": lambda snapshot: (
        (change, change.name, f"{change.done}/{len(change.tasks)}", change.valid, change.finished)
        for change in (snapshot.openspec.changes)
    ),
    "notes": lambda snapshot: (
        (each, each.note.title, each.note.status, each.note.id, each.note.project_id, each.note.pinned)
        for each in snapshot.catalogue.notes
    ),
    "findings": lambda snapshot: (
        (each, each.message, each.severity, each.code) for each in diagnose(snapshot)
    ),
}


def listing(snapshot: Snapshot, definition: "Definition") -> list[tuple[Any, list[str]]]:
    """Each thing that passes the filter, with the values to show."""
    wanted = {name: {searchable(each) for each in values} for name, values in definition.filter.items()}
    found = []
    for thing, *values in _SOURCES[definition.source](snapshot):
        texts = (
            str(each).lower() if isinstance(each, bool) else "" if each is None else str(each)
            for each in values
        )
        row = dict(zip(PANEL_COLUMNS[definition.source], texts, strict=True))
        if all(searchable(row[name]) in allowed for name, allowed in wanted.items()):
            found.append((thing, [row[name] for name in definition.shown]))
    return found

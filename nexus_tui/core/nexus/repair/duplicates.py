"""Finds the cycles that were put into the history twice."""

from collections.abc import Iterable, Iterator

from nexus_tui.core.nexus.models import Cycle


def duplicates(cycles: Iterable[Cycle]) -> Iterator[Cycle]:
    """Each cycle that holds nothing but what an earlier one holds, apart from when it was closed."""
    seen: dict[object, list[object]] = {}
    for cycle in cycles:
        tasks = cycle.work.tasks
        dated = (cycle.plan and cycle.plan.created_at) or any(task.created_at for task in tasks)
        # Without creation times, equal content may be honest repetition; then the close time must match too.
        ignored = ("completed_at", "schema_version") if dated else ("schema_version",)
        content = {
            key: value for key, value in cycle.raw.items() if key not in ignored and value not in (None, [])
        }
        alike = seen.setdefault((cycle.plan and cycle.plan.key, tasks and tasks[0].key), [])
        if content in alike:
            yield cycle
        else:
            alike.append(content)

"""Searches the closed cycles."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.base.values import immutable
from nexus_tui.core.nexus.dialects import as_list, as_text, objects, plan_of, read_cycles, tasks_of
from nexus_tui.core.nexus.models import Cycle
from nexus_tui.core.nexus.store import Store

Scope = Literal[
    "all",
    "decision",
    "analysis",
    "task.acceptance",
    "task.approach",
    "task.risk",
    "task.result.outcome",
    "task.result.summary",
    "task.result.artifacts",
]


@immutable
class Matches:
    total: int
    cycles: tuple[Cycle, ...]


class Passage(NamedTuple):
    """One searchable field of a closed cycle."""

    path: str
    text: str
    parent: Raw
    """The issue or task that it belongs to."""


class History:
    def __init__(self, store: Store) -> None:
        self._store = store

    def cycles(self) -> tuple[Cycle, ...]:
        """Every closed cycle, oldest first."""
        file = self._store.history()
        return read_cycles(file.value) if file else ()

    def stored(self) -> list[Raw]:
        """The cycles' own JSON, in the order of the file."""
        file = self._store.history()
        return [cycle for _, cycle in objects(file.value["cycles"])] if file else []

    def remember(self) -> None:
        """Keeps the parsed file between calls, for as long as its bytes stay the same."""
        self._store.remembers_history = True

    def search(self, query: str = "", last_n: int = 10) -> Matches:
        if last_n < 1:
            raise InvalidInput("last_n must be at least 1")
        found = tuple(cycle for cycle in self.cycles() if not query or cycle.matches(query))
        return Matches(len(found), found[-last_n:])


def passages(cycle: Raw, scope: Scope, query: str) -> list[Passage]:
    """The fields within `scope` that hold `query`, in any case."""
    needle = query.lower()
    return [
        Passage(path, text, parent)
        for field, path, value, parent in _fields(cycle)
        if scope in ("all", field) and (text := as_text(value)) and needle in text.lower()
    ]


def _fields(cycle: Raw) -> Iterator[tuple[str, str, Any, Raw]]:
    """Each field's scope, path, value and parent."""
    for _, issue in objects(plan_of(cycle).get("issues")):
        at = f"plan.issues[{issue.get('id')}]"
        yield "decision", f"{at}.decision", issue.get("decision"), issue
        for index, entry in objects(issue.get("analysis")):
            yield "analysis", f"{at}.analysis[{index}].summary", entry.get("summary"), issue
    for _, task in objects(tasks_of(cycle)):
        at = f"tasks[{task.get('id')}]"
        for name in ("acceptance", "approach", "risk"):
            yield f"task.{name}", f"{at}.{name}", task.get(name), task
        if isinstance(result := task.get("result"), dict):
            for name in ("outcome", "summary"):
                yield f"task.result.{name}", f"{at}.result.{name}", result.get(name), task
            for index, artifact in enumerate(as_list(result.get("artifacts"))):
                yield "task.result.artifacts", f"{at}.result.artifacts[{index}]", artifact, task

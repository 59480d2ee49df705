"""Searches the closed cycles."""

from dataclasses import dataclass

from nexus_tui.core.base.errors import InvalidInput
from nexus_tui.core.nexus.dialects import read_cycles
from nexus_tui.core.nexus.models import Cycle
from nexus_tui.core.nexus.store import Store


@dataclass(frozen=True, slots=True)
class Matches:
    total: int
    cycles: tuple[Cycle, ...]


class History:
    def __init__(self, store: Store) -> None:
        self._store = store

    def cycles(self) -> tuple[Cycle, ...]:
        """Every closed cycle, oldest first."""
        file = self._store.history()
        return read_cycles(file.value) if file else ()

    def search(self, query: str = "", last_n: int = 10) -> Matches:
        if last_n < 1:
            raise InvalidInput("last_n must be at least 1")
        found = tuple(cycle for cycle in self.cycles() if not query or cycle.matches(query))
        return Matches(len(found), found[-last_n:])

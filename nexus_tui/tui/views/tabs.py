"""The tabs, and where the user is among them."""

from importlib import import_module
from typing import NamedTuple

from nexus_tui.core.observer import Part
from nexus_tui.core.snapshot import Snapshot
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.base import View


class Tab(NamedTuple):
    title: str
    short: str
    part: Part
    """What it mainly shows."""

    def view_class(self) -> type[View]:
        """Imported late: the first paint needs only one of them."""
        found: type[View] = getattr(
            import_module(f"nexus_tui.tui.views.{self.title.lower()}"), f"{self.title}View"
        )
        return found


TABS = {
    "now": Tab("Now", "Now", "state"),
    "plan": Tab("Plan", "Plan", "state"),
    "tasks": Tab("Tasks", "Tasks", "state"),
    "runs": Tab("Runs", "Runs", "work"),
    "specs": Tab("Specs", "Specs", "specs"),
    "history": Tab("History", "Hist", "history"),
    "doctor": Tab("Doctor", "Doc", "state"),
    "projects": Tab("Projects", "Proj", "work"),
}


def prepare_views(snapshot: Snapshot, width: int) -> None:
    for tab in TABS.values():
        tab.view_class().prepare(snapshot, width)


class Navigator:
    """Each tab keeps its own stack of opened views."""

    def __init__(self, tab: str) -> None:
        self.tab = tab
        self._stacks: dict[str, list[View]] = {}

    @property
    def view(self) -> View:
        return self._stack[-1]

    @property
    def nested(self) -> bool:
        return len(self._stack) > 1

    def shown(self, scene: Scene) -> list[str]:
        """Projects takes up room only once there is something in it."""
        return [
            name
            for name in TABS
            if name != "projects" or name == self.tab or not scene.snapshot.catalogue.empty
        ]

    def switch(self, tab: str, *, to_top: bool = False) -> None:
        self.tab = tab
        if to_top:
            del self._stack[1:]
        self.view.rearrange()

    def enter(self, view: View) -> None:
        self._stack.append(view)

    def leave(self) -> None:
        if self.nested:
            self._stack.pop()

    @property
    def _stack(self) -> list[View]:
        if self.tab not in self._stacks:
            self._stacks[self.tab] = [TABS[self.tab].view_class()()]
        return self._stacks[self.tab]

"""The tabs, and where the user is among them."""

from importlib import import_module
from typing import NamedTuple

from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.live.observer import Part
from nexus_tui.core.live.snapshot import Snapshot
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.list.base import View


class Tab(NamedTuple):
    short: str
    """Its title in a narrow terminal."""
    part: Part
    """What it mainly shows."""
    module: str
    """Where its view is, under `views`."""


TABS: dict[TabName, Tab] = {
    "now": Tab("Now", "state", "now.view"),
    "plan": Tab("Plan", "state", "plan"),
    "tasks": Tab("Tasks", "state", "tasks"),
    "runs": Tab("Runs", "work", "runs.view"),
    "specs": Tab("Specs", "specs", "specs.view"),
    "history": Tab("Hist", "history", "history"),
    "doctor": Tab("Doc", "state", "doctor"),
    "projects": Tab("Proj", "work", "projects.view"),
}


def view_class(tab: TabName) -> type[View]:
    """Imported late: the first paint needs only one of them."""
    found: type[View] = getattr(
        import_module(f"nexus_tui.tui.views.{TABS[tab].module}"), f"{tab.capitalize()}View"
    )
    return found


def prepare_views(snapshot: Snapshot, width: int) -> None:
    for tab in TABS:
        view_class(tab).prepare(snapshot, width)


class Navigator:
    """Each tab keeps its own stack of opened views."""

    def __init__(self, tab: TabName) -> None:
        self.tab = tab
        self._stacks: dict[str, list[View]] = {}

    @property
    def view(self) -> View:
        return self._stack[-1]

    @property
    def nested(self) -> bool:
        return len(self._stack) > 1

    def shown(self, scene: Scene) -> list[TabName]:
        """Projects takes up room only once there is something in it."""
        return [
            name
            for name in TABS
            if name != "projects" or name == self.tab or not scene.snapshot.catalogue.empty
        ]

    def switch(self, tab: TabName, *, to_top: bool = False) -> None:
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
            self._stacks[self.tab] = [view_class(self.tab)()]
        return self._stacks[self.tab]

"""The tabs, and where the user is among them."""

from typing import NamedTuple

from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.base import View
from nexus_tui.tui.views.doctor import DoctorView
from nexus_tui.tui.views.history import HistoryView
from nexus_tui.tui.views.now import NowView
from nexus_tui.tui.views.plan import PlanView
from nexus_tui.tui.views.projects import ProjectsView
from nexus_tui.tui.views.runs import RunsView
from nexus_tui.tui.views.specs import SpecsView
from nexus_tui.tui.views.tasks import TasksView


class Tab(NamedTuple):
    title: str
    short: str
    view: type[View]


TABS = {
    "now": Tab("Now", "Now", NowView),
    "plan": Tab("Plan", "Plan", PlanView),
    "tasks": Tab("Tasks", "Tasks", TasksView),
    "runs": Tab("Runs", "Runs", RunsView),
    "specs": Tab("Specs", "Specs", SpecsView),
    "history": Tab("History", "Hist", HistoryView),
    "doctor": Tab("Doctor", "Doc", DoctorView),
    "projects": Tab("Projects", "Proj", ProjectsView),
}


class Navigator:
    """Each tab keeps its own stack of opened views."""

    def __init__(self, tab: str) -> None:
        self.tab = tab
        self._stacks = {name: [each.view()] for name, each in TABS.items()}

    @property
    def view(self) -> View:
        return self._stacks[self.tab][-1]

    @property
    def nested(self) -> bool:
        return len(self._stacks[self.tab]) > 1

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
            del self._stacks[tab][1:]
        self.view.rearrange()

    def enter(self, view: View) -> None:
        self._stacks[self.tab].append(view)

    def leave(self) -> None:
        if self.nested:
            self._stacks[self.tab].pop()

"""The tabs, and where the user is among them."""

from importlib import import_module
from typing import NamedTuple, assert_never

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


def _has_content(tab: TabName, scene: Scene) -> bool:
    snapshot, state = scene.snapshot, scene.snapshot.state
    specs, history = snapshot.specs, snapshot.history
    match tab:
        case "now":
            return True
        case "plan":
            return bool(
                snapshot.plan or state.plan.problem or state.artifacts or scene.drafts or snapshot.plan_drafts
            )
        case "tasks":
            unread = state.tasks.problem or state.tasks.unread
            return bool(snapshot.board.tasks or snapshot.durable.board.tasks or unread)
        case "runs":
            return bool(
                snapshot.durable.attempts
                or snapshot.agents.sessions
                or snapshot.activity.events
                or state.invocations
                or len(snapshot.board.by_state["working"]) + len(snapshot.board.by_state["done"])
                or (snapshot.plan and any(issue.positions for issue in snapshot.plan.issues))
            )
        case "specs":
            return bool(specs and (specs.roots or specs.findings))
        case "history":
            archived = specs and any(root.archived for root in specs.roots)
            return bool(snapshot.cycles or (history and history.problem) or archived)
        case "doctor":
            return bool(scene.findings)
        case "projects":
            return not snapshot.catalogue.empty
        case _:
            assert_never(tab)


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
        """A tab takes up room only once there is something in it."""
        return [name for name in TABS if name == self.tab or _has_content(name, scene)]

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

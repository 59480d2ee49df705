"""Which workspace is on screen, and the scene of each."""

import os
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path

from nexus_tui.core.base.tabs import TabName
from nexus_tui.core.needs import attention
from nexus_tui.core.watch.fleet import Fleet
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.commands.remapping import keys_for
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.views.tabs import Navigator


class WorkspaceSelection:
    def __init__(self, fleet: Fleet, tab: TabName) -> None:
        self.fleet, self.shown = fleet, fleet.first
        self._navigators = {fleet.first.root: Navigator(tab)}
        self._members = fleet.members
        self._made_from: tuple[Hashable, ...] = ()
        self.scene = self._scene(self.shown, 80, fleet.first.clock())

    def workspace_at(self, root: Path) -> Workspace | None:
        return self.shown if root == self.shown.root else self.fleet.members.get(root)

    def scene_of(self, workspace: Workspace) -> Scene:
        return self.scene.at(workspace.root) or self._scene(workspace, self.scene.width, self.scene.now)

    @property
    def nav(self) -> Navigator:
        return self._navigators[self.shown.root]

    @property
    def last_written(self) -> Workspace:
        """The workspace of the user's latest write, which is where `u` acts."""
        steps = [
            (each.journal.recent[-1].name, each)
            for each in self.fleet.members.values()
            if each.journal.recent
        ]
        return max(steps, key=lambda pair: pair[0])[1] if steps else self.shown

    @property
    def looked_at(self) -> list[Workspace]:
        return [each for root, each in self.fleet.members.items() if root in self._navigators]

    def switch(self, root: Path) -> None:
        """Each workspace keeps its own cursors, but the tab stays."""
        tab, self.shown = self.nav.tab, self.fleet.members.get(root, self.shown)
        self._navigators.setdefault(self.shown.root, Navigator(tab)).switch(tab)

    def refresh(self, width: int, room: int) -> None:
        """The scene stays the same object until something in it changes, so that views can keep their rows."""
        self._keep_drafts_of_the_gone()
        # A workspace that went and came back is a new object, and only that one is watched.
        self.shown = self.fleet.members.get(self.shown.root, self.shown)
        members = [self.shown, *(each for each in self.fleet.members.values() if each is not self.shown)]
        now = self.shown.clock()
        made_from = (
            width,
            room,
            *((each, each.observer.latest.number, each.drafts.changes) for each in members),
        )
        if made_from != self._made_from or not 0 <= now - self.scene.now < attention.FRESH_SECONDS:
            others = tuple(self._scene(each, width, now) for each in members[1:])
            self._made_from = made_from
            self.scene = replace(self._scene(self.shown, width, now, others), room=room)

    def _keep_drafts_of_the_gone(self) -> None:
        before, self._members = self._members, self.fleet.members
        for root in before.keys() - self._members.keys():
            if not (self.shown.readonly or os.path.isdir(root)):
                self.fleet.first.drafts.adopt(before[root].drafts, root)

    def _scene(self, workspace: Workspace, width: int, now: float, others: tuple[Scene, ...] = ()) -> Scene:
        snapshot, name = workspace.observer.latest, self.fleet.names[workspace.root]
        keys = keys_for(snapshot.config, snapshot.home.config_file)
        return Scene(snapshot, now, width, workspace.drafts.all, workspace.readonly, name, others, keys)

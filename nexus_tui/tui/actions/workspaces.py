"""Choosing the workspace on screen."""

from functools import partial
from pathlib import Path

from nexus_tui.tui.commands.areas.general import WORKSPACES
from nexus_tui.tui.dialogs.picker import Choice, Picker
from nexus_tui.tui.present.lines import dim, line
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.other_workspaces import WorkspaceSubject
from nexus_tui.tui.target import Target
from nexus_tui.tui.ui import Ui, handles
from nexus_tui.tui.views.list.rows import Row


@handles(WORKSPACES)
async def choose(ui: Ui, target: Target) -> None:
    async def switch(root: Path) -> None:
        ui.browser.switch(root)

    def row(place: Scene, shown: Scene) -> Row:
        root = place.snapshot.paths.root
        right = line(dim("on screen")) if place is shown else WorkspaceSubject.within(shown, place).summary
        return Row(
            line(place.name, dim(f"  {place.snapshot.branch or ''}")),
            right,
            Choice(root, partial(switch, root), str(root)),
        )

    if target.scene.others:
        await ui.open(
            Picker(
                target,
                "Workspaces",
                "a name or a branch",
                lambda scene: [row(each, scene) for each in (*scene.others, scene)],
            )
        )
    else:
        ui.say("This is the only workspace. Git worktrees, and further --root folders, would show here.")

"""What a handler is told to act on."""

from typing import Generic

from nexus_tui.core.base.values import immutable
from nexus_tui.core.needs.kinds import Need
from nexus_tui.core.workspace import Workspace
from nexus_tui.tui.commands.command import Command
from nexus_tui.tui.commands.rules import Item, S_co
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.workspace_selection import WorkspaceSelection


@immutable
class Target(Generic[S_co]):
    command: Command[object]
    workspace: Workspace
    """The one that the subjects belong to. It stays the same for as long as a dialog is open."""
    items: tuple[Item[S_co], ...]
    """As the user saw them. There are several only for a command that is declared with `many`."""
    selection: WorkspaceSelection
    left_out: tuple[tuple[str, str], ...] = ()
    """The title of each marked row that the command does not apply to, with the reason."""
    is_group: bool = False
    """The items are marked rows, or those behind a folded row. There may still be just one."""

    @property
    def subject(self) -> S_co:
        return self.items[0].subject

    @property
    def subjects(self) -> list[S_co]:
        return [item.subject for item in self.items]

    @property
    def need(self) -> Need | None:
        """The need that the row stands for, if the key was pressed on one in Now."""
        return self.items[0].need

    @property
    def scene(self) -> Scene:
        """The workspace as it is now, which may be later than when the key was pressed."""
        return self.selection.scene_of(self.workspace)

    @property
    def on_screen(self) -> bool:
        return self.workspace.root == self.selection.shown.root

    def moved_to(self, workspace: Workspace) -> "Target[None]":
        item = Item(None, self.selection.scene_of(workspace))
        return Target(self.command, workspace, (item,), self.selection)

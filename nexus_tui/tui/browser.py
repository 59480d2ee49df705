"""Where the user is: the workspace, the tab, the view with its cursor, and the reader."""

from pathlib import Path

from nexus_tui.tui.commands.rules import Here
from nexus_tui.tui.inputs import split_query
from nexus_tui.tui.present.scene import Scene
from nexus_tui.tui.subjects.base import Subject
from nexus_tui.tui.subjects.other_workspaces import OtherWorkspaceRow
from nexus_tui.tui.views.list.base import View
from nexus_tui.tui.views.tabs import Navigator
from nexus_tui.tui.widgets.panes import Panes, list_room, list_width
from nexus_tui.tui.workspace_selection import WorkspaceSelection


class Browser:
    def __init__(self, selection: WorkspaceSelection, panes: Panes) -> None:
        self.selection, self._panes, self.reader = selection, panes, panes.reader
        self.reading = False
        """The preview fills the screen."""
        self.typing = False
        """Keys go to the filter."""
        self.after_cursor = 0
        """How many characters of the filter lie after its cursor."""

    @property
    def scene(self) -> Scene:
        """Of the workspace on screen."""
        return self.selection.scene

    @property
    def nav(self) -> Navigator:
        return self.selection.nav

    @property
    def view(self) -> View:
        return self.nav.view

    @property
    def subject(self) -> Subject | None:
        return self.view.cursor.subject

    @property
    def query(self) -> str:
        return self.reader.needle if self.reading else self.view.query

    @property
    def query_parts(self) -> tuple[str, str]:
        return split_query(self.query, self.after_cursor)

    @property
    def page_height(self) -> int:
        return self.reader.body_height if self.reading else self._panes.list_area.height

    def here(self, *, in_palette: bool = False) -> Here:
        view = self.view
        return Here(
            self.scene, view, view.cursor.row, self.reading, bool(self.query), self.nav.nested, in_palette
        )

    def catch_up(self) -> None:
        """Takes the latest snapshots and makes the view's rows from them."""
        width, height = self._panes.app.size
        self.selection.refresh(list_width(width), list_room(width, height))
        self.view.update(self.scene)

    def set_query(self, query: str) -> bool:
        """False if the reader holds no such text."""
        found = True
        if self.reading:
            self.reader.needle = query
            found = self.reader.find(again=False) or not query.strip()
        else:
            self.view.type_query(query, self.scene, self.page_height)
        self.catch_up()
        return found

    def stop_reading(self) -> None:
        self.reading, self.reader.needle = False, ""

    def enter(self, view: View) -> None:
        """Opens a view over the present one. Esc leaves it."""
        self.stop_reading()
        self.nav.enter(view)
        self.catch_up()

    def switch(self, root: Path) -> None:
        self.stop_reading()
        self.selection.switch(root)
        self.catch_up()

    def go_there(self, row: OtherWorkspaceRow) -> bool:
        """Switches to the row's workspace, with the cursor on the same thing. False if that is gone."""
        self.switch(row.root)
        self.nav.switch("now", to_top=True)
        return self.view.reveal(row.inner.key, self.scene)
